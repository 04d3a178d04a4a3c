/* PCGASM keeps its type, its permutation and its inner subdomains private. So Skua learns where its scatters lead by watching one
   application: the whole vector holds its own indices, and the blocks' solves only note what reaches them. An index that a real cannot
   hold goes a digit at a time. */
#include "pc/joined.h"

#include <petsc/private/kspimpl.h>

static const PetscInt64 radix = (PetscInt64)(1 / PETSC_MACHINE_EPSILON);

/* The application that is being watched. */
static struct {
  PetscInt64 unit; /* of the digit */
  PetscInt   next; /* in the vector of all subdomains */
  PetscInt   count, *roots, *leaves;
} watched;

static PetscErrorCode NoteArrivals(KSP ksp)
{
  const PetscScalar *b;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(ksp->vec_rhs, &b));
  for (PetscInt i = 0; i < ksp->vec_rhs->map->n; i++, watched.next++) {
    if (b[i] == 0) continue;
    if (watched.unit == 1) watched.roots[watched.count] = 0;
    watched.roots[watched.count] += (PetscInt)(((PetscInt64)PetscRealPart(b[i]) - 1) * watched.unit);
    watched.leaves[watched.count++] = watched.next;
  }
  PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &b));
  ksp->reason = KSP_CONVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WatchEachDigit(PC pc, PetscErrorCode (*apply)(PC, Vec, Vec), PetscInt first)
{
  PetscScalar *digit;
  SKUA_VEC(x);
  SKUA_VEC(y);

  PetscFunctionBegin;
  PetscCall(VecCreateMPI(PetscObjectComm((PetscObject)pc), pc->pmat->rmap->n, pc->pmat->rmap->N, &x));
  PetscCall(VecDuplicate(x, &y));
  for (watched.unit = 1;; watched.unit *= radix) {
    PetscCall(VecGetArrayWrite(x, &digit));
    for (PetscInt i = 0; i < x->map->n; i++) digit[i] = (PetscReal)((x->map->rstart + i) / watched.unit % radix + 1);
    PetscCall(VecRestoreArrayWrite(x, &digit));
    watched.next  = 0;
    watched.count = first;
    PetscCall(apply(pc, x, y));
    if (x->map->N / watched.unit < radix) PetscFunctionReturn(PETSC_SUCCESS);
  }
}

PetscErrorCode SkuaPCGASMListRestriction(PC pc, PetscErrorCode (*apply)(PC, Vec, Vec), PetscInt *count, PetscInt roots[], PetscInt leaves[])
{
  SKUA_HOST_SCOPED struct _KSPOps *own = NULL;
  PetscInt                         subdomains;
  KSP                             *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetBlocks(pc, &subdomains, &blocks));
  PetscCall(PetscMalloc1(subdomains, &own));
  for (PetscInt k = 0; k < subdomains; k++) PetscCall(KSPSetUp(blocks[k]));
  for (PetscInt k = 0; k < subdomains; k++) {
    own[k]                = *blocks[k]->ops;
    blocks[k]->ops->solve = NoteArrivals;
  }
  watched.roots              = roots;
  watched.leaves             = leaves;
  const PetscErrorCode error = WatchEachDigit(pc, apply, *count);
  *count                     = watched.count;
  for (PetscInt k = 0; k < subdomains; k++) blocks[k]->ops->solve = own[k].solve;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
