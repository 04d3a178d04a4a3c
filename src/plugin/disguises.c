/* Some of PETSc's algorithms compare a matrix's type with "seqaij" or "mpiaij". For any other name they refuse or crash. Each is wrapped,
   so that it sees aijskua as aij. */
#include "pc/pc.h"
#include "plugin/plugin.h"

/* Defines the wrapper NAME, which disguises the object's MATRIX during the operation SLOT of the table OPS. */
#define DISGUISING(NAME, OPS, SLOT, MATRIX, PARAMETERS, ...) \
  static const SkuaWrapper NAME; \
\
  static PetscErrorCode Run_##NAME PARAMETERS \
  { \
    const struct OPS *standard; \
    SkuaDisguise      disguise; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(object, &NAME, &standard)); \
    PetscCall(SkuaMatDisguise(object->MATRIX, &disguise)); \
    const PetscErrorCode error = standard->SLOT(__VA_ARGS__); \
    PetscCall(SkuaMatUndisguise(&disguise)); \
    PetscCall(error); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  } \
\
  static const struct OPS  NAME##_operations = {.SLOT = Run_##NAME}; \
  static const SkuaWrapper NAME              = {SKUA_WRAPPER(NAME##_operations, struct OPS)};

DISGUISING(preconditioner, _PCOps, setup, pmat, (PC object), object)
DISGUISING(coloring, _MatColoringOps, apply, mat, (MatColoring object, ISColoring *colors), object, colors)
DISGUISING(coarsening, _MatCoarsenOps, apply, graph, (MatCoarsen object), object)

PetscErrorCode SkuaRegisterDisguises(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaWrapType(&PCList, PCCP, &preconditioner));
  PetscCall(SkuaWrapType(&PCList, PCTFS, &preconditioner));
  PetscCall(SkuaWrapType(&MatColoringList, MATCOLORINGJP, &coloring));
  PetscCall(SkuaWrapType(&MatColoringList, MATCOLORINGGREEDY, &coloring));
  PetscCall(SkuaWrapType(&MatCoarsenList, MATCOARSENHEM, &coarsening));
  PetscFunctionReturn(PETSC_SUCCESS);
}
