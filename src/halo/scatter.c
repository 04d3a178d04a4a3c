#include "halo/scatter.h"
#include "halo/moves.h"

struct SkuaScatterData {
  skua_moves local[2]; /* forward, and reverse */

  /* The leaves whose roots are on other ranks, packed in `buffer`. The halo is NULL if no rank has any. */
  SkuaHalo     halo;
  skua_moves   unpack;
  PetscInt    *leaves; /* on the device */
  PetscScalar *buffer;
  PetscInt     remote;
};

static PetscErrorCode CreateHalo(SkuaScatter scatter, MPI_Comm comm, PetscInt roots, const PetscInt leaves[], PetscSFNode remote[])
{
  PetscInt anywhere = scatter->remote;
  PetscSF  sf;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &anywhere, 1, MPIU_INT, MPI_MAX, comm));
  if (!anywhere) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMovesCreate(scatter->remote, NULL, leaves, &scatter->unpack));
  PetscCall(SkuaMallocCopy(NULL, scatter->remote, leaves, &scatter->leaves));
  PetscCall(SkuaMalloc(NULL, scatter->remote, &scatter->buffer));
  PetscCall(PetscSFCreate(comm, &sf));
  PetscCall(PetscSFSetGraph(sf, roots, scatter->remote, NULL, PETSC_COPY_VALUES, remote, PETSC_COPY_VALUES));
  PetscCall(SkuaHaloCreate(sf, &scatter->halo));
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaScatterCreate(PetscSF sf, PetscInt width, SkuaScatter *result)
{
  const MPI_Comm                comm     = PetscObjectComm((PetscObject)sf);
  SKUA_HOST_SCOPED PetscInt    *own_leaf = NULL, *own_root = NULL, *far_leaf = NULL;
  SKUA_HOST_SCOPED PetscSFNode *far_root = NULL;
  const PetscInt               *leaf;
  const PetscSFNode            *root;
  PetscInt                      roots, leaves, own = 0;
  PetscMPIInt                   rank;

  PetscFunctionBegin;
  PetscCall(PetscNew(result));
  const SkuaScatter scatter = *result;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscSFGetGraph(sf, &roots, &leaves, &leaf, &root));
  PetscCall(PetscMalloc1(leaves * width, &own_leaf));
  PetscCall(PetscMalloc1(leaves * width, &own_root));
  PetscCall(PetscMalloc1(leaves * width, &far_leaf));
  PetscCall(PetscMalloc1(leaves * width, &far_root));
  for (PetscInt k = 0; k < leaves * width; k++) {
    const PetscInt i = k / width, at_leaf = (leaf ? leaf[i] : i) * width + k % width, at_root = root[i].index * width + k % width;

    if (root[i].rank == rank) {
      own_leaf[own]   = at_leaf;
      own_root[own++] = at_root;
    } else {
      far_leaf[scatter->remote]   = at_leaf;
      far_root[scatter->remote++] = (PetscSFNode){root[i].rank, at_root};
    }
  }
  PetscCall(SkuaMovesCreate(own, own_root, own_leaf, &scatter->local[0]));
  PetscCall(SkuaMovesCreate(own, own_leaf, own_root, &scatter->local[1]));
  PetscCall(CreateHalo(scatter, comm, roots * width, far_leaf, far_root));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaScatterDestroy(SkuaScatter *scatter)
{
  PetscFunctionBegin;
  if (!*scatter) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMovesDestroy(&(*scatter)->local[0]));
  PetscCall(SkuaMovesDestroy(&(*scatter)->local[1]));
  PetscCall(SkuaMovesDestroy(&(*scatter)->unpack));
  PetscCall(SkuaHaloDestroy(&(*scatter)->halo));
  PetscCall(SkuaFree((*scatter)->leaves));
  PetscCall(SkuaFree((*scatter)->buffer));
  PetscCall(PetscFree(*scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaScatterIsLocal(SkuaScatter scatter)
{
  return (PetscBool)!scatter->halo;
}

PetscErrorCode SkuaScatterApply(SkuaScatter scatter, PetscBool reverse, PetscBool add, const PetscScalar *from, PetscScalar *to)
{
  PetscFunctionBegin;
  if (scatter->halo && reverse) SkuaCallDevice(NULL, skua_gather(scatter->remote, scatter->leaves, from, scatter->buffer));
  if (scatter->halo) PetscCall(reverse ? SkuaHaloReverseBegin(scatter->halo, scatter->buffer) : SkuaHaloForwardBegin(scatter->halo, from));
  SkuaCallDevice(NULL, skua_move(&scatter->local[reverse], add, from, to));
  if (scatter->halo) PetscCall(reverse ? SkuaHaloReverseEnd(scatter->halo, to) : SkuaHaloForwardEnd(scatter->halo, scatter->buffer));
  if (scatter->halo && !reverse) SkuaCallDevice(NULL, skua_move(&scatter->unpack, add, scatter->buffer, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}
