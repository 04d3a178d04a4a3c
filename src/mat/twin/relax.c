/* Local SOR for a group. The driver sweeps all the ranks' diagonal blocks at once, and none sees another's new unknowns. */
#include "mat/twin/twin.h"
#include "vec/borrow/adoption.h"

#define DIAGONAL "Skua_MatDiagonalTwin"

typedef struct {
  SkuaBlocksTwin   blocks;
  PetscObjectState state; /* of the matrix, when they were handed over */
  PetscBool        joins;
  Vec              scratch;
} Diagonal;

static PetscErrorCode ClearDiagonal(void *data)
{
  Diagonal *const diagonal = data;

  PetscFunctionBegin;
  PetscCall(SkuaBlocksTwinClear(&diagonal->blocks));
  PetscCall(VecDestroy(&diagonal->scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc relaxes an inode's rows together, but uses inodes only in a matrix that has enough of them. */
static PetscErrorCode Judge(const SkuaBlocksTwin *blocks, PetscReal omega, int *joining)
{
  PetscInt  count = 0, *sizes = NULL, limit;
  PetscBool narrow;

  PetscFunctionBegin;
  PetscCall(MatInodeGetInodeSizes(blocks->matrix, &count, &sizes, &limit));
  PetscCall(SkuaMatRelaxationIsNarrow(blocks->matrix, omega, &narrow));
  if (narrow) *joining = SKUA_JOINS_NARROWLY;
  else if (omega == 1 && (sizes ? count : blocks->matrix->rmap->n) != blocks->inodes) *joining = SKUA_JOINS_DIFFERENTLY;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlocksTwinJudgeRelaxation(const SkuaBlocksTwin *blocks, PetscReal omega, SkuaJoining *joining)
{
  int worst = SKUA_JOINS;

  PetscFunctionBegin;
  SkuaDriveAndAgree(blocks->group, Judge(blocks, omega, &worst));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, blocks->group->comm));
  *joining = (SkuaJoining)worst;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatHandOverDiagonal(SkuaGroup group, Mat A, PetscReal omega, SkuaJoining *joining)
{
  SkuaBlocks blocks;
  Diagonal  *diagonal;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)A, DIAGONAL, sizeof(*diagonal), ClearDiagonal, &diagonal));
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  diagonal->joins = PETSC_FALSE;
  PetscCall(SkuaBlocksTwinFollow(group, 1, &(SkuaTwinBlock){.matrix = blocks.block[SKUA_OWN]}, (PetscBool)(diagonal->state != A->hdr.state),
                                 &diagonal->blocks));
  PetscCall(SkuaBlocksTwinJudgeRelaxation(&diagonal->blocks, omega, joining));
  diagonal->joins = (PetscBool)(*joining == SKUA_JOINS);
  diagonal->state = A->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The other ranks' terms are those of A that its diagonal blocks D lack, so scratch = b - A x + D x. */
static PetscErrorCode SubtractOtherRanks(Mat A, Diagonal *diagonal, Vec x, Vec b)
{
  const SkuaGroup group = diagonal->blocks.group;
  const Mat       D     = diagonal->blocks.matrix;
  Vec             xt, rt;

  PetscFunctionBegin;
  if (!diagonal->scratch) PetscCall(VecCreateMPI(group->comm, A->rmap->n, A->rmap->N, &diagonal->scratch));
  PetscCall(SkuaVecAdopt(diagonal->scratch));
  PetscCall(SkuaMatMultiplyTwin(A, PETSC_FALSE, -1, x, b, diagonal->scratch));
  PetscCall(SkuaVecOpenTwin(group, x, SKUA_READ, &xt));
  PetscCall(SkuaVecOpenTwin(group, diagonal->scratch, SKUA_READ_WRITE, &rt));
  SkuaDrive(group, D->ops->multadd(D, xt, rt, rt));
  PetscCall(SkuaVecCloseTwin(group, diagonal->scratch, SKUA_READ_WRITE, &rt));
  PetscCall(SkuaVecCloseTwin(group, x, SKUA_READ, &xt));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Sweep(const SkuaBlocksTwin *blocks, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, Vec x)
{
  const SkuaAccess access = type & SOR_ZERO_INITIAL_GUESS ? SKUA_WRITE : SKUA_READ_WRITE;
  Vec              bt, xt;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenTwin(blocks->group, b, SKUA_READ, &bt));
  PetscCall(SkuaVecOpenTwin(blocks->group, x, access, &xt));
  SkuaDrive(blocks->group, blocks->matrix->ops->sor(blocks->matrix, bt, omega, type, shift, its, 1, xt));
  PetscCall(SkuaVecCloseTwin(blocks->group, x, access, &xt));
  PetscCall(SkuaVecCloseTwin(blocks->group, b, SKUA_READ, &bt));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatRelaxTwin(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, PetscInt local_its, Vec x,
                                PetscBool *done)
{
  const MatSORType sweeps = (MatSORType)(type & ~SOR_ZERO_INITIAL_GUESS);
  Diagonal        *diagonal;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)A, DIAGONAL, (void **)&diagonal));
  *done = (PetscBool)(diagonal && diagonal->joins && diagonal->state == A->hdr.state && sweeps && !(sweeps & ~SOR_LOCAL_SYMMETRIC_SWEEP));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt round = 0; round < its; round++) {
    const PetscBool from_zero = (PetscBool)(round == 0 && (type & SOR_ZERO_INITIAL_GUESS));

    if (!from_zero) PetscCall(SubtractOtherRanks(A, diagonal, x, b));
    PetscCall(Sweep(&diagonal->blocks, from_zero ? b : diagonal->scratch, omega, from_zero ? type : sweeps, shift, local_its, x));
  }
  if (diagonal->blocks.matrix) A->factorerrortype = diagonal->blocks.matrix->factorerrortype;
  PetscFunctionReturn(PETSC_SUCCESS);
}
