/* A block-diagonal matrix times a vector. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* y = B x or B^T x, for n entries. The blocks follow each other, each by columns. */
SKUA_C skua_status skua_multiply_blocks(skua_index n, skua_index size, bool transposed, const skua_scalar *blocks, const skua_scalar *x,
                                        skua_scalar *y);
