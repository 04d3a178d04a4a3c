/* Residuals and their exact derivatives, from a kernel that skua_add_residual() compiled. docs/residuals.md is the guide.
   Vectors may be standard and matrices plain aij, at the price of copies. Vectors of unknowns must have the local and global sizes
   of those that the residual was made for. The caller keeps whatever it passes, unless a function says otherwise. */
#ifndef SKUA_JACOBIAN_H
#define SKUA_JACOBIAN_H

#include <petscts.h>
#include <skua/core.h>
#include <skua/kernel.h>

typedef struct SkuaResidualObject *SkuaResidual; /* a PetscObject */

/* Makes a residual with one equation for each field of each point of a DMDA. Collective on dm.
     dm        has the kernel's dimension and fields, and at least its stencil. It is set up if need be, and not referenced
     kernel    from SKUA_POINT_RESIDUAL; it must outlive the residual
     residual  the result, which the caller destroys */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateDMDA(DM dm, const SkuaKernel *kernel, SkuaResidual *residual);

/* Makes a residual that is the sum of contributions from elements. Collective on u.
     u          gives the sizes, the block size and the kind of vector; its values are not read, and it is not referenced
     kernel     from SKUA_ELEMENT_RESIDUAL; it must outlive the residual
     elements   how many this rank computes, which may be none
     unknowns   each element's global unknowns in turn, which any rank may own. A negative one reads as zero and has no equation
     data_size  how many numbers each element finds in at->data
     data       those numbers for each element in turn, or NULL if there are none
     residual   the result, which the caller destroys
   Both arrays are on the host, and are copied. */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateElements(Vec u, const SkuaKernel *kernel, PetscInt elements, const PetscInt unknowns[],
                                                      PetscInt data_size, const PetscScalar data[], SkuaResidual *residual);

/* Drops the caller's reference to *residual, which may be NULL, and sets it to NULL. Collective.
   A solver or a matrix-free Jacobian that uses the residual has a reference of its own. */
SKUA_EXTERN PetscErrorCode SkuaResidualDestroy(SkuaResidual *residual);

/* Sets the struct that the kernel is given, on every grid of a hierarchy. It starts as zeros, and may be set again at any time.
   Logically collective.
     constants  the struct, which is copied. It must hold no pointers to the host
     bytes      its size, which must be that of the kernel's type */
SKUA_EXTERN PetscErrorCode SkuaResidualSetConstants(SkuaResidual residual, const void *constants, size_t bytes);

/* Sets the kernel's argument p, on every grid of a hierarchy. It starts as zeros, and may be set again at any time. Logically collective.
     count       must be the number that the kernel declares
     parameters  on the host; they are copied */
SKUA_EXTERN PetscErrorCode SkuaResidualSetParameters(SkuaResidual residual, PetscInt count, const PetscScalar parameters[]);

/* Sets the coefficients that the kernel reads with SkuaAuxiliary(). Collective.
     fields  any whole number of fields for each grid point, or for each unknown of the elements, shared among the ranks as those are
   The vector is copied, so set it again after a change, with the same number of fields. Set it for the first time before the grid is
   coarsened or refined. */
SKUA_EXTERN PetscErrorCode SkuaResidualSetAuxiliary(SkuaResidual residual, Vec fields);

/* Replaces the equations of some unknowns by u_i - value_i = 0. For elements only. Collective.
     count     how many this rank lists, which may be none
     unknowns  their global numbers; any rank may list any unknown
     values    a finite one for each
   Both arrays are on the host, and are copied. A later call replaces the whole list, so values that depend on time are set anew
   before each stage, from TSSetPreStage().
   The elements see value_i in place of u_i, and u_dot_i + shift (value_i - u_i) in place of u_dot_i. So the Jacobian has only a 1 in a
   fixed unknown's row and column, and a symmetric one stays so. */
SKUA_EXTERN PetscErrorCode SkuaResidualSetDirichlet(SkuaResidual residual, PetscInt count, const PetscInt unknowns[],
                                                    const PetscScalar values[]);

/* Makes later calls compute F(t, u, u_dot), and the Jacobian dF/du + shift dF/du_dot. A TS does this itself. Logically collective.
     time   t, which the kernel finds in at->time
     u_dot  NULL for zero. It is referenced until the next call, not copied
     shift  how much u_dot changes for a unit change of u */
SKUA_EXTERN PetscErrorCode SkuaResidualSetTime(SkuaResidual residual, PetscReal time, Vec u_dot, PetscReal shift);

/* Computes f = F(u). The two must be different vectors. Collective. */
SKUA_EXTERN PetscErrorCode SkuaResidualComputeFunction(SkuaResidual residual, Vec u, Vec f);

/* Computes g = dF/dp[parameter] at u, where `parameter` counts from 0. Collective. */
SKUA_EXTERN PetscErrorCode SkuaResidualComputeParameterDerivative(SkuaResidual residual, Vec u, PetscInt parameter, Vec g);

/* Computes y = J(u) v, with no matrix. y and v must be different vectors. Collective. */
SKUA_EXTERN PetscErrorCode SkuaResidualApplyJacobian(SkuaResidual residual, Vec u, Vec v, Vec y);

/* Makes a matrix with the Jacobian's pattern, for SkuaResidualComputeJacobian(). The caller destroys *J. Collective.
   It has the DMDA's matrix type. For elements, it is aijskua if the residual was made from a Skua vector, and aij if not. */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateJacobian(SkuaResidual residual, Mat *J);

/* Makes a shell that multiplies as SkuaResidualApplyJacobian() does, once SkuaResidualComputeJacobian() has given it a state.
   The caller destroys *J, which references the residual. Collective. */
SKUA_EXTERN PetscErrorCode SkuaResidualCreateMatrixFree(SkuaResidual residual, Mat *J);

/* Makes J the Jacobian at u. Collective.
     J  from either function above, or any other aij or aijskua matrix of the right sizes, which is given the pattern first
   A matrix is left assembled. A shell keeps copies of u, u_dot, the time and the shift, but reads the other settings when it multiplies. */
SKUA_EXTERN PetscErrorCode SkuaResidualComputeJacobian(SkuaResidual residual, Vec u, Mat J);

/* Sets the function and the Jacobian of `snes`. Collective.
   For a grid, give the solver the residual's DMDA first; coarser and finer grids then get the residual by themselves. The solver's DM
   keeps a reference to the residual, and from now on DMCreateMatrix() gives the Jacobian's pattern. */
SKUA_EXTERN PetscErrorCode SkuaSNESSetResidual(SNES snes, SkuaResidual residual);

/* The same for the implicit function F(t, u, u_dot) of `ts`, and its shifted Jacobian. Collective.
   An equation whose type is not set yet is marked TS_EQ_IMPLICIT, so that it may have a mass matrix. For elements, the TS's SNES gets a
   callback for its first guess, unless it has one, which puts the Dirichlet values there. */
SKUA_EXTERN PetscErrorCode SkuaTSSetResidual(TS ts, SkuaResidual residual);

#endif
