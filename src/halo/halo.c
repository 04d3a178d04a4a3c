#include "halo/halo.h"
#include "interop/vector/gather.h"
#include "interop/runtime/runtime.h"

/* On its root's rank, each leaf has a slot of its own. A root's slots follow each other, in order of rank. */
struct SkuaHaloData {
  PetscSF   slots_to_leaves;
  PetscInt  slots, leaves, shared_roots;
  PetscInt *root_of_slot, *shared_root, *first_slot; /* on the device; the last two for each root that has leaves */
  void     *slot_values, *leaf_values;               /* on the host, where kernels can reach */
};

static PetscErrorCode MapSlots(SkuaHalo halo, PetscSF sf, PetscInt roots)
{
  SKUA_HOST_SCOPED PetscInt *root_of_slot = NULL, *shared_root = NULL, *first_slot = NULL;
  const PetscInt            *degree;
  PetscInt                   slot = 0, shared = 0;

  PetscFunctionBegin;
  PetscCall(PetscSFComputeDegreeBegin(sf, &degree));
  PetscCall(PetscSFComputeDegreeEnd(sf, &degree));
  PetscCall(PetscMalloc1(halo->slots, &root_of_slot));
  PetscCall(PetscMalloc1(halo->slots, &shared_root));
  PetscCall(PetscMalloc1(halo->slots + 1, &first_slot));
  for (PetscInt root = 0; root < roots; root++) {
    if (!degree[root]) continue;
    shared_root[shared]  = root;
    first_slot[shared++] = slot;
    for (PetscInt k = 0; k < degree[root]; k++) root_of_slot[slot++] = root;
  }
  first_slot[shared] = slot;
  halo->shared_roots = shared;
  PetscCall(SkuaMallocCopy(sf, halo->slots, root_of_slot, &halo->root_of_slot));
  PetscCall(SkuaMallocCopy(sf, shared, shared_root, &halo->shared_root));
  PetscCall(SkuaMallocCopy(sf, shared ? shared + 1 : 0, first_slot, &halo->first_slot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpHalo(SkuaHalo halo, PetscSF sf)
{
  PetscInt roots;

  PetscFunctionBegin;
  PetscCall(PetscSFSetUp(sf));
  PetscCall(PetscSFGetGraph(sf, &roots, &halo->leaves, NULL, NULL));
  PetscCall(PetscSFGetMultiSF(sf, &halo->slots_to_leaves));
  PetscCall(PetscObjectReference((PetscObject)halo->slots_to_leaves));
  PetscCall(PetscSFSetUp(halo->slots_to_leaves));
  PetscCall(PetscSFGetGraph(halo->slots_to_leaves, &halo->slots, NULL, NULL, NULL));
  PetscCall(MapSlots(halo, sf, roots));
  SkuaCallDevice(sf, skua_malloc_mapped((size_t)halo->slots * sizeof(PetscScalar), &halo->slot_values));
  SkuaCallDevice(sf, skua_malloc_mapped((size_t)halo->leaves * sizeof(PetscScalar), &halo->leaf_values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloCreate(PetscSF sf, SkuaHalo *halo)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(halo));
  const PetscErrorCode error = SetUpHalo(*halo, sf);
  if (error) PetscCall(SkuaHaloDestroy(halo));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloDestroy(SkuaHalo *halo)
{
  PetscFunctionBegin;
  if (!*halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFDestroy(&(*halo)->slots_to_leaves));
  PetscCall(SkuaFree((*halo)->root_of_slot));
  PetscCall(SkuaFree((*halo)->shared_root));
  PetscCall(SkuaFree((*halo)->first_slot));
  SkuaCallDevice(NULL, skua_free_mapped((*halo)->slot_values));
  SkuaCallDevice(NULL, skua_free_mapped((*halo)->leaf_values));
  PetscCall(PetscFree(*halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { FORWARD, REVERSE } Direction;

/* What travels. Indices use the scalars' buffers. */
typedef struct {
  MPI_Datatype type;
  size_t       bytes;
} Unit;

#define SCALARS ((Unit){MPIU_SCALAR, sizeof(PetscScalar)})
#define INDICES ((Unit){MPIU_INT, sizeof(PetscInt)})
_Static_assert(sizeof(PetscInt) <= sizeof(PetscScalar), "an index must fit into a scalar's place");

static skua_moves SlotsToRoots(SkuaHalo halo)
{
  return (skua_moves){halo->shared_roots, halo->shared_root, halo->first_slot, NULL};
}

/* Waiting for the mark also ends the device's reading of what the last exchange received. */
static PetscErrorCode Send(SkuaHalo halo, Direction direction, Unit unit)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_wait_for_mark());
  if (direction == FORWARD)
    PetscCall(PetscSFBcastBegin(halo->slots_to_leaves, unit.type, halo->slot_values, halo->leaf_values, MPI_REPLACE));
  else PetscCall(PetscSFReduceBegin(halo->slots_to_leaves, unit.type, halo->leaf_values, halo->slot_values, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A GPU's messages leave in End, so that the caller can queue its own kernel before the host waits. */
static PetscErrorCode Packed(SkuaHalo halo, Direction direction, Unit unit, PetscInt entries)
{
  PetscFunctionBegin;
  SkuaCountTraffic(&skua_counters.to_host, (size_t)entries * unit.bytes);
  SkuaCallDevice(NULL, skua_mark());
  if (!skua_backend_is_gpu()) PetscCall(Send(halo, direction, unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Receive(SkuaHalo halo, Direction direction, Unit unit, PetscInt entries)
{
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.halo, 0, 0, 0, 0));
  if (skua_backend_is_gpu()) PetscCall(Send(halo, direction, unit));
  if (direction == FORWARD) PetscCall(PetscSFBcastEnd(halo->slots_to_leaves, unit.type, halo->slot_values, halo->leaf_values, MPI_REPLACE));
  else PetscCall(PetscSFReduceEnd(halo->slots_to_leaves, unit.type, halo->leaf_values, halo->slot_values, MPI_REPLACE));
  SkuaCountTraffic(&skua_counters.to_device, (size_t)entries * unit.bytes);
  PetscCall(PetscLogEventEnd(skua_events.halo, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloForwardBegin(SkuaHalo halo, const PetscScalar *roots)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_gather(halo->slots, halo->root_of_slot, roots, halo->slot_values));
  PetscCall(Packed(halo, FORWARD, SCALARS, halo->slots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloForwardEnd(SkuaHalo halo, PetscScalar *leaves)
{
  PetscFunctionBegin;
  PetscCall(Receive(halo, FORWARD, SCALARS, halo->leaves));
  SkuaCallDevice(NULL, skua_start_copy(leaves, halo->leaf_values, (size_t)halo->leaves * sizeof(PetscScalar)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloReverseBegin(SkuaHalo halo, const PetscScalar *leaves)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_start_copy(halo->leaf_values, leaves, (size_t)halo->leaves * sizeof(PetscScalar)));
  PetscCall(Packed(halo, REVERSE, SCALARS, halo->leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloReverseEnd(SkuaHalo halo, PetscScalar *roots)
{
  const skua_moves moves = SlotsToRoots(halo);

  PetscFunctionBegin;
  PetscCall(Receive(halo, REVERSE, SCALARS, halo->slots));
  SkuaCallDevice(NULL, skua_move(&moves, true, halo->slot_values, roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloForwardIndices(SkuaHalo halo, const PetscInt *roots, PetscInt *leaves)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_gather_indices(halo->slots, halo->root_of_slot, roots, halo->slot_values));
  PetscCall(Packed(halo, FORWARD, INDICES, halo->slots));
  PetscCall(Receive(halo, FORWARD, INDICES, halo->leaves));
  SkuaCallDevice(NULL, skua_start_copy(leaves, halo->leaf_values, (size_t)halo->leaves * sizeof(PetscInt)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloReverseIndices(SkuaHalo halo, const PetscInt *leaves, PetscInt *roots)
{
  const skua_moves moves = SlotsToRoots(halo);

  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_start_copy(halo->leaf_values, leaves, (size_t)halo->leaves * sizeof(PetscInt)));
  PetscCall(Packed(halo, REVERSE, INDICES, halo->leaves));
  PetscCall(Receive(halo, REVERSE, INDICES, halo->slots));
  SkuaCallDevice(NULL, skua_move_indices(&moves, true, halo->slot_values, roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}
