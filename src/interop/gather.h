/* Indexed moves between arrays that the device can reach. */
#pragma once

#include "interop/status.h"

/* to[i] = from[index[i]] for i < n. */
SKUA_C skua_status skua_gather(skua_index n, const skua_index *index, const double *from, double *to);

/* to[target[i]] += from[start[i]] + ... + from[start[i + 1] - 1], in that order, for n distinct targets. */
SKUA_C skua_status skua_add_runs(skua_index n, const skua_index *target, const skua_index *start, const double *from, double *to);
