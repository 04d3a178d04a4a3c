/* A hash of values and their order, which tells whether the two sides hold the same without a transfer. */
#pragma once

#include "interop/layout/layout.h"

#include <stdbool.h>

SKUA_C uint64_t skua_host_fingerprint(skua_index n, const skua_scalar *values, int threads);

/* Whether A has these values, which are in CSR order. The device and the host's threads hash at the same time. */
SKUA_C skua_status skua_layout_has_values(const skua_layout *A, const skua_scalar *on_host, int threads, bool *same);
