/* The CSR pattern of a list of entries, and the map from the list's values to the CSR values.
   Entries in one place are added, in the list's order. */
#pragma once

#include "interop/csr/entries.h"

typedef struct skua_pattern skua_pattern;

/* The entries that a pattern takes. Its rows count from first_row. */
typedef struct {
  skua_index first_row, rows;
  skua_index first_column, end_column;
  skua_index all_columns; /* 0 to take the columns in that range, counted from its start; else their total, to take the others unchanged */
} skua_window;

/* The list comes in two parts, as a rank's own entries and those that it was sent do. */
SKUA_C skua_status skua_pattern_create(const skua_entries parts[2], skua_window window, skua_pattern **pattern);
SKUA_C void        skua_pattern_destroy(skua_pattern **pattern);

/* The pattern owns the result's `start` and `column`. */
SKUA_C skua_csr skua_pattern_csr(const skua_pattern *pattern, skua_scalar *value);

/* Whether the list is one part that has just the pattern's entries, in CSR order. Its values then need no gathering. */
SKUA_C bool skua_pattern_is_in_order(const skua_pattern *pattern);

/* Sets or adds to `value`, in CSR order. */
SKUA_C skua_status skua_pattern_gather(const skua_pattern *pattern, const skua_scalar *first_part, const skua_scalar *second_part, bool add,
                                       skua_scalar *value);

/* Both at once, for a pattern that is not used again. The result is for skua_csr_destroy(). */
SKUA_C skua_status skua_csr_assemble(const skua_entries parts[2], const skua_scalar *const values[2], skua_window window, skua_csr *csr);
