/* Reading and changing a layout's values. Rows and columns are the layout's own, and arrays of values are in CSR order. */
#pragma once

#include "interop/layout/layout.h"

#include <stdbool.h>

SKUA_C skua_status skua_layout_get_values(const skua_layout *A, skua_scalar *values);

/* The row of each entry, and its column plus `shift`. */
SKUA_C skua_status skua_layout_get_places(const skua_layout *A, skua_index shift, skua_index *row, skua_index *column);

/* v becomes scale v + shift. A scale of zero drops a NaN too. */
typedef struct {
  skua_scalar scale, shift;
} skua_affine;

typedef struct {
  skua_affine        on_diagonal, off_diagonal;
  const skua_scalar *left, *right;            /* further factors for each row and column; may be NULL */
  skua_index         first_row, first_column; /* the global numbers of row 0 and column 0, which tell where the diagonal is */
  const skua_index  *global_column;           /* each column's global number, if they are not consecutive; else NULL */
} skua_edit;

SKUA_C skua_status skua_layout_edit(skua_layout *A, const skua_edit *edit);

/* Zeroes the listed rows, but for `diagonal` where a row has an entry in the column of its own number. */
SKUA_C skua_status skua_layout_zero_rows(skua_layout *A, skua_index count, const skua_index *rows, skua_scalar diagonal);

/* Finds where each row's entry in the column of its own number is: first in the layout, then in CSR, -1 if nowhere. So `where` has room
   for twice the rows. */
SKUA_C skua_status skua_layout_find_diagonal(const skua_layout *A, skua_index *where, skua_index *missing);

/* Changes those entries by `edit`, adds `addend` unless it is NULL, and gives the results. */
SKUA_C skua_status skua_layout_edit_diagonal(skua_layout *A, const skua_index *where, skua_affine edit, const skua_scalar *addend,
                                             skua_scalar *result);

/* For each entry of Y, finds X's in the same place, or -1, and counts those found. X's rows must be sorted.
   X's columns are global; Y's are first_column + column, or global_column[column]. */
SKUA_C skua_status skua_layout_match(const skua_layout *Y, skua_index first_column, const skua_index *global_column, const skua_csr *X,
                                     skua_index *match, skua_index *found);

/* Y = alpha X + beta Y, with those matches and X's values `x`. */
SKUA_C skua_status skua_layout_combine_matched(skua_layout *Y, skua_scalar alpha, skua_scalar beta, const skua_index *match,
                                               const skua_scalar *x);
