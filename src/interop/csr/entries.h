/* Lists of matrix entries' places, in any order, and what can be done to them on the device.
   An entry with a negative row or column counts as dropped. */
#pragma once

#include "interop/csr/csr.h"

#include <stdbool.h>

typedef struct {
  skua_index  count;
  skua_index *row, *column;
} skua_entries;

SKUA_C skua_status skua_entries_create(int64_t count, skua_entries *entries);
SKUA_C void        skua_entries_destroy(skua_entries *entries);

/* The row of each entry of a CSR matrix. */
SKUA_C skua_status skua_expand_rows(const skua_csr *csr, skua_index *row);

/* Index i becomes first + i below `own`, and others[i - own] from there on. A negative one stays. */
typedef struct {
  skua_index        own, first;
  const skua_index *others;
} skua_numbering;

SKUA_C skua_status skua_renumber(skua_index n, skua_numbering numbering, skua_index *index);

/* The reverse, for `count` others that rise. Every index must be among them or the own ones. */
SKUA_C skua_status skua_localize(skua_index n, skua_numbering numbering, skua_index count, skua_index *index);

typedef enum {
  SKUA_KEEP_BAND,          /* lowest <= column - row <= highest */
  SKUA_KEEP_LARGE,         /* the diagonal, and all but |value| <= tolerance */
  SKUA_KEEP_OTHER_COLUMNS, /* all but `column` */
} skua_keep_kind;

typedef struct {
  skua_keep_kind kind;
  int64_t        lowest, highest;
  skua_real      tolerance;
  skua_index     column;
} skua_keep;

SKUA_C skua_status skua_entries_filter(skua_entries entries, const skua_scalar *values, skua_keep keep);

/* Makes entry i (first_row + i, column), or drops it if values[i] is zero. */
SKUA_C skua_status skua_entries_of_column(skua_entries entries, skua_index first_row, skua_index column, const skua_scalar *values);

/* The places of a dense matrix's values, which are stored by rows. Zeros are dropped. */
SKUA_C skua_status skua_entries_of_dense(skua_entries entries, skua_index columns, const skua_scalar *values);

/* The Kronecker product with an identity of size k. `to` and `repeated` have room for k times as many. */
SKUA_C skua_status skua_entries_repeat(skua_entries from, const skua_scalar *values, skua_index k, skua_entries to, skua_scalar *repeated);

/* The lowest entry with a row or column beyond the sizes, or -1. */
SKUA_C skua_status skua_entries_find_beyond(skua_entries entries, skua_index rows, skua_index columns, skua_index *found);

/* Copies the entries whose row is outside [first_row, end_row), and gives their numbers. The caller frees both. */
SKUA_C skua_status skua_entries_select_foreign(skua_entries entries, skua_index first_row, skua_index end_row, skua_entries *foreign,
                                               skua_index **numbers);
