#include "mat/assembly/host_pattern.h"
#include "mat/mirror/mirror.h"

#include <sys/mman.h>

static PetscErrorCode BlockHasPattern(Mat block, const PetscInt *global_column, const skua_csr *pattern, PetscBool *same)
{
  SkuaStamp stamp = {.state = 0};
  PetscInt *start, *column;

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(block, &stamp));
  *same = (PetscBool)(stamp.host.entries == pattern->entries);
  if (!*same) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc2(pattern->rows + 1, &start, pattern->entries, &column));
  PetscCall(SkuaCopyToHost(start, pattern->start, (size_t)(pattern->rows + 1) * sizeof(*start)));
  PetscCall(SkuaCopyToHost(column, pattern->column, (size_t)pattern->entries * sizeof(*column)));
  PetscCall(PetscArraycmp(start, stamp.host.start, pattern->rows + 1, same));
  for (PetscInt p = 0; p < pattern->entries && *same; p++)
    *same = (PetscBool)(column[p] == (global_column ? global_column[stamp.host.column[p]] : stamp.host.column[p]));
  PetscCall(PetscFree2(start, column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatHasPattern(Mat A, const skua_csr patterns[2], PetscBool *same)
{
  SkuaBlocks blocks = {.count = 0};

  PetscFunctionBegin;
  *same = A->assembled;
  if (*same) PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count && *same; b++)
    PetscCall(BlockHasPattern(blocks.block[b], b == SKUA_OWN ? NULL : blocks.ghost_columns, &patterns[b], same));
  PetscCall(SkuaOnAllRanks(A, same));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetRowLengths(const skua_csr *pattern, PetscInt **lengths)
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(pattern->rows + 1, lengths));
  PetscCall(SkuaCopyToHost(*lengths, pattern->start, (size_t)(pattern->rows + 1) * sizeof(**lengths)));
  for (PetscInt row = 0; row < pattern->rows; row++) (*lengths)[row] = (*lengths)[row + 1] - (*lengths)[row];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Faulting in fresh memory, page by page, would take longer than all the device's work. This is only advice. */
static void AskForHugePages(void *array, size_t bytes)
{
  const uintptr_t huge = (uintptr_t)2 << 20, begin = ((uintptr_t)array + huge - 1) / huge * huge,
                  end = ((uintptr_t)array + bytes) / huge * huge;

  if (begin < end) (void)madvise((void *)begin, end - begin, MADV_HUGEPAGE);
}

/* The columns land in PETSc's array directly. MatSeqAIJSetColumnIndices() then only marks the rows as full. */
static PetscErrorCode SetArrays(Mat block, const skua_csr *pattern, const PetscScalar *values)
{
  SkuaStamp stamp = {.state = 0};

  PetscFunctionBegin;
  if (!pattern->entries) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlockTakeStamp(block, &stamp));
  AskForHugePages(stamp.host.column, (size_t)pattern->entries * sizeof(PetscInt));
  AskForHugePages(stamp.host.value, (size_t)pattern->entries * sizeof(PetscScalar));
  PetscCall(SkuaCopyToHost(stamp.host.column, pattern->column, (size_t)pattern->entries * sizeof(PetscInt)));
  if (values) PetscCall(SkuaCopyToHost(stamp.host.value, values, (size_t)pattern->entries * sizeof(*values)));
  else PetscCall(PetscArrayzero(stamp.host.value, pattern->entries));
  PetscCall(MatSeqAIJSetColumnIndices(block, stamp.host.column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With no options, so that -mat_view does not show the matrix twice. */
static PetscErrorCode AssembleUnseen(Mat A)
{
  PetscOptions const options = A->hdr.options;

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&A->hdr.options));
  const PetscErrorCode error = SkuaMatAssembleLocally(A);
  PetscCall(PetscOptionsDestroy(&A->hdr.options));
  A->hdr.options = options;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatSetPattern(Mat A, const skua_csr patterns[2], const PetscScalar *const values[2])
{
  const int              count      = 1 + SkuaMatIsParallel(A);
  const PetscObjectState before     = A->nonzerostate;
  PetscInt              *lengths[2] = {NULL, NULL};
  Mat                    blocks[2]  = {A, NULL};
  SkuaBlocks             attached;

  PetscFunctionBegin;
  for (int b = 0; b < count; b++) PetscCall(GetRowLengths(&patterns[b], &lengths[b]));
  PetscCall(count == 1 ? MatSeqAIJSetPreallocation(A, 0, lengths[0]) : MatMPIAIJSetPreallocation(A, 0, lengths[0], 0, lengths[1]));
  if (count > 1) PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  for (int b = 0; b < count; b++) {
    PetscCall(PetscFree(lengths[b]));
    PetscCall(SetArrays(blocks[b], &patterns[b], values ? values[b] : NULL));
  }
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(AssembleUnseen(A));
  /* mpiaij adds up its blocks' states, and a new block counts from zero. A preconditioner must still see a new pattern. */
  if (count > 1 && A->nonzerostate <= before) {
    blocks[0]->nonzerostate += before + 1;
    PetscCall(AssembleUnseen(A));
  }

  /* The host is complete, whether or not the device has room. Assembly has renumbered the ghost block's columns, so that one goes the usual
   * way. */
  PetscCall(SkuaMatGetBlocks(A, &attached));
  PetscCall(SkuaBlockMirrorPattern(attached.block[SKUA_OWN], &patterns[SKUA_OWN]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
