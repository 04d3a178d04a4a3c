/* Matrices. These functions do on the device what PETSc has no function for. The first argument of each is an assembled aijskua matrix
   that is not factored, and it is still assembled afterwards. Vectors may be skua or standard ones. No function keeps a reference to an
   argument. The diagonal is where the global row and column are equal. */
#ifndef SKUA_MAT_H
#define SKUA_MAT_H

#include <petscmat.h>
#include <skua/core.h>

/* For MatSetType() and -mat_type. The first is the second on one rank, and the third on more. */
#define MATAIJSKUA    "aijskua"
#define MATSEQAIJSKUA "seqaijskua"
#define MATMPIAIJSKUA "mpiaijskua"

/* For MatGetFactor() and -pc_factor_mat_solver_type: ILU, ICC, LU and Cholesky. */
#define MATSOLVERSKUA "skua"

/* y += alpha A x. `x` has the local size of A's columns and `y` that of its rows, and they are different vectors. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatMultAXPY(Mat A, PetscScalar alpha, Vec x, Vec y);

/* a_ii *= alpha, for each entry that is stored on A's diagonal. It adds no entry. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatScaleDiagonal(Mat A, PetscScalar alpha);

/* a_ij *= alpha, for each entry that is stored off A's diagonal. It adds and removes none. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatScaleOffDiagonal(Mat A, PetscScalar alpha);

/* a_ij += alpha, for each entry that is stored off A's diagonal, stored zeros among them. It adds none. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatShiftOffDiagonal(Mat A, PetscScalar alpha);

/* v_i = 1 / a_ii. `v` is the caller's vector, with the local size of A's rows. If a diagonal entry is zero or not stored, every rank fails
   with PETSC_ERR_MAT_LU_ZRPVT, the message names the first such row, and `v` holds the diagonal itself. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatGetInverseDiagonal(Mat A, Vec v);

/* Y = alpha X + beta Y, in one pass where MatScale() and MatAXPY() would take two. `X` is an assembled aij or aijskua matrix of Y's size,
   and may be Y. `structure` says how X's pattern relates to Y's, as in MatAXPY(); Y gains any entries of X that it lacks. As there,
   SAME_NONZERO_PATTERN is taken on trust. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatAXPBY(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X, MatStructure structure);

/* The strict ones leave out the diagonal. */
typedef enum { SKUA_LOWER, SKUA_STRICTLY_LOWER, SKUA_UPPER, SKUA_STRICTLY_UPPER } SkuaTriangle;

/* Sets `*B` to a new matrix with A's local sizes and block sizes, which holds A's entries in `triangle`. The caller destroys it.
   Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatCreateTriangle(Mat A, SkuaTriangle triangle, Mat *B);

/* Removes from A's pattern the entries off the diagonal that have |a_ij| <= tolerance. `tolerance` is zero or more. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatDropEntries(Mat A, PetscReal tolerance);

/* Replaces a column of A by `v`, which has the local size of A's rows. `column` is a global index, the same on every rank. The column's
   pattern becomes v's nonzeros: they are inserted, and its other entries removed. MatGetColumnVector() is the reverse. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatSetColumnVector(Mat A, Vec v, PetscInt column);

/* MatSetValuesCOO() for `values` in device memory: one for each entry that this rank gave to MatSetPreallocationCOO(), which must have
   been called after the type was set to aijskua. NULL stands for zeros. `mode` is INSERT_VALUES or ADD_VALUES. The array stays the
   caller's, and is read by work on SkuaGetStream(), so kernels on that stream that write it need not have ended. Collective. */
SKUA_EXTERN PetscErrorCode SkuaMatSetValuesCOODevice(Mat A, const PetscScalar values[], InsertMode mode);

#endif
