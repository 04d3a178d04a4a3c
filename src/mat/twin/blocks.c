/* Each rank writes its blocks into the arrays of its driver's matrix. */
#include "mat/twin/twin.h"

struct SkuaPiece {
  PetscObjectId id;
  SkuaStamp     stamp;
  skua_csr      padded;
};

static skua_csr PatternOf(const struct SkuaPiece *piece)
{
  return piece->padded.rows ? piece->padded : piece->stamp.host;
}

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
static PetscErrorCode Measure(SkuaGroup group, const SkuaTwinBlock blocks[], SkuaBlocksTwin *twin, PetscInt64 before[SIZES],
                              PetscInt64 total[SIZES])
{
  PetscInt64 own[SIZES] = {0};

  PetscFunctionBegin;
  for (PetscInt k = 0; k < twin->count; k++) {
    struct SkuaPiece *const piece  = &twin->piece[k];
    PetscInt                inodes = 0, *sizes = NULL, limit;

    piece->id     = blocks[k].matrix->hdr.id;
    piece->padded = blocks[k].padded;
    PetscCall(SkuaBlockTakeStamp(blocks[k].matrix, &piece->stamp));
    PetscCall(MatInodeGetInodeSizes(blocks[k].matrix, &inodes, &sizes, &limit));
    own[ROWS] += piece->stamp.host.rows;
    own[ENTRIES] += PatternOf(piece).entries;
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
    const skua_csr own = PatternOf(&twin->piece[k]);

    for (PetscInt i = 1; i <= own.rows; i++) all.start[row + i] = entry + own.start[i];
    for (PetscInt p = 0; p < own.entries; p++) all.column[entry + p] = row + own.column[p];
    row += own.rows;
    entry += own.entries;
  }
}

static void WritePadded(skua_csr own, skua_csr padded, PetscScalar to[])
{
  for (PetscInt i = 0; i < own.rows; i++) {
    for (PetscInt p = own.start[i], q = padded.start[i]; q < padded.start[i + 1]; q++) {
      while (p < own.start[i + 1] && own.column[p] < padded.column[q]) p++;
      to[q] = p < own.start[i + 1] && own.column[p] == padded.column[q] ? own.value[p] : 0;
    }
  }
}

/* Until it has found a change, it only compares. A padded block counts as changed. */
static void WriteValues(const SkuaBlocksTwin *twin, int *changed)
{
  PetscScalar *to = (PetscScalar *)twin->memory.base + twin->first_entry;

  for (PetscInt k = 0; k < twin->count; k++) {
    const skua_csr own = twin->piece[k].stamp.host, padded = twin->piece[k].padded;
    const size_t   bytes = (size_t)own.entries * sizeof(*to);

    if (bytes && !*changed) *changed = padded.rows || memcmp(to, own.value, bytes) != 0;
    if (padded.rows) WritePadded(own, padded, to);
    else if (bytes && *changed) memcpy(to, own.value, bytes);
    to += PatternOf(&twin->piece[k]).entries;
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
  state->origin.ranks = group->member_count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Build(SkuaGroup group, PetscInt count, const SkuaTwinBlock blocks[], SkuaBlocksTwin *twin)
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

PetscErrorCode SkuaBlocksTwinFollow(SkuaGroup group, PetscInt count, const SkuaTwinBlock blocks[], PetscBool suspect, SkuaBlocksTwin *twin)
{
  int       same = twin->group == group && twin->count == count, changed = 0;
  SkuaStamp now = {.state = 0};

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.hand_over, 0, 0, 0, 0));
  for (PetscInt k = 0; same && k < count; k++) {
    PetscCall(SkuaBlockTakeStamp(blocks[k].matrix, &now));
    same                  = twin->piece[k].id == blocks[k].matrix->hdr.id && SkuaStampsHaveSamePattern(&twin->piece[k].stamp, &now);
    twin->piece[k].stamp  = now;
    twin->piece[k].padded = blocks[k].padded;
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
