#include "mat/assembly/entries.h"

static PetscErrorCode CountEntries(const SkuaBlocks *blocks, skua_csr host[2], PetscInt *total)
{
  PetscInt64 sum   = 0;
  SkuaStamp  stamp = {.state = 0};

  PetscFunctionBegin;
  for (int b = 0; b < blocks->count; b++) {
    PetscCall(SkuaBlockTakeStamp(blocks->block[b], &stamp));
    host[b] = stamp.host;
    sum += host[b].entries;
  }
  PetscCall(PetscIntCast(sum, total));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListBlock(Mat block, skua_csr csr, PetscInt shift, PetscInt *row, PetscInt *column)
{
  SKUA_SCOPED PetscInt *start = NULL;
  skua_layout          *layout;

  PetscFunctionBegin;
  if (SkuaMatIsAttached(block)) {
    PetscCall(SkuaBlockGetPattern(block, &layout));
    SkuaCallDevice(block, skua_layout_get_places(layout, shift, row, column));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaMallocCopy(block, csr.rows + 1, csr.start, &start));
  PetscCall(SkuaCopyToDevice(column, csr.column, (size_t)csr.entries * sizeof(*column)));
  csr.start = start;
  SkuaCallDevice(block, skua_expand_rows(&csr, row));
  SkuaCallDevice(block, skua_renumber(csr.entries, (skua_numbering){csr.columns, shift, NULL}, column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGlobalizeColumns(Mat A, PetscInt n, PetscInt *columns)
{
  SKUA_SCOPED PetscInt *ghost_columns = NULL;
  SkuaBlocks            blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(SkuaMallocCopy(A, blocks.ghost_count, blocks.ghost_columns, &ghost_columns));
  SkuaCallDevice(A, skua_renumber(n, (skua_numbering){A->cmap->n, A->cmap->rstart, ghost_columns}, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatListEntries(Mat A, SkuaNumbering numbering, skua_entries *entries)
{
  SkuaBlocks blocks;
  skua_csr   host[2];
  PetscInt   total = 0;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(CountEntries(&blocks, host, &total));
  SkuaCallDevice(A, skua_entries_create(total, entries));
  for (PetscInt b = 0, at = 0; b < blocks.count && at < total; at += host[b++].entries)
    PetscCall(ListBlock(blocks.block[b], host[b], b == SKUA_OWN ? 0 : A->cmap->n, entries->row + at, entries->column + at));
  if (numbering == SKUA_LOCAL) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(A, skua_renumber(total, (skua_numbering){A->rmap->n, A->rmap->rstart, NULL}, entries->row));
  PetscCall(SkuaMatGlobalizeColumns(A, total, entries->column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatListValues(Mat A, PetscInt *count, PetscScalar **values)
{
  SkuaBlocks   blocks;
  skua_csr     host[2];
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(CountEntries(&blocks, host, count));
  PetscCall(SkuaMalloc(A, *count, values));
  for (PetscInt b = 0, at = 0; b < blocks.count && at < *count; at += host[b++].entries) {
    if (SkuaMatIsAttached(blocks.block[b])) {
      PetscCall(SkuaBlockGetLayout(blocks.block[b], &layout));
      SkuaCallDevice(A, skua_layout_get_values(layout, *values + at));
    } else PetscCall(SkuaCopyToDevice(*values + at, host[b].value, (size_t)host[b].entries * sizeof(**values)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCreateRowPattern(Mat A, skua_pattern **pattern)
{
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(SkuaMatListEntries(A, SKUA_GLOBAL, &entries));
  SkuaCallDevice(
      A, skua_pattern_create((skua_entries[2]){entries}, (skua_window){A->rmap->rstart, A->rmap->n, .end_column = A->cmap->N}, pattern));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGatherValues(Mat A, const skua_pattern *pattern, skua_csr *csr)
{
  SKUA_SCOPED PetscScalar *listed = NULL;
  PetscInt                 count  = 0;

  PetscFunctionBegin;
  *csr = skua_pattern_csr(pattern, NULL);
  PetscCall(SkuaMatListValues(A, &count, &listed));
  PetscCheck(count == csr->entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "An operand has %" PetscInt_FMT " entries on this rank, and had %" PetscInt_FMT
             " in the symbolic phase. Use MAT_INITIAL_MATRIX",
             count, csr->entries);
  PetscCall(SkuaMalloc(A, count, &csr->value));
  SkuaCallDevice(A, skua_pattern_gather(pattern, listed, NULL, false, csr->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}
