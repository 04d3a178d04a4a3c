/* Sub-vectors and local vectors. They are windows on their vector, so that its entries stay where they are. */
#include "vec/borrow/adoption.h"
#include "vec/impl.h"

static PetscErrorCode OpenWindow(Vec w, Vec base, PetscInt offset)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(w, &state));
  PetscCheck(!state->base && !state->placed, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The local vector already shows another array");
  PetscCall(PetscObjectReference((PetscObject)base));
  state->base   = base;
  state->offset = offset;
  PetscCall(PetscObjectStateIncrease((PetscObject)w));
  state->state_when_opened = w->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether w is a window is read from its state, and not from its operations: if it was plain when it was taken it got the host array,
   and a solver may have adopted it since. */
static PetscErrorCode CloseWindow(Vec w, Vec base, PetscBool *was_window)
{
  Vec_Skua *state = NULL;

  PetscFunctionBegin;
  if (SkuaVecHasState(w)) PetscCall(SkuaVecGetState(w, &state));
  *was_window = (PetscBool)(state && state->base);
  if (!*was_window) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(state->base == base, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The local vector was not taken from this vector");
  PetscCall(VecDestroy(&state->base));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds whether every rank asks for one run of its own entries, and the block size that PETSc would give the result. */
static PetscErrorCode FindRun(Vec v, IS is, PetscBool *is_run, PetscInt *offset, PetscInt *block_size)
{
  PetscInt n, of_set, of_vector;
  int      everywhere[2];

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(is, &n));
  PetscCall(ISGetBlockSize(is, &of_set));
  PetscCall(VecGetBlockSize(v, &of_vector));
  PetscCall(ISContiguousLocal(is, v->map->rstart, v->map->rend, offset, is_run));
  everywhere[0] = *is_run;
  everywhere[1] = n % of_vector == 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, everywhere, 2, MPI_INT, MPI_LAND, PetscObjectComm((PetscObject)v)));
  *is_run     = (PetscBool)everywhere[0];
  *block_size = of_set > 1 ? of_set : everywhere[1] ? of_vector : 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A group's runs do not adjoin on its driver, so they are copied. */
static PetscErrorCode CopyPart(SkuaGroup group, Vec v, PetscInt offset, Vec sub)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecAdopt(sub));
  PetscCall(SkuaVecCopyRuns(group, v, offset, sub, PETSC_TRUE));
  PetscCall(SkuaVecGetState(sub, &state));
  state->whole             = v;
  state->offset            = offset;
  state->state_when_opened = sub->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecGetSubVector_Skua(Vec v, IS is, Vec *sub)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)v);
  PetscInt       n, total, offset = 0, block_size = 1;
  PetscBool      is_run;
  PetscMPIInt    size;

  PetscFunctionBegin;
  PetscCall(FindRun(v, is, &is_run, &offset, &block_size));
  if (!is_run) { /* PETSc's own way, with a scatter, which it takes while the slot is empty */
    v->ops->getsubvector       = NULL;
    const PetscErrorCode error = VecGetSubVector(v, is, sub);
    v->ops->getsubvector       = VecGetSubVector_Skua;
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ISGetLocalSize(is, &n));
  PetscCall(ISGetSize(is, &total));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (SkuaVecGetGroup(v) && !SkuaVecIsNamed(v)) {
    PetscCall(VecCreateMPI(comm, n, total, sub));
    PetscCall(VecSetBlockSize(*sub, block_size));
    PetscCall(CopyPart(SkuaVecGetGroup(v), v, offset, *sub));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (size == 1) PetscCall(VecCreateSeqWithArray(comm, block_size, n, NULL, sub));
  else PetscCall(VecCreateMPIWithArray(comm, block_size, n, total, NULL, sub));
  PetscCall(SkuaVecAttachLike(v, *sub));
  PetscCall(OpenWindow(*sub, v, n ? offset : 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecRestoreSubVector() destroys `sub` afterwards. */
static PetscErrorCode VecRestoreSubVector_Skua(Vec v, IS is, Vec *sub)
{
  Vec_Skua *state = NULL;

  PetscFunctionBegin;
  if (SkuaVecIsAttached(*sub)) PetscCall(SkuaVecGetState(*sub, &state));
  const Vec parent = !state ? NULL : state->base ? state->base : state->whole;
  if (parent && parent == v) {
    if ((*sub)->hdr.state == state->state_when_opened) PetscFunctionReturn(PETSC_SUCCESS);
    if (state->whole) PetscCall(SkuaVecCopyRuns(SkuaVecGetGroup(v), v, state->offset, *sub, PETSC_FALSE));
    PetscCall(PetscObjectStateIncrease((PetscObject)v));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  v->ops->restoresubvector   = NULL;
  const PetscErrorCode error = VecRestoreSubVector(v, is, sub);
  v->ops->restoresubvector   = VecRestoreSubVector_Skua;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Inside a solve it is block Jacobi's, which has no array of its own. */
static PetscErrorCode AdoptLocalVector(Vec w)
{
  return SkuaVecGetRegime().solving ? SkuaVecAdopt(w) : PETSC_SUCCESS;
}

/* A local vector that is not attached gets the host array. */
static PetscErrorCode VecGetLocalVector_Skua(Vec v, Vec w)
{
  PetscScalar *array;

  PetscFunctionBegin;
  PetscCall(AdoptLocalVector(w));
  if (SkuaVecIsAttached(w) && !SkuaVecGetGroup(v)) PetscCall(OpenWindow(w, v, 0));
  else {
    PetscCall(VecGetArray(v, &array));
    PetscCall(VecPlaceArray(w, array));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecGetLocalVectorRead_Skua(Vec v, Vec w)
{
  const PetscScalar *array;

  PetscFunctionBegin;
  PetscCall(AdoptLocalVector(w));
  if (SkuaVecIsAttached(w) && !SkuaVecGetGroup(v)) PetscCall(OpenWindow(w, v, 0));
  else {
    PetscCall(VecGetArrayRead(v, &array));
    PetscCall(VecPlaceArray(w, array));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecRestoreLocalVector_Skua(Vec v, Vec w)
{
  PetscBool was_window = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(CloseWindow(w, v, &was_window));
  if (!was_window) {
    PetscCall(VecResetArray(w));
    PetscCall(VecRestoreArray(v, NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecRestoreLocalVectorRead_Skua(Vec v, Vec w)
{
  PetscBool was_window = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(CloseWindow(w, v, &was_window));
  if (!was_window) {
    PetscCall(VecResetArray(w));
    PetscCall(VecRestoreArrayRead(v, NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _VecOps SkuaVecWindowOps = {
    .getsubvector           = VecGetSubVector_Skua,
    .restoresubvector       = VecRestoreSubVector_Skua,
    .getlocalvector         = VecGetLocalVector_Skua,
    .getlocalvectorread     = VecGetLocalVectorRead_Skua,
    .restorelocalvector     = VecRestoreLocalVector_Skua,
    .restorelocalvectorread = VecRestoreLocalVectorRead_Skua,
};
