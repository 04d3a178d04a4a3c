/* The CSR pattern of a list of entries, and the way from their values to its. Entries in one place are added, in order. */
#pragma once

#include "interop/csr/entries.h"

typedef struct skua_pattern skua_pattern;

/* The entries that a pattern takes. Its rows count from first_row. */
typedef struct {
  skua_index first_row, rows;
  skua_index first_column, end_column; /* its columns count from first_column, */
  skua_index all_columns;              /* unless this is positive: it then takes those outside the range, as they are */
} skua_window;

/* The list comes in two parts, as a rank's own entries and those that it was sent do. */
SKUA_C skua_status skua_pattern_create(const skua_entries parts[2], skua_window window, skua_pattern **pattern);
SKUA_C void        skua_pattern_destroy(skua_pattern **pattern);

/* Its arrays stay the pattern's. */
SKUA_C skua_csr skua_pattern_csr(const skua_pattern *pattern, double *value);

/* Sets or adds to `value`, in CSR order. */
SKUA_C skua_status skua_pattern_gather(const skua_pattern *pattern, const double *first_part, const double *second_part, bool add,
                                       double *value);
