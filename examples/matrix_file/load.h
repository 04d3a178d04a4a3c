#pragma once

#include <skua.h>

/* Sizes and assembles A from a Matrix Market or PETSc binary file, plain or gzipped; the content decides which. Collective; only rank 0
   opens the file, which may be a pipe. A bad file is not a PETSc error: it gets the one line "FILE:LINE: cause" on standard error, with
   LINE 0 where no line applies, and *filled is false on every rank. */
PetscErrorCode MatFillFromFile(Mat A, const char path[], PetscBool *filled);
