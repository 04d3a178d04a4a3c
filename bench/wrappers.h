/* The forms in which programs hand a matrix or a preconditioner to their solver. */
#pragma once

#include "problems.h"

#include <petscksp.h>

/* With -convert TYPE, a copy of A in that type; and without it, A with one more reference. A nest cuts each rank's rows in half, and has
   nested vectors. */
PetscErrorCode Convert(Mat A, Mat *converted);

/* With -shell_operator, the method multiplies by a shell around a copy of A, and only the preconditioner sees A. */
PetscErrorCode SetOperators(KSP ksp, Mat A);

/* After KSPSetFromOptions(). It makes -pc_type shell a solve with A, whose options have the prefix inner_. */
PetscErrorCode FillShell(KSP ksp, Mat A);
