/* The program's matrices under -skua. While it is borrowed, a matrix multiplies on the device, and the vectors that it makes are adopted.
   Given back, it is PETSc's alone again, and its mirror waits for the next solve. */
#pragma once

#include "mat/mat.h"

/* Whether A is assembled, in a format that Skua can multiply with, and without operations of the program's own. */
PetscErrorCode SkuaMatIsBorrowable(Mat A, PetscBool *borrowable);

/* A must be borrowable, and not borrowed yet. Borrowing is collective, and giving back is not. */
PetscErrorCode SkuaMatBorrow(SkuaGroup group, Mat A);
PetscErrorCode SkuaMatGiveBack(Mat A);
PetscBool      SkuaMatIsBorrowed(Mat A);
