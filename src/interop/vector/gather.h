/* Indexed moves between arrays that the device can reach. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* to[i] = from[index[i]] for i < n. */
SKUA_C skua_status skua_gather(skua_index n, const skua_index *index, const skua_scalar *from, skua_scalar *to);

/* Each distinct target[i] takes from[source[k]] for k from start[i] to start[i + 1] - 1. Without `start`, k is i; without `source`, it is
 * k. */
typedef struct {
  skua_index  targets;
  skua_index *target, *start, *source;
} skua_moves;

/* Adds those to the target in order, or else sets it to the last. */
SKUA_C skua_status skua_move(const skua_moves *moves, bool add, const skua_scalar *from, skua_scalar *to);

/* to[index[i]] = factor from[index[i]] for i < n. */
SKUA_C skua_status skua_scale_at(skua_index n, const skua_index *index, skua_scalar factor, const skua_scalar *from, skua_scalar *to);

/* Indices as reals and back, to travel where only reals do. Exact below 2^53. */
SKUA_C skua_status skua_indices_to_reals(skua_index n, const skua_index *from, skua_scalar *to);
SKUA_C skua_status skua_reals_to_indices(skua_index n, const skua_scalar *from, skua_index *to);
