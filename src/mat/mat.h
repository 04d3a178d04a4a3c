/* Matrices, for the layers above. */
#pragma once

#include "vec/vec.h"

#include <skua/mat.h>
#include <petsc/private/matimpl.h>

PetscErrorCode SkuaMatRegister(void);

/* Whether A has Skua's operations, whatever its type is called. */
PetscBool SkuaMatIsAttached(Mat A);

/* Whether A is of type aijskua, or is the diagonal block of one. It may be NULL. */
PetscBool SkuaMatHasSkuaVectors(Mat A);

/* Gives a seqaij or mpiaij matrix Skua's operations, or takes them away. Attaching keeps the type's name. */
PetscErrorCode SkuaMatAttach(Mat A);
PetscErrorCode SkuaMatDetach(Mat A);

/* loan.c: the program's matrices under -skua. On loan, a matrix multiplies adopted vectors on the device, and makes adopted ones.
   Given back, it is PETSc's alone again, and its mirror waits for the next loan. Borrowing is collective. */
PetscErrorCode SkuaMatIsBorrowable(Mat A, PetscBool *borrowable);
PetscErrorCode SkuaMatBorrow(Mat A);
PetscErrorCode SkuaMatGiveBack(Mat A);
PetscBool      SkuaMatIsOnLoan(Mat A);

/* Makes the next use of an attached matrix compare its values with the mirror's, even if its state has not risen. */
PetscErrorCode SkuaMatSuspectValues(Mat A);

/* factor.c */

/* What becomes of an ILU or ICC factor of the package "petsc". The setter gives what held before. */
typedef enum { SKUA_FACTOR_ON_HOST, SKUA_FACTOR_AS_PETSC /* on the device */, SKUA_FACTOR_AS_SKUA } SkuaFactorDefault;

PetscErrorCode    SkuaFactorRegister(void);
SkuaFactorDefault SkuaFactorSetDefault(SkuaFactorDefault choice);
void              SkuaFactorHideName(PetscBool hide);

/* Whether a factor of any package is on the device, and if not, whether that is for want of parallelism. */
PetscErrorCode SkuaFactorLocate(Mat F, PetscBool *on_device, PetscBool *narrow);

/* sor.c: the latter, for SOR on any rank's rows of an aij matrix. Collective. */
PetscErrorCode SkuaMatRelaxationIsNarrow(Mat A, PetscReal omega, PetscBool *narrow);

/* Leaves `flag` true only if it is so on all of A's ranks. */
PetscErrorCode SkuaOnAllRanks(Mat A, PetscBool *flag);

/* Makes the Kronecker product of A with an identity of size k, of A's type. */
PetscErrorCode SkuaMatCreateRepeated(Mat A, PetscInt k, Mat *B);

/* Parts of PETSc know aij by its exact name or its operations. Between these calls, A passes for it. A may be any matrix, or NULL. */
typedef struct {
  Mat            matrix; /* NULL if there was nothing to hide */
  PetscBool      named;
  struct _MatOps ops;
} SkuaDisguise;

PetscErrorCode SkuaMatDisguise(Mat A, SkuaDisguise *disguise);
PetscErrorCode SkuaMatHideName(Mat A, SkuaDisguise *disguise); /* but keeps the operations */
PetscErrorCode SkuaMatUndisguise(const SkuaDisguise *disguise);
