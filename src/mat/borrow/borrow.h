/* The program's matrices under -skua. */
#pragma once

#include "mat/mat.h"

/* loan.c: the program's matrices under -skua. On loan, a matrix multiplies adopted vectors on the device, and makes adopted ones.
   Given back, it is PETSc's alone again, and its mirror waits for the next loan. Borrowing is collective. */
PetscErrorCode SkuaMatIsBorrowable(Mat A, PetscBool *borrowable);
PetscErrorCode SkuaMatBorrow(Mat A);
PetscErrorCode SkuaMatGiveBack(Mat A);
PetscBool      SkuaMatIsOnLoan(Mat A);

/* stand_in.c: a matrix of another sparse format multiplies on the device through a copy of type aij. */
PetscErrorCode SkuaMatTakesStandIn(Mat A, PetscBool *takes);
PetscErrorCode SkuaMatBeginStandIn(Mat A);
void           SkuaMatEndStandIn(Mat A, const struct _MatOps *original);
