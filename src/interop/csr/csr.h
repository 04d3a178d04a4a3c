/* A sparse matrix in compressed rows, in memory that the device can reach. */
#pragma once

#include "interop/runtime/status.h"

typedef struct {
  skua_index   rows, columns, entries;
  skua_index  *start; /* rows + 1 offsets */
  skua_index  *column;
  skua_scalar *value;
} skua_csr;

/* Frees the arrays of a matrix that was made for the caller, and empties it. */
SKUA_C void skua_csr_destroy(skua_csr *csr);
