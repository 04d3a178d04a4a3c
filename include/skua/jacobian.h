/* Residuals and their exact derivatives, from a kernel that skua_add_residual() compiled. docs/residuals.md is the guide.
   Vectors may be standard and matrices plain aij, at the price of copies. Vectors of unknowns must have the local and global sizes
   of those that the residual was made for. The caller keeps whatever it passes, unless a function says otherwise. */
#ifndef SKUA_JACOBIAN_H
#define SKUA_JACOBIAN_H

#include <petsctao.h>
#include <petscts.h>
#include <skua/core.h>
#include <skua/kernel.h>

typedef struct SkuaResidualObject *SkuaResidual; /* a PetscObject */

/* Makes a residual with one equation for each field of each point of a DMDA. Collective on dm.
     dm        has the kernel's dimension and fields, and at least its stencil. It is set up if need be, and not referenced
     kernel    from SKUA_POINT_RESIDUAL; it must outlive the residual
     residual  the result, which the caller destroys */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualCreateDMDA(DM dm, const SkuaKernel *kernel, SkuaResidual *residual);

/* Makes a residual that is the sum of contributions from elements. Collective on u.
     u          gives the sizes, the block size and the kind of vector; its values are not read, and it is not referenced
     kernel     from SKUA_ELEMENT_RESIDUAL; it must outlive the residual
     elements   how many this rank computes, which may be none
     unknowns   each element's global unknowns in turn, which any rank may own. A negative one reads as zero and has no equation
     data_size  how many numbers each element finds in at->data
     data       those numbers for each element in turn, or NULL if there are none
     residual   the result, which the caller destroys
   Both arrays are on the host, and are copied. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualCreateElements(Vec u, const SkuaKernel *kernel, PetscInt elements, const PetscInt unknowns[],
                                                           PetscInt data_size, const PetscScalar data[], SkuaResidual *residual);

/* Makes a residual of finite elements on a DMPlex. Its unknowns are those of the DM's global vectors. Collective on dm.
     dm        has a PetscFE for each field, its DS, and any essential conditions. It is not referenced, and must outlive the residual's use
     kernel    from SKUA_CELL_RESIDUAL or SKUA_FACE_RESIDUAL; it must outlive the residual
     label     the name of one of the DM's labels, or NULL for all cells, or for all faces on the boundary
     value     chooses the label's cells or faces. The kernel finds it in at->label
     residual  the result, which the caller destroys
   The coordinates are copied. The essential values are those of DMPlexInsertBoundaryValues(), on the host. They are computed again for a
   new time, at the start of SNESSolve(), and after SkuaResidualSetConstants(). */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualCreatePlex(DM dm, const SkuaKernel *kernel, const char label[], PetscInt value,
                                                       SkuaResidual *residual);

/* Each adds a term to a residual, with arguments as above. Terms are numbered from 0, in the order in which they were made. Collective.
   The kernel must take the same constants and parameters as the first one. Elements may join any residual, and cells or faces one that was
   made on a DMPlex. Add all terms before the DM is coarsened or refined. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualAddElements(SkuaResidual residual, const SkuaKernel *kernel, PetscInt elements,
                                                        const PetscInt unknowns[], PetscInt data_size, const PetscScalar data[]);
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualAddPlex(SkuaResidual residual, const SkuaKernel *kernel, const char label[], PetscInt value);

/* Drops the caller's reference to *residual, which may be NULL, and sets it to NULL. Collective.
   A solver or a matrix-free Jacobian that uses the residual has a reference of its own. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualDestroy(SkuaResidual *residual);

/* Sets the struct that the kernel is given, on every grid of a hierarchy. It starts as zeros, and may be set again at any time.
   Logically collective.
     constants  the struct, which is copied. It must hold no pointers to the host
     bytes      its size, which must be that of the kernel's type */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualSetConstants(SkuaResidual residual, const void *constants, size_t bytes);

/* Sets the kernel's argument p, on every grid of a hierarchy. It starts as zeros, and may be set again at any time. Logically collective.
     count       must be the number that the kernel declares
     parameters  on the host; they are copied */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualSetParameters(SkuaResidual residual, PetscInt count, const PetscScalar parameters[]);

/* Sets the coefficients that the kernel reads with SkuaAuxiliary(), or from at->a. Collective.
     fields  any whole number of fields for each grid point, or for each unknown of the elements, shared among the ranks as those are.
             On a DMPlex, a global vector of a DMClone() that has PetscFEs of its own, and no essential conditions
   The vector is copied, so set it again after a change, with the same number of fields. Set it for the first time before the grid is
   coarsened or refined. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualSetAuxiliary(SkuaResidual residual, Vec fields);

/* Replaces the equations of some unknowns by u_i - value_i = 0. Not for a DMDA. Collective.
     count     how many this rank lists, which may be none
     unknowns  their global numbers; any rank may list any unknown
     values    a finite one for each
   Both arrays are on the host, and are copied. A later call replaces the whole list, so values that depend on time are set anew
   before each stage, from TSSetPreStage().
   The elements see value_i in place of u_i, and u_dot_i + shift (value_i - u_i) in place of u_dot_i. So the Jacobian has only a 1 in a
   fixed unknown's row and column, and a symmetric one stays so. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualSetDirichlet(SkuaResidual residual, PetscInt count, const PetscInt unknowns[],
                                                         const PetscScalar values[]);

/* Makes a vector of type skua with a block of `size` numbers for each of a term's points on this rank, in turn: for each grid point, each
   element, or each quadrature point of each cell or face. The caller destroys *v. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualCreatePointVector(SkuaResidual residual, PetscInt term, PetscInt size, Vec *v);

/* Replaces what a term's elements or quadrature points find in at->data. The latter start with zeros. Collective.
     data  laid out as by the function above, with as many numbers for each point as the term was made with. It is copied */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualSetData(SkuaResidual residual, PetscInt term, Vec data);

/* Runs a term at u, and sets `records`, which is laid out likewise, to what it gives to SKUA_RECORD(). The rest is zero. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualComputeRecords(SkuaResidual residual, PetscInt term, Vec u, Vec records);

/* Makes later calls compute F(t, u, u_dot), and the Jacobian dF/du + shift dF/du_dot. A TS does this itself. Logically collective.
     time   t, which the kernel finds in at->time
     u_dot  NULL for zero. It is referenced until the next call, not copied
     shift  how much u_dot changes for a unit change of u */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualSetTime(SkuaResidual residual, PetscReal time, Vec u_dot, PetscReal shift);

/* Computes f = F(u). The two must be different vectors. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualComputeFunction(SkuaResidual residual, Vec u, Vec f);

/* Computes g = dF/dp[parameter] at u, where `parameter` counts from 0. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualComputeParameterDerivative(SkuaResidual residual, Vec u, PetscInt parameter, Vec g);

/* Computes y = J(u) v, with no matrix. y and v must be different vectors. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualApplyJacobian(SkuaResidual residual, Vec u, Vec v, Vec y);

/* Computes a residual as an objective: the sum of all outputs of its grid points and elements, and of the integrals of all of f0 over its
   cells and faces. Every rank gets the same *value. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualComputeObjective(SkuaResidual residual, Vec u, PetscReal *value);

/* Computes the gradient of lambda . F at u, with no matrix. For SKUA_UNKNOWNS, that is the transposed Jacobian times lambda. Collective.
     lambda    a vector like u, or NULL for the gradient of the objective above
     variable  SKUA_UNKNOWNS, SKUA_PARAMETERS or SKUA_AUXILIARY. For the last, grid points and elements must read by SkuaCoefficient()
     gradient  the result: a vector like u but not lambda itself; one with an entry for each parameter, which may be shared among the
               ranks or be each rank's own; or one like the auxiliary vector */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualComputeGradient(SkuaResidual residual, Vec u, Vec lambda, SkuaVariable variable, Vec gradient);

/* Makes a matrix with the Jacobian's pattern, for SkuaResidualComputeJacobian(). The caller destroys *J. Collective.
   It has the DM's matrix type. For elements, it is aijskua if the residual was made from a Skua vector, and aij if not. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualCreateJacobian(SkuaResidual residual, Mat *J);

/* Makes a shell that multiplies as SkuaResidualApplyJacobian() does, once SkuaResidualComputeJacobian() has given it a state.
   It also multiplies by its transpose. The caller destroys *J, which references the residual. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualCreateMatrixFree(SkuaResidual residual, Mat *J);

/* Makes J the Jacobian at u. Collective.
     J  from either function above, or any other aij or aijskua matrix of the right sizes, which is given the pattern first
   A matrix is left assembled. A shell keeps copies of u, u_dot, the time and the shift, but reads the other settings when it multiplies. */
SKUA_EXTERN_REAL PetscErrorCode SkuaResidualComputeJacobian(SkuaResidual residual, Vec u, Mat J);

/* Sets the function and the Jacobian of `snes`. Collective.
   For a DMDA or a DMPlex, give the solver that DM first; coarser and finer ones then get the residual by themselves. The solver's DM
   keeps a reference to the residual, and from now on DMCreateMatrix() gives the Jacobian's pattern. */
SKUA_EXTERN_REAL PetscErrorCode SkuaSNESSetResidual(SNES snes, SkuaResidual residual);

/* The same for the implicit function F(t, u, u_dot) of `ts`, and its shifted Jacobian. Collective.
   An equation whose type is not set yet is marked TS_EQ_IMPLICIT, so that it may have a mass matrix. For elements, the TS's SNES gets a
   callback for its first guess, unless it has one, which puts the Dirichlet values there. */
SKUA_EXTERN_REAL PetscErrorCode SkuaTSSetResidual(TS ts, SkuaResidual residual);

/* Sets the right-hand side G of F(t, u, u_dot) = G(t, u), or of u_dot = G(t, u) if `ts` gets no residual; and G's Jacobian. Collective.
   The solver's DM keeps a reference to `right_side`, which must not be the residual F itself. Its kernels see zero in u_dot. If F has
   values from SkuaResidualSetDirichlet(), G needs the same. G is zero at those unknowns, from now on. */
SKUA_EXTERN_REAL PetscErrorCode SkuaTSSetRightSide(TS ts, SkuaResidual right_side);

/* Lets explicit and IMEX methods take an equation with the constant mass matrix M, by giving them M^-1 G. Collective, and after
   SkuaTSSetRightSide(). Without a residual the equation is M u_dot = G(t, u); with one, M must be dF/du_dot. `ts` keeps a copy of M, and
   solves with it by CG with Jacobi, or as the options under its prefix and `mass_` say. */
SKUA_EXTERN_REAL PetscErrorCode SkuaTSSetMassMatrix(TS ts, Mat M);

/* Gives TSAdjointSolve() the derivatives of the residual and the right-hand side that `ts` has, with no matrix. Collective.
     variable  SKUA_PARAMETERS or SKUA_AUXILIARY. If there are both sides, they must have the same number of those, with the same meaning
   The vectors mu of TSSetCostGradients() are like the auxiliary vector, or have an entry for each parameter, shared as by PETSC_DECIDE. */
SKUA_EXTERN_REAL PetscErrorCode SkuaTSSetAdjointVariable(TS ts, SkuaVariable variable);

/* Sets the objective and the gradient of `tao`, to minimise an objective at the u that solves F(u) = 0. Collective.
     snes       has the residual F. Each evaluation solves with it, and then once with the transpose of its Jacobian, by its KSP
     u          the first guess for each solve, and then its solution
     objective  as for SkuaResidualComputeObjective(). It has the same parameters or auxiliary fields as F, or none
     variable   SKUA_PARAMETERS or SKUA_AUXILIARY. TAO's solution holds those, and each evaluation gives them to both residuals
     varied     the entries of the auxiliary vector that TAO's solution holds, each on the rank that owns it; or NULL for all
   `tao` keeps a reference to each. A solve that fails is an error. */
SKUA_EXTERN_REAL PetscErrorCode SkuaTaoSetObjective(Tao tao, SNES snes, Vec u, SkuaResidual objective, SkuaVariable variable, IS varied);

#endif
