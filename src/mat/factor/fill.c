/* Levels of fill. The matrix's own entries have level 0. Eliminating (i, k) by row k gives (i, j) the level of (i, k) + that of (k, j) + 1,
   unless it has a lower one, and entries above the highest level are dropped. Until the end, all numbers are the ordering's. */
#include "mat/factor/fill.h"

/* The device lists each entry of a symmetric factor twice. */
static const PetscInt64 most_entries = PETSC_MAX_INT / 2;

typedef struct {
  PetscInt column, level;
} Entry;

typedef struct {
  PetscInt  rows;
  PetscInt *own_start, *own_column; /* the matrix, with its columns in any order */

  /* The rows of the factor so far. `upper` is where a row's entries after its diagonal begin. */
  PetscInt *start, *upper, room;
  Entry    *entry;

  /* The row in hand, as a list of rising columns. The first is next[rows], and `rows` ends it. */
  PetscInt *next, *level, length;
} Elimination;

static void LeaveElimination(Elimination *e)
{
  (void)PetscFree(e->own_start);
  (void)PetscFree(e->own_column);
  (void)PetscFree4(e->start, e->upper, e->next, e->level);
  (void)PetscFree(e->entry);
}

static PetscInt Stored(const PetscInt list[], PetscInt i)
{
  return list ? list[i] : i;
}

/* Without `column`, counts an entry of row i in place[i]. With it, writes the entry below place[i], which falls to the row's start. */
static void Put(PetscInt i, PetscInt j, PetscInt place[], PetscInt column[])
{
  if (column) column[--place[i]] = j;
  else place[i]++;
}

static void PutMatrix(const skua_ordering *ordering, const PetscInt number[], PetscInt place[], PetscInt column[])
{
  const skua_csr *A = &ordering->pattern;

  for (PetscInt i = 0; i < A->rows; i++) {
    const PetscInt row = Stored(ordering->row, i);

    for (PetscInt p = A->start[row + 1] - 1; p >= A->start[row]; p--) {
      const PetscInt j = number[A->column[p]];

      if (!ordering->upper_only || j >= i) Put(i, j, place, column);
      if (ordering->upper_only && j > i) Put(j, i, place, column);
    }
  }
}

/* ICC's pattern is that of ILU, for the upper triangle together with its mirror image. */
static PetscErrorCode Reorder(const skua_ordering *ordering, Elimination *e)
{
  SKUA_HOST_SCOPED PetscInt *number = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(e->rows, &number));
  for (PetscInt j = 0; j < e->rows; j++) number[Stored(ordering->column, j)] = j;
  PetscCall(PetscCalloc1(e->rows + 1, &e->own_start));
  PutMatrix(ordering, number, e->own_start, NULL);
  for (PetscInt i = 0; i < e->rows; i++) e->own_start[i + 1] += e->own_start[i];
  PetscCall(PetscMalloc1(e->own_start[e->rows], &e->own_column));
  PutMatrix(ordering, number, e->own_start, e->own_column);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeRow(PetscInt i, Elimination *e)
{
  PetscInt *const column = e->own_column + e->own_start[i];
  PetscInt        last   = e->rows;

  PetscFunctionBegin;
  e->length = e->own_start[i + 1] - e->own_start[i];
  PetscCall(PetscSortInt(e->length, column));
  for (PetscInt p = 0; p < e->length; last = column[p++]) {
    e->next[last]       = column[p];
    e->level[column[p]] = 0;
  }
  e->next[last] = e->rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Merges the upper part of row k into the row in hand, which has column k. */
static void Eliminate(PetscInt k, PetscInt levels, Elimination *e)
{
  PetscInt before = k;

  for (PetscInt q = e->upper[k]; q < e->start[k + 1]; q++) {
    const PetscInt j = e->entry[q].column, level = e->level[k] + e->entry[q].level + 1;

    if (level > levels) continue;
    while (e->next[before] < j) before = e->next[before];
    if (e->next[before] == j) e->level[j] = PetscMin(e->level[j], level);
    else {
      e->next[j]      = e->next[before];
      e->next[before] = j;
      e->level[j]     = level;
      e->length++;
    }
  }
}

static PetscErrorCode KeepRow(PetscInt i, Elimination *e)
{
  PetscInt end = e->start[i];

  PetscFunctionBegin;
  if (end + e->length > e->room) {
    e->room = 2 * (end + e->length);
    PetscCall(PetscRealloc((size_t)e->room * sizeof(*e->entry), &e->entry));
  }
  for (PetscInt j = e->next[e->rows]; j < e->rows; j = e->next[j]) {
    e->entry[end++] = (Entry){j, e->level[j]};
    if (j == i) e->upper[i] = end;
  }
  e->start[i + 1] = end;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListPattern(const skua_ordering *ordering, const Elimination *e, skua_csr *padded)
{
  PetscFunctionBegin;
  *padded = (skua_csr){.rows = e->rows, .columns = e->rows, .entries = e->start[e->rows]};
  PetscCall(PetscMalloc2(e->rows + 1, &padded->start, padded->entries, &padded->column));
  padded->start[0] = 0;
  for (PetscInt i = 0; i < e->rows; i++) padded->start[Stored(ordering->row, i) + 1] = e->start[i + 1] - e->start[i];
  for (PetscInt i = 0; i < e->rows; i++) padded->start[i + 1] += padded->start[i];
  for (PetscInt i = 0; i < e->rows; i++) {
    PetscInt *const column = padded->column + padded->start[Stored(ordering->row, i)];
    const PetscInt  length = e->start[i + 1] - e->start[i];

    for (PetscInt p = 0; p < length; p++) column[p] = Stored(ordering->column, e->entry[e->start[i] + p].column);
    if (ordering->column) PetscCall(PetscSortInt(length, column));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListAdded(const skua_ordering *ordering, const Elimination *e, skua_entries *added)
{
  const PetscInt count = (e->start[e->rows] - e->own_start[e->rows]) / (ordering->upper_only ? 2 : 1);

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(count, &added->row, count, &added->column));
  for (PetscInt i = 0; i < e->rows; i++) {
    for (PetscInt q = ordering->upper_only ? e->upper[i] : e->start[i]; q < e->start[i + 1]; q++) {
      if (!e->entry[q].level) continue;
      added->row[added->count]      = Stored(ordering->row, i);
      added->column[added->count++] = Stored(ordering->column, e->entry[q].column);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFillFind(const skua_ordering *ordering, PetscInt levels, SkuaFill *fill)
{
  const PetscInt                               n = ordering->pattern.rows;
  SKUA_SCOPED_BY(LeaveElimination) Elimination e = {.rows = n};

  PetscFunctionBegin;
  if (ordering->pattern.entries > most_entries) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Reorder(ordering, &e));
  PetscCall(PetscCalloc4(n + 1, &e.start, n, &e.upper, n + 1, &e.next, n, &e.level));
  e.room = e.own_start[n];
  PetscCall(PetscMalloc1(e.room, &e.entry));
  for (PetscInt i = 0; i < n; i++) {
    PetscCall(TakeRow(i, &e));
    for (PetscInt k = e.next[n]; k < i; k = e.next[k])
      if (e.level[k] < levels) Eliminate(k, levels, &e);
    if ((PetscInt64)e.start[i] + e.length > most_entries) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(KeepRow(i, &e));
  }
  PetscCall(ListPattern(ordering, &e, &fill->padded));
  PetscCall(ListAdded(ordering, &e, &fill->added));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFillDropPattern(SkuaFill *fill)
{
  PetscFunctionBegin;
  PetscCall(PetscFree2(fill->padded.start, fill->padded.column));
  fill->padded = (skua_csr){.rows = 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFillClear(SkuaFill *fill)
{
  PetscFunctionBegin;
  PetscCall(SkuaFillDropPattern(fill));
  PetscCall(PetscFree2(fill->added.row, fill->added.column));
  fill->added = (skua_entries){.count = 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
