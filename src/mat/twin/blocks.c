/* Each rank writes its blocks into the arrays of its driver's matrix. */
#include "mat/twin/twin.h"

struct SkuaPiece {
  PetscObjectId id;
  SkuaStamp     stamp;
};

enum { ROWS, ENTRIES, INODES, SIZES };

PetscErrorCode SkuaBlocksTwinClear(SkuaBlocksTwin *twin)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&twin->matrix));
  SkuaSharedDestroy(&twin->memory);
  PetscCall(PetscFree(twin->piece));
  *twin = (SkuaBlocksTwin){.pattern = twin->pattern + 1};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes the blocks' stamps, and sums their sizes over the group's earlier ranks and over all of them. */
static PetscErrorCode Measure(SkuaGroup group, const Mat blocks[], SkuaBlocksTwin *twin, PetscInt64 before[SIZES], PetscInt64 total[SIZES])
{
  PetscInt64 own[SIZES] = {0};

  PetscFunctionBegin;
  for (PetscInt k = 0; k < twin->count; k++) {
    struct SkuaPiece *const piece  = &twin->piece[k];
    PetscInt                inodes = 0, *sizes = NULL, limit;

    piece->id = blocks[k]->hdr.id;
    PetscCall(SkuaBlockTakeStamp(blocks[k], &piece->stamp));
    PetscCall(MatInodeGetInodeSizes(blocks[k], &inodes, &sizes, &limit));
    own[ROWS] += piece->stamp.host.rows;
    own[ENTRIES] += piece->stamp.host.entries;
    own[INODES] += sizes ? inodes : piece->stamp.host.rows;
  }
  PetscCallMPI(MPI_Scan(own, before, SIZES, MPIU_INT64, MPI_SUM, group->members));
  PetscCallMPI(MPI_Allreduce(own, total, SIZES, MPIU_INT64, MPI_SUM, group->members));
  for (int k = 0; k < SIZES; k++) before[k] -= own[k];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WritePattern(const SkuaBlocksTwin *twin, PetscInt row, skua_csr all)
{
  PetscInt entry = twin->first_entry;

  for (PetscInt k = 0; k < twin->count; k++) {
    const skua_csr own = twin->piece[k].stamp.host;

    for (PetscInt i = 1; i <= own.rows; i++) all.start[row + i] = entry + own.start[i];
    for (PetscInt p = 0; p < own.entries; p++) all.column[entry + p] = row + own.column[p];
    row += own.rows;
    entry += own.entries;
  }
}

/* Until it has found a change, it only compares. */
static void WriteValues(const SkuaBlocksTwin *twin, int *changed)
{
  PetscScalar *to = (PetscScalar *)twin->memory.base + twin->first_entry;

  for (PetscInt k = 0; k < twin->count; k++) {
    const skua_csr own   = twin->piece[k].stamp.host;
    const size_t   bytes = (size_t)own.entries * sizeof(*to);

    if (bytes && !*changed) *changed = memcmp(to, own.value, bytes) != 0;
    if (bytes && *changed) memcpy(to, own.value, bytes);
    to += own.entries;
  }
}

/* Without the program's options, or -mat_view would show the twin too. It has inodes only if some block does. */
static PetscErrorCode CreateMatrix(SkuaGroup group, skua_csr all, SkuaBlocksTwin *twin)
{
  PetscOptions own;
  Mat_Skua    *state;

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&own));
  if (twin->inodes == all.rows) PetscCall(PetscOptionsSetValue(own, "-mat_no_inode", "1"));
  PetscCall(PetscOptionsPush(own));
  const PetscErrorCode error =
      MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, all.rows, all.rows, all.start, all.column, all.value, &twin->matrix);
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&own));
  PetscCall(error);
  PetscCall(SkuaMatSetSkuaType(twin->matrix));
  PetscCall(SkuaMatGetState(twin->matrix, &state));
  state->joined_ranks = group->member_count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Build(SkuaGroup group, PetscInt count, const Mat blocks[], SkuaBlocksTwin *twin)
{
  PetscInt64 before[SIZES], total[SIZES];
  int        changed = 1;

  PetscFunctionBegin;
  PetscCall(SkuaBlocksTwinClear(twin));
  PetscCall(PetscCalloc1(count, &twin->piece));
  twin->count = count;
  PetscCall(Measure(group, blocks, twin, before, total));
  SkuaDriveAndAgree(group, SkuaGroupCheckEntries(total[ENTRIES]));
  skua_csr all = {.rows = (PetscInt)total[ROWS], .entries = (PetscInt)total[ENTRIES]};
  PetscCall(SkuaSharedCreate(
      group, (size_t)all.entries * (sizeof(PetscScalar) + sizeof(PetscInt)) + ((size_t)all.rows + 1) * sizeof(PetscInt), &twin->memory));
  PetscCall(SkuaGroupAgree(group));
  all.value         = twin->memory.base;
  all.column        = (PetscInt *)(all.value + all.entries);
  all.start         = all.column + all.entries;
  twin->first_entry = (PetscInt)before[ENTRIES];
  twin->inodes      = (PetscInt)total[INODES];
  WritePattern(twin, (PetscInt)before[ROWS], all);
  WriteValues(twin, &changed);
  PetscCallMPI(MPI_Barrier(group->members));
  SkuaDriveAndAgree(group, CreateMatrix(group, all, twin));
  twin->group = group;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NoteNewValues(Mat twin)
{
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetArray(twin, &values));
  PetscCall(MatSeqAIJRestoreArray(twin, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlocksTwinFollow(SkuaGroup group, PetscInt count, const Mat blocks[], PetscBool suspect, SkuaBlocksTwin *twin)
{
  int       same = twin->group == group && twin->count == count, changed = 0;
  SkuaStamp now = {.state = 0};

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.hand_over, 0, 0, 0, 0));
  for (PetscInt k = 0; same && k < count; k++) {
    PetscCall(SkuaBlockTakeStamp(blocks[k], &now));
    same                 = twin->piece[k].id == blocks[k]->hdr.id && SkuaStampsHaveSamePattern(&twin->piece[k].stamp, &now);
    twin->piece[k].stamp = now;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_LAND, group->comm));
  if (!same) PetscCall(Build(group, count, blocks, twin));
  else {
    if (suspect || !skua_settings.trust_state) WriteValues(twin, &changed);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_LOR, group->members));
    if (changed) SkuaDrive(group, NoteNewValues(twin->matrix));
  }
  PetscCall(PetscLogEventEnd(skua_events.hand_over, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
