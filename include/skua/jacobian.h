/* Residuals and their exact derivatives, from a kernel that skua_add_residual() compiled. docs/residuals.md is the guide.
   All functions are collective. Vectors may be standard and matrices plain aij, at the price of copies. */
#ifndef SKUA_JACOBIAN_H
#define SKUA_JACOBIAN_H

#include <petscts.h>
#include <skua/core.h>
#include <skua/kernel.h>

typedef struct SkuaResidualObject *SkuaResidual; /* a PetscObject */

/* For the points of a DMDA that is set up, and has the kernel's dimension and fields and at least its stencil. */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateDMDA(DM dm, const SkuaKernel *kernel, SkuaResidual *residual);

/* For this rank's elements, in vectors like u. `unknowns` lists each element's global unknowns, which any rank may own; a negative
   one reads as zero and has no equation. `data` has data_size numbers for each element. Both are copied. */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateElements(Vec u, const SkuaKernel *kernel, PetscInt elements, const PetscInt unknowns[],
                                                      PetscInt data_size, const PetscScalar data[], SkuaResidual *residual);
SKUA_EXTERN PetscErrorCode SkuaResidualDestroy(SkuaResidual *residual);

/* The struct and the parameters that the kernel is given. Both are copied, start as zero, and may be set again at any time. */
SKUA_EXTERN PetscErrorCode SkuaResidualSetConstants(SkuaResidual residual, const void *constants, size_t bytes);
SKUA_EXTERN PetscErrorCode SkuaResidualSetParameters(SkuaResidual residual, PetscInt count, const PetscScalar parameters[]);

/* A vector with any whole number of fields for each grid point, or for each unknown of the elements. It is copied, so set it
   again after a change. Set it first before the grid is coarsened or refined. */
SKUA_EXTERN PetscErrorCode SkuaResidualSetAuxiliary(SkuaResidual residual, Vec fields);

/* Replaces the equations of these global unknowns by u_i - value_i = 0, and gives the elements the values in their place, which
   keeps a symmetric Jacobian so. Any rank may list any unknown. A later call replaces the list. For elements only. */
SKUA_EXTERN PetscErrorCode SkuaResidualSetDirichlet(SkuaResidual residual, PetscInt count, const PetscInt unknowns[],
                                                    const PetscScalar values[]);

/* Makes what follows F(t, u, u_dot), with the Jacobian dF/du + shift dF/du_dot. u_dot is referenced until the next call,
   and may be NULL for zero. A TS does this itself. */
SKUA_EXTERN PetscErrorCode SkuaResidualSetTime(SkuaResidual residual, PetscReal time, Vec u_dot, PetscReal shift);

SKUA_EXTERN PetscErrorCode SkuaResidualComputeFunction(SkuaResidual residual, Vec u, Vec f);

/* g = dF/dp for the parameter of this number, and y = J(u) v with no matrix. */
SKUA_EXTERN PetscErrorCode SkuaResidualComputeParameterDerivative(SkuaResidual residual, Vec u, PetscInt parameter, Vec g);
SKUA_EXTERN PetscErrorCode SkuaResidualApplyJacobian(SkuaResidual residual, Vec u, Vec v, Vec y);

/* A matrix with the Jacobian's pattern, or a shell that multiplies by SkuaResidualApplyJacobian(). The caller destroys them. The first
   has the DM's matrix type; for elements, it is aijskua if u is a Skua vector, and aij if not. */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateJacobian(SkuaResidual residual, Mat *J);
SKUA_EXTERN PetscErrorCode SkuaResidualCreateMatrixFree(SkuaResidual residual, Mat *J);

/* Makes either of those the Jacobian at u. Any other aij or aijskua matrix of the right sizes is given the pattern first. */
SKUA_EXTERN PetscErrorCode SkuaResidualComputeJacobian(SkuaResidual residual, Vec u, Mat J);

/* Sets the solver's function and Jacobian. For a grid, give the solver its DM first; coarser and finer grids follow by themselves.
   The solver keeps a reference. */
SKUA_EXTERN PetscErrorCode SkuaSNESSetResidual(SNES snes, SkuaResidual residual);
SKUA_EXTERN PetscErrorCode SkuaTSSetResidual(TS ts, SkuaResidual residual);

#endif
