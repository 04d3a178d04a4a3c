#pragma once

#include <skua.h>

/* Sizes and assembles A as the 7-point form of -div(k grad u) on n^3 points inside the unit cube, with u = 0 on the boundary and k
   varying smoothly from 0.1 to 10. A is symmetric positive definite. Collective. If n is impossible, prints one line on standard error
   and sets *filled to false on every rank. */
PetscErrorCode MatFillDiffusion(Mat A, PetscInt n, PetscBool *filled);
