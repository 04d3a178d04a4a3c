/* A sparse matrix as the multiply reads it. slices.hpp describes the format, and fusion/fusion.h has the multiply. */
#pragma once

#include "interop/csr/csr.h"

typedef struct skua_layout skua_layout;

/* How columns are stored. Where a matrix does not suit the one asked for, it gets the next. */
typedef enum {
  SKUA_ENCODE_BEST,     /* as patterns, if that saves memory */
  SKUA_ENCODE_PATTERNS, /* each row names its columns' distances from the diagonal in a dictionary */
  SKUA_ENCODE_BLOCKS,   /* one column for each dense block, stored in one of the next two ways */
  SKUA_ENCODE_OFFSETS,  /* 16 bits from the slice's least column */
  SKUA_ENCODE_COLUMNS,  /* in full */
} skua_encoding;

typedef struct {
  skua_index rows, columns, entries;
  skua_index as_patterns, as_offsets, as_columns; /* entries */
  skua_index long_row_segments;
  int        block;
  size_t     bytes;
} skua_layout_summary;

/* Keeps nothing of `csr`. Without csr->value, the values are left unset. */
SKUA_C skua_status         skua_layout_create(const skua_csr *csr, skua_encoding encoding, skua_layout **layout);
SKUA_C void                skua_layout_destroy(skua_layout **layout);
SKUA_C skua_layout_summary skua_layout_summarize(const skua_layout *layout);

/* `values` are in CSR order. */
SKUA_C skua_status skua_layout_set_values(skua_layout *layout, const skua_scalar *values);

/* The transpose remembers where in A each of its values lies. It stays valid while A's pattern does. */
SKUA_C skua_status skua_layout_create_transpose(const skua_layout *A, skua_encoding encoding, skua_layout **transpose);
SKUA_C skua_status skua_layout_refresh_transpose(const skua_layout *A, skua_layout *transpose);
