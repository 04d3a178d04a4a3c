/* Indexed moves between arrays that the device can reach. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* to[i] = from[index[i]] for i < n. */
SKUA_C skua_status skua_gather(skua_index n, const skua_index *index, const skua_scalar *from, skua_scalar *to);

/* The targets are distinct. target[i] takes from[source[k]] for each k in [start[i], start[i + 1]).
   If `start` is NULL, the only k is i. If `source` is NULL, source[k] is k. */
typedef struct {
  skua_index  targets;
  skua_index *target, *start, *source;
} skua_moves;

/* Adds those to the target in order, or else sets it to the last. */
SKUA_C skua_status skua_move(const skua_moves *moves, bool add, const skua_scalar *from, skua_scalar *to);
SKUA_C skua_status skua_move_indices(const skua_moves *moves, bool add, const skua_index *from, skua_index *to);

/* to[index[i]] = factor from[index[i]] for i < n. */
SKUA_C skua_status skua_scale_at(skua_index n, const skua_index *index, skua_scalar factor, const skua_scalar *from, skua_scalar *to);
