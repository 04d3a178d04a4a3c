#pragma once

#include "csr.h"

/* Sizes, preallocates and assembles A from the whole matrix in rank 0's `csr`. Collective. The other ranks pass an empty `csr` and
   receive their rows in it. Every rank frees its own. */
PetscErrorCode MatFillFromRankZero(Mat A, Csr *csr);
