/* A sparse matrix in compressed rows, in memory that the device can reach. */
#pragma once

#include "interop/runtime/status.h"

typedef struct {
  skua_index   rows, columns, entries;
  skua_index  *start; /* rows + 1 offsets */
  skua_index  *column;
  skua_scalar *value;
} skua_csr;
