/* PCGASM keeps its type, its permutation and its inner subdomains private. So Skua learns where its scatters lead by watching one
   application: the whole vector holds its own indices, and the blocks' solves only note what reaches them. */
#include "pc/joined.h"

#include <petsc/private/kspimpl.h>

/* The application that is being watched. */
static struct {
  PetscInt  next; /* in the vector of all subdomains */
  PetscInt *count, *roots, *leaves;
} watched;

static PetscErrorCode NoteArrivals(KSP ksp)
{
  const PetscScalar *b;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(ksp->vec_rhs, &b));
  for (PetscInt i = 0; i < ksp->vec_rhs->map->n; i++, watched.next++) {
    if (b[i] == 0) continue;
    watched.roots[*watched.count]      = (PetscInt)b[i] - 1;
    watched.leaves[(*watched.count)++] = watched.next;
  }
  PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &b));
  ksp->reason = KSP_CONVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCGASMListRestriction(PC pc, PetscErrorCode (*apply)(PC, Vec, Vec), PetscInt *count, PetscInt roots[], PetscInt leaves[])
{
  SKUA_HOST_SCOPED struct _KSPOps *own = NULL;
  PetscScalar                     *index;
  PetscInt                         subdomains;
  KSP                             *blocks;
  SKUA_VEC(x);
  SKUA_VEC(y);

  PetscFunctionBegin;
  PetscCall(VecCreateMPI(PetscObjectComm((PetscObject)pc), pc->pmat->rmap->n, pc->pmat->rmap->N, &x));
  PetscCall(VecDuplicate(x, &y));
  PetscCall(VecGetArrayWrite(x, &index));
  for (PetscInt i = 0; i < x->map->n; i++) index[i] = (PetscScalar)(x->map->rstart + i + 1);
  PetscCall(VecRestoreArrayWrite(x, &index));
  PetscCall(SkuaPCGetBlocks(pc, &subdomains, &blocks));
  PetscCall(PetscMalloc1(subdomains, &own));
  for (PetscInt k = 0; k < subdomains; k++) PetscCall(KSPSetUp(blocks[k]));
  for (PetscInt k = 0; k < subdomains; k++) {
    own[k]                = *blocks[k]->ops;
    blocks[k]->ops->solve = NoteArrivals;
  }
  watched.next               = 0;
  watched.count              = count;
  watched.roots              = roots;
  watched.leaves             = leaves;
  const PetscErrorCode error = apply(pc, x, y);
  for (PetscInt k = 0; k < subdomains; k++) blocks[k]->ops->solve = own[k].solve;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
