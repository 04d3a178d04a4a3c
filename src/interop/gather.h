/* Indexed moves between arrays that the device can reach. */
#pragma once

#include "interop/status.h"

/* to[i] = from[index[i]] for i < n. */
SKUA_C skua_status skua_gather(skua_index n, const skua_index *index, const double *from, double *to);

/* to[target[i]] += from[start[i]] + ... + from[start[i + 1] - 1], in that order, for n distinct targets. */
SKUA_C skua_status skua_add_runs(skua_index n, const skua_index *target, const skua_index *start, const double *from, double *to);

/* to[index[i]] = factor from[index[i]] for i < n. */
SKUA_C skua_status skua_scale_at(skua_index n, const skua_index *index, double factor, const double *from, double *to);

/* Indices as reals and back, to travel where only reals do. Exact below 2^53. */
SKUA_C skua_status skua_indices_to_reals(skua_index n, const skua_index *from, double *to);
SKUA_C skua_status skua_reals_to_indices(skua_index n, const double *from, skua_index *to);
