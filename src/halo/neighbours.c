/* What a star forest says of a halo: who its neighbours are, and which roots and leaves each has a part in. */
#include "halo/impl.h"
#include "halo/moves.h"

/* One side, as PETSc lists it: place[offset[k]] to place[offset[k + 1] - 1] are shared with rank[k]. Both ends have them in one order. */
typedef struct {
  SkuaRankCount      ranks;
  const PetscMPIInt *rank;
  const PetscInt    *offset, *place;
} Listing;

static PetscErrorCode ListSide(PetscSF sf, int side, Listing *list)
{
  PetscFunctionBegin;
  if (side == SKUA_ROOT_SIDE) PetscCall(PetscSFGetLeafRanks(sf, &list->ranks, &list->rank, &list->offset, &list->place));
  else PetscCall(PetscSFGetRootRanks(sf, &list->ranks, &list->rank, &list->offset, &list->place, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloFindNeighbours(SkuaHalo halo, PetscSF sf)
{
  Listing  list[2];
  PetscInt count = 0, at;

  PetscFunctionBegin;
  PetscCall(PetscSFSetUp(sf));
  for (int side = 0; side < 2; side++) PetscCall(ListSide(sf, side, &list[side]));
  PetscCall(PetscMalloc1(list[0].ranks + list[1].ranks, &halo->rank));
  for (int side = 0; side < 2; side++)
    for (PetscInt k = 0; k < list[side].ranks; k++) halo->rank[count++] = list[side].rank[k];
  PetscCall(PetscSortRemoveDupsMPIInt(&count, halo->rank));
  PetscCall(PetscCalloc1(count, &halo->link));
  PetscCall(PetscCalloc1(count, &halo->transport));
  PetscCall(PetscMalloc1(2 * count, &halo->requests));
  halo->neighbours = (int)count;
  for (int side = 0; side < 2; side++)
    for (PetscInt k = 0; k < list[side].ranks; k++) {
      PetscCall(PetscFindMPIInt(list[side].rank[k], count, halo->rank, &at));
      halo->link[at].count[side] = list[side].offset[k + 1] - list[side].offset[k];
      halo->entries[side] += halo->link[at].count[side];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc lists a rank's own part first. Here it takes its turn, so that a root adds its leaves in order of rank. */
static PetscErrorCode PlaceSide(SkuaHalo halo, PetscSF sf, int side)
{
  const PetscInt             entries = halo->entries[side];
  SKUA_HOST_SCOPED PetscInt *first = NULL, *place = NULL;
  PetscBool                  in_order = PETSC_TRUE;
  Listing                    list;
  PetscInt                   at;

  PetscFunctionBegin;
  PetscCall(ListSide(sf, side, &list));
  PetscCall(PetscCalloc1(halo->neighbours + 1, &first));
  PetscCall(PetscCalloc1(entries, &place));
  for (int n = 0; n < halo->neighbours; n++) first[n + 1] = first[n] + halo->link[n].count[side];
  for (PetscInt k = 0; k < list.ranks; k++) {
    PetscCall(PetscFindMPIInt(list.rank[k], halo->neighbours, halo->rank, &at));
    for (PetscInt i = 0; i < halo->link[at].count[side]; i++) place[first[at] + i] = list.place[list.offset[k] + i];
  }
  for (PetscInt i = 0; i < entries; i++)
    if (place[i] != i) in_order = PETSC_FALSE;
  if (!in_order) PetscCall(SkuaMallocCopy(sf, entries, place, &halo->place[side]));
  if (side == SKUA_ROOT_SIDE) PetscCall(SkuaMovesCreate(entries, NULL, place, &halo->to_roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloPlaceEntries(SkuaHalo halo, PetscSF sf)
{
  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) PetscCall(PlaceSide(halo, sf, side));
  PetscCall(SkuaMalloc(sf, halo->entries[SKUA_ROOT_SIDE], &halo->collected));
  PetscFunctionReturn(PETSC_SUCCESS);
}
