/* Each rank sends its two blocks straight to the driver's device, which joins them. No host has a second copy, so a change is seen as the
   mirror sees it, from the states and a hash. Any change sends all again: the pattern is only a third of the bytes. */
#include "interop/csr/columns.h"
#include "interop/layout/fingerprint.h"
#include "mat/twin/twin.h"

#define TWIN "Skua_MatTwin"

typedef struct {
  SkuaGroup group;
  SkuaDist  side[2]; /* the matrix, and its transpose once that is needed */
  PetscBool has_transpose;

  /* Of the rank's rows, as they were sent. */
  PetscObjectState state;
  PetscObjectId    id[2];
  SkuaStamp        stamp[2];
  uint64_t         hash[2];
} Twin;

static PetscErrorCode ClearTwin(void *data)
{
  Twin *const twin = data;

  PetscFunctionBegin;
  twin->group         = NULL;
  twin->has_transpose = PETSC_FALSE;
  for (int side = 0; side < 2; side++) PetscCall(SkuaDistDestroy(&twin->side[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Allocate(PetscInt rows, PetscInt64 entries, skua_csr *csr)
{
  PetscFunctionBegin;
  PetscCall(SkuaGroupCheckEntries(entries));
  *csr = (skua_csr){.rows = rows, .entries = (PetscInt)entries};
  PetscCall(SkuaMalloc(NULL, rows + 1, &csr->start));
  PetscCall(SkuaMalloc(NULL, entries, &csr->column));
  PetscCall(SkuaMalloc(NULL, entries, &csr->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Stacks one block of each rank, with `first_column` added to its columns. */
static PetscErrorCode Stack(SkuaGroup group, PetscLayout rows, skua_csr own, PetscInt first_column, skua_csr *stacked)
{
  const PetscInt64 entries = own.entries;
  const PetscBool  is_last = (PetscBool)(group->rank == group->member_ranks[group->member_count - 1]);
  PetscInt64       through, total;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Scan(&entries, &through, 1, MPIU_INT64, MPI_SUM, group->members));
  PetscCallMPI(MPI_Allreduce(&entries, &total, 1, MPIU_INT64, MPI_SUM, group->members));
  SkuaDriveAndAgree(group, Allocate(SkuaGroupLength(group, rows), total, stacked));
  PetscCall(SkuaGroupUploadIndices(group, own.start, own.rows + (is_last ? 1 : 0), (PetscInt)(through - entries), stacked->start));
  PetscCall(SkuaGroupUploadIndices(group, own.column, own.entries, first_column, stacked->column));
  PetscCall(SkuaGroupUpload(group, own.value, (size_t)own.entries * sizeof(*own.value), stacked->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StackGhosts(SkuaGroup group, Mat A, const SkuaBlocks *blocks, skua_csr own, skua_csr *stacked)
{
  SKUA_HOST_SCOPED PetscInt *ghosts = NULL, *columns = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(blocks->ghost_count, &ghosts));
  PetscCall(PetscArraycpy(ghosts, blocks->ghost_columns, blocks->ghost_count));
  PetscCall(SkuaGroupNumberForTwin(group, A->cmap, blocks->ghost_count, ghosts));
  PetscCall(PetscMalloc1(own.entries, &columns));
  for (PetscInt p = 0; p < own.entries; p++) columns[p] = ghosts[own.column[p]];
  own.column = columns;
  PetscCall(Stack(group, A->rmap, own, 0, stacked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The join adds the first block's width to the second's columns. These are global already, so that width is left at zero. */
static PetscErrorCode Join(Mat A, skua_csr *own, skua_csr *ghosts, skua_csr *rows)
{
  PetscFunctionBegin;
  ghosts->columns = A->cmap->N;
  SkuaCallDevice(A, skua_csr_join((skua_csr[]){*own, *ghosts}, rows));
  skua_csr_destroy(own);
  skua_csr_destroy(ghosts);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void LeaveMap(PetscLayout *map)
{
  (void)PetscLayoutDestroy(map);
}

static PetscErrorCode Distribute(SkuaGroup group, Mat A, skua_csr *rows, SkuaDist *twin)
{
  SKUA_SCOPED_BY(LeaveMap) PetscLayout rmap = NULL, cmap = NULL;

  PetscFunctionBegin;
  PetscCall(PetscLayoutCreateFromSizes(group->drivers, SkuaGroupLength(group, A->rmap), A->rmap->N, 1, &rmap));
  PetscCall(PetscLayoutCreateFromSizes(group->drivers, SkuaGroupLength(group, A->cmap), A->cmap->N, 1, &cmap));
  PetscCall(SkuaDistCreate(rmap, cmap, rows, twin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Pack(SkuaDist A)
{
  PetscFunctionBegin;
  PetscCall(SkuaDistPack(A, &A->rows, (skua_packing){skua_settings.encoding, 0, false}));
  SkuaDistDropRows(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The steps that may fill the device are agreed on one by one, so that no driver waits for another that has failed. */
static PetscErrorCode Send(SkuaGroup group, Mat A, const SkuaBlocks *blocks, Twin *twin)
{
  PetscInt first_column, columns;
  SKUA_CSR(own);
  SKUA_CSR(ghosts);
  SKUA_CSR(rows);

  PetscFunctionBegin;
  SkuaGroupRange(group, A->cmap, &first_column, &columns);
  PetscCall(Stack(group, A->rmap, twin->stamp[SKUA_OWN].host, first_column + SkuaGroupOffset(group, A->cmap), &own));
  PetscCall(StackGhosts(group, A, blocks, twin->stamp[SKUA_GHOST].host, &ghosts));
  SkuaDriveAndAgree(group, Join(A, &own, &ghosts, &rows));
  SkuaDriveAndAgree(group, Distribute(group, A, &rows, &twin->side[0]));
  SkuaDriveAndAgree(group, Pack(twin->side[0]));
  twin->group = group;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Notes what the rank's rows are like now, and tells whether that is what they were like. */
static PetscErrorCode Compare(Mat A, const SkuaBlocks *blocks, Twin *twin, int *same)
{
  PetscFunctionBegin;
  for (int b = 0; b < 2; b++) {
    SkuaStamp now = {.state = 0};

    PetscCall(SkuaBlockTakeStamp(blocks->block[b], &now));
    const uint64_t hash = skua_settings.trust_state ? 0 : skua_host_fingerprint(now.host.entries, now.host.value, 1);
    if (twin->id[b] != blocks->block[b]->hdr.id || !SkuaStampsHaveSamePattern(&twin->stamp[b], &now) || hash != twin->hash[b]) *same = 0;
    if (skua_settings.trust_state && (twin->state != A->hdr.state || twin->stamp[b].state != now.state)) *same = 0;
    twin->id[b]    = blocks->block[b]->hdr.id;
    twin->stamp[b] = now;
    twin->hash[b]  = hash;
  }
  twin->state = A->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SendAnew(SkuaGroup group, Mat A, const SkuaBlocks *blocks, Twin *twin)
{
  PetscFunctionBegin;
  PetscCall(ClearTwin(twin));
  SkuaDriveAndAgree(group, SkuaDeviceStart());
  PetscCall(PetscLogEventBegin(skua_events.hand_over, A, 0, 0, 0));
  SkuaDriveAndAgree(group, SkuaCheckStatus(NULL, skua_begin_burst()));
  const PetscErrorCode error = Send(group, A, blocks, twin);
  if (group->drives) skua_end_burst();
  PetscCall(PetscLogEventEnd(skua_events.hand_over, A, 0, 0, 0));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatHandOver(SkuaGroup group, Mat A, SkuaDist *result)
{
  SkuaBlocks blocks;
  Twin      *twin;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)A, TWIN, sizeof(*twin), ClearTwin, &twin));
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  int same = twin->group == group;
  PetscCall(Compare(A, &blocks, twin, &same));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_LAND, group->comm));
  if (!same) PetscCall(SendAnew(group, A, &blocks, twin));
  if (result) *result = twin->side[0];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Transpose(Twin *twin)
{
  PetscFunctionBegin;
  PetscCall(SkuaDistDestroy(&twin->side[1]));
  PetscErrorCode error = SkuaDistUnpack(twin->side[0]);
  if (!error) error = SkuaDistTranspose(twin->side[0], &twin->side[1]);
  SkuaDistDropRows(twin->side[0]);
  PetscCall(error);
  PetscCall(Pack(twin->side[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatMultiplyTwin(Mat A, PetscBool transposed, PetscScalar alpha, Vec x, Vec z, Vec y)
{
  PetscScalar *xd, *zd = NULL, *yd;
  Twin        *twin;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)A, TWIN, (void **)&twin));
  const SkuaGroup group = twin->group;
  if (transposed && !twin->has_transpose) {
    SkuaDriveAndAgree(group, Transpose(twin));
    twin->has_transpose = PETSC_TRUE;
  }
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &xd));
  if (z) PetscCall(SkuaVecOpenIn(group, z, SKUA_READ, &zd));
  PetscCall(SkuaVecOpenIn(group, y, SKUA_WRITE, &yd));
  SkuaDrive(group, SkuaDistMultiply(twin->side[transposed], alpha, xd, zd, yd));
  PetscCall(SkuaVecCloseIn(group, y, SKUA_WRITE, &yd));
  if (z) PetscCall(SkuaVecCloseIn(group, z, SKUA_READ, &zd));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &xd));
  if (!group->drives) skua_counters.device_multiplies++;
  PetscFunctionReturn(PETSC_SUCCESS);
}
