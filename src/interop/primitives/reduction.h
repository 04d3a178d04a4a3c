/* The memory that reductions work in. */
#pragma once

#include "interop/runtime/status.h"

/* Allocates it, once for the process, so that no reduction can fail for want of memory. It must come before the first. */
SKUA_C skua_status skua_reserve_reductions(void);

/* How much of it is on the device. */
SKUA_C size_t skua_reduction_bytes(void);
