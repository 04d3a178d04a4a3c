/* What the callbacks for SNES, TS and TAO share. */
#pragma once

#include "fad/core/residual.h"

/* Of F(t, u, u_dot) = G(t, u). */
typedef enum { SKUA_LEFT_SIDE, SKUA_RIGHT_SIDE, SKUA_SIDES } SkuaSide;

/* dm.c. The DM references a residual for either side, and passes one on to each DM that is coarsened or refined from it. Getting and
   finding add no reference. If there is none, getting fails, and finding gives NULL. */
PetscErrorCode SkuaDMSetResidual(DM dm, SkuaSide side, SkuaResidual r);
PetscErrorCode SkuaDMGetResidual(DM dm, SkuaSide side, SkuaResidual *r);
PetscErrorCode SkuaDMFindResidual(DM dm, SkuaSide side, SkuaResidual *r);

/* snes.c: the residual of the SNES's DM. */
PetscErrorCode SkuaSNESGetResidual(SNES snes, SkuaResidual *r);

/* Reports a NaN or an infinity in f, which r has just computed, as a domain error. */
PetscErrorCode SkuaSNESCheckDomain(SNES snes, SkuaResidual r, Vec f);

/* Moves a solver's operator J and its preconditioner's matrix P to u. */
PetscErrorCode SkuaResidualComputeOperators(SkuaResidual r, Vec u, Mat J, Mat P);

/* mass.c: the solver that the TS's method must apply to the right-hand side, or NULL. Fails if the method cannot take a mass matrix so. */
PetscErrorCode SkuaTSFindMassSolver(TS ts, KSP *ksp);

/* Replaces g by M^-1 g. */
PetscErrorCode SkuaMassSolve(KSP ksp, Vec g);

/* Fails if the method takes M^-1 G for the right-hand side, since only G has derivatives. */
PetscErrorCode SkuaTSCheckDifferentiable(TS ts);
