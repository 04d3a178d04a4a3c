/* Some of PETSc's algorithms compare a matrix's type with "seqaij" or "mpiaij". For any other name they refuse or
   crash. Each is registered again, with a constructor that makes it see aijskua as aij. */
#include "mat/mat.h"
#include "plugin/plugin.h"

#include <petsc/private/pcimpl.h>

/* Defines Create_NAME(), which constructs an OBJECT as PETSc does, and wraps its operation SLOT in a disguise of MATRIX. */
#define DISGUISED(NAME, OBJECT, SLOT, MATRIX, PARAMETERS, ARGUMENTS) \
  static PetscErrorCode (*standard_create_##NAME)(OBJECT); \
  static PetscErrorCode(*standard_run_##NAME) PARAMETERS; \
\
  static PetscErrorCode Run_##NAME PARAMETERS \
  { \
    SkuaDisguise disguise; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaMatDisguise(object->MATRIX, &disguise)); \
    const PetscErrorCode error = standard_run_##NAME ARGUMENTS; \
    PetscCall(SkuaMatUndisguise(&disguise)); \
    PetscCall(error); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  } \
\
  static PetscErrorCode Create_##NAME(OBJECT object) \
  { \
    PetscFunctionBegin; \
    PetscCall(standard_create_##NAME(object)); \
    standard_run_##NAME = object->ops->SLOT; \
    object->ops->SLOT   = Run_##NAME; \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

DISGUISED(cp, PC, setup, pmat, (PC object), (object))
DISGUISED(tfs, PC, setup, pmat, (PC object), (object))
DISGUISED(jp, MatColoring, apply, mat, (MatColoring object, ISColoring *colors), (object, colors))
DISGUISED(greedy, MatColoring, apply, mat, (MatColoring object, ISColoring *colors), (object, colors))
DISGUISED(hem, MatCoarsen, apply, graph, (MatCoarsen object), (object))

#define REGISTER(NAME, LIST, ADD) \
  do { \
    PetscCall(PetscFunctionListFind(LIST, #NAME, &standard_create_##NAME)); \
    if (standard_create_##NAME) PetscCall(ADD(#NAME, Create_##NAME)); \
  } while (0)

PetscErrorCode SkuaRegisterDisguises(void)
{
  PetscFunctionBegin;
  REGISTER(cp, PCList, PCRegister);
  REGISTER(tfs, PCList, PCRegister);
  REGISTER(jp, MatColoringList, MatColoringRegister);
  REGISTER(greedy, MatColoringList, MatColoringRegister);
  REGISTER(hem, MatCoarsenList, MatCoarsenRegister);
  PetscFunctionReturn(PETSC_SUCCESS);
}
