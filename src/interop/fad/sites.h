/* The library's own kernels for residuals. The residual itself is compiled apart. */
#pragma once

#include "interop/csr/entries.h"

#include <skua/kernel.h>

/* Lists the place of each derivative of each site's outputs. `global` numbers the local unknowns, negative for a fixed one. */
SKUA_C skua_status skua_list_jacobian(SkuaShape shape, skua_index sites, const skua_index *nodes, const skua_index *global,
                                      skua_entries entries);

/* to[index[i]] = (from ? from[index[i]] : 0) + factor values[i] for i < n. */
SKUA_C skua_status skua_fix_values(skua_index n, const skua_index *index, const skua_scalar *from, skua_scalar factor,
                                   const skua_scalar *values, skua_scalar *to);

/* The lowest index of a NaN or an infinity, or -1. */
SKUA_C skua_status skua_find_not_finite(skua_index n, const skua_scalar *x, skua_index *index);

/* Launches a compiled residual's kernel on Skua's device and stream, after the deferred work. It sets launch->stream. `failure` gets NULL,
   or the kernel's own message. */
SKUA_C skua_status skua_run_residual(SkuaRun *run, SkuaLaunch *launch, const char **failure);
