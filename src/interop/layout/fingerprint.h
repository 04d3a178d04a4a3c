/* A hash of values and their order, which tells whether the two sides hold the same without a transfer. */
#pragma once

#include "interop/layout/layout.h"

SKUA_C skua_status skua_layout_fingerprint(const skua_layout *A, uint64_t *fingerprint);
SKUA_C uint64_t    skua_host_fingerprint(skua_index n, const skua_scalar *values, int threads);
