/* What the callbacks for SNES and for TS share. */
#pragma once

#include "fad/core/residual.h"

/* dm.c. The DM references its residual, and passes one on to each DM that is coarsened or refined from it. Getting adds no reference. */
PetscErrorCode SkuaDMSetResidual(DM dm, SkuaResidual r);
PetscErrorCode SkuaDMGetResidual(DM dm, SkuaResidual *r);

/* snes.c: the residual of the SNES's DM. */
PetscErrorCode SkuaSNESGetResidual(SNES snes, SkuaResidual *r);

/* Reports a NaN or an infinity in f, which r has just computed, as a domain error. */
PetscErrorCode SkuaSNESCheckDomain(SNES snes, SkuaResidual r, Vec f);

/* Moves a solver's operator J and its preconditioner's matrix P to u. */
PetscErrorCode SkuaResidualComputeOperators(SkuaResidual r, Vec u, Mat J, Mat P);
