/* The type skuamg, and PETSc's preconditioners where their own code would leave the device. Each of those files wraps some types. */
#pragma once

#include "device/wrap.h"
#include "mat/mat.h"

#include <skua/pc.h>
#include <petsc/private/pcimpl.h>

/* Whether the matrix has changed since the preconditioner was set up. */
static inline PetscBool SkuaPCMatrixHasChanged(PC pc)
{
  return (PetscBool)(pc->pmat->hdr.state != SKUA_PC_SEEN_STATE(pc));
}

/* Unless the operators were set again, PETSc leaves a changed preconditioner's set-up to its first application. */
static inline PetscBool SkuaPCAwaitsSetUp(PC pc)
{
  return (PetscBool)(!pc->setupcalled || (!pc->reusepreconditioner && SkuaPCMatrixHasChanged(pc)));
}

PetscErrorCode SkuaPCRegister(void);

/* Each file's part of that. */
PetscErrorCode PCCreate_SkuaMG(PC pc);
PetscErrorCode SkuaWrapJacobi(void);
PetscErrorCode SkuaWrapPointBlockJacobi(void);
PetscErrorCode SkuaWrapIncomplete(void);
PetscErrorCode SkuaWrapAdditive(void);
PetscErrorCode SkuaWrapJoined(void);
PetscErrorCode SkuaWrapSplitBlocks(void);
PetscErrorCode SkuaWrapNestedVectors(void);
PetscErrorCode SkuaWrapGridInterpolation(void);

/* What keeps a PCILU or PCICC off the device, if anything. A factor does not count if the next set-up will replace it, or, with
   `anew`, the present one. Fill does so only in an ICC of a blocked format. */
typedef enum { SKUA_INCOMPLETE_FITS, SKUA_INCOMPLETE_NARROW, SKUA_INCOMPLETE_FILLED, SKUA_INCOMPLETE_UNSUITED } SkuaIncompleteFit;

PetscErrorCode SkuaPCIncompleteGetFit(PC pc, PetscBool anew, SkuaIncompleteFit *fit);

/* If pc is a PCILU or PCICC that fits, and was set up on the host, factors its matrix again on the device. */
PetscErrorCode SkuaPCIncompleteMoveToDevice(PC pc);

/* The matrices that a PCFIELDSPLIT has cut from its operators, and still uses. The array is the preconditioner's. */
PetscErrorCode SkuaPCFieldSplitGetBlocks(PC pc, PetscInt *count, const Mat **blocks);
