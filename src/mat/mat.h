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

/* Makes the next use of an attached matrix compare its values with the mirror's, even if its state has not risen. */
PetscErrorCode SkuaMatSuspectValues(Mat A);

/* Whether SOR on some rank's rows of an aij matrix has too little parallelism for the device. Collective. */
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
