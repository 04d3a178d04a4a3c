/* Matrices, for the layers above. A function is collective on the matrix only where it says so, and keeps no reference to it. */
#pragma once

#include "dist/dist.h"
#include "vec/vec.h"

#include <skua/mat.h>
#include <petsc/private/matimpl.h>

/* A matrix that is destroyed when it goes out of scope. */
#define SKUA_MAT(name) SKUA_SCOPED_BY(SkuaMatLeave) Mat name = NULL

static inline void SkuaMatLeave(Mat *A)
{
  (void)MatDestroy(A);
}

/* Registers the type aijskua with PETSc. It must come before any matrix is attached. */
PetscErrorCode SkuaMatRegister(void);

/* Whether A has Skua's operations, whatever its type is called. */
PetscBool SkuaMatIsAttached(Mat A);

/* Whether MatCreateVecs() gives vectors of type skua: A is of type aijskua, or is the diagonal block of one. A may be NULL. */
PetscBool SkuaMatHasSkuaVectors(Mat A);

/* Gives a seqaij or mpiaij matrix Skua's operations. Its type keeps its name, and nothing is uploaded until an operation needs it. */
PetscErrorCode SkuaMatAttach(Mat A);

/* Makes an attached matrix plain aij again, in name too, and frees its mirror. Does nothing to any other, or to NULL. Collective. */
PetscErrorCode SkuaMatDetach(Mat A);

/* A program may write to its matrix's arrays without telling PETSc. This makes the next use of an attached matrix compare a hash of its
   values with the mirror's, even if its state has not risen. It acts only under -skua, and not under -skua_trust_state. */
PetscErrorCode SkuaMatSuspectValues(Mat A);

/* Whether SOR with the factor omega, on some rank's rows of an aij matrix, has too little parallelism for the device. Collective. */
PetscErrorCode SkuaMatRelaxationIsNarrow(Mat A, PetscReal omega, PetscBool *narrow);

/* Leaves `flag` true only if it is so on all of A's ranks. Collective. */
PetscErrorCode SkuaOnAllRanks(Mat A, PetscBool *flag);

/* Makes B, of A's type: the tensor product of A with an identity of size k. The caller destroys it. Collective. */
PetscErrorCode SkuaMatCreateRepeated(Mat A, PetscInt k, Mat *B);

typedef struct {
  PetscBool  given;   /* the same on all ranks */
  PetscInt64 version; /* of the mirror's values */
} SkuaMatTrust;

/* Copies an assembled matrix to one that lives on the device, with rows. A may be of any type that PETSc can convert to aij. Collective.

   An attached matrix is copied from its mirror, without the hash that SkuaMatSuspectValues() asks for: a solve will need that anyway. The
   copy is then marked `on_trust`. Checking it later tells whether A has turned out to have other values. A must be the same matrix, in the
   same state. */
PetscErrorCode SkuaMatCreateDist(Mat A, SkuaDist *copy, SkuaMatTrust *on_trust);
PetscErrorCode SkuaMatCheckTrust(Mat A, SkuaMatTrust *on_trust, PetscBool *deserved);

/* Some of PETSc's algorithms accept a matrix only if its type's name is exactly seqaij or mpiaij, and others look its operations up. Around
   a call to one, an attached matrix is disguised as plain aij. The disguise is the caller's, and holds what is needed to undo it. */
typedef struct {
  Mat            matrix; /* NULL if the matrix was not attached, and so was left alone */
  PetscBool      named;  /* whether its type was called aijskua */
  struct _MatOps ops;    /* as they were */
} SkuaDisguise;

/* Gives A aij's name and operations, so that it computes on the host. Its mirror stays. A may be any matrix, or NULL. */
PetscErrorCode SkuaMatDisguise(Mat A, SkuaDisguise *disguise);

/* Gives A only aij's name, so that it still computes on the device. */
PetscErrorCode SkuaMatHideName(Mat A, SkuaDisguise *disguise);

/* Undoes either. */
PetscErrorCode SkuaMatUndisguise(const SkuaDisguise *disguise);
