/* Prefix sums of device arrays. `out` may be `in`; `total` is on the host, and may arrive before all of `out` is written. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* out[i] = offset + in[0] + ... + in[i], or up to in[i - 1] if not inclusive. The total leaves the offset out. */
SKUA_C skua_status skua_scan_scalars(skua_index n, bool inclusive, skua_scalar offset, const skua_scalar *in, skua_scalar *out,
                                     skua_scalar *total);
SKUA_C skua_status skua_scan_indices(skua_index n, bool inclusive, const skua_index *in, skua_index *out, skua_index *total);
