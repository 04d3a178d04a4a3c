/* The library's own kernels for residuals. The residual itself is compiled apart. */
#pragma once

#include "interop/csr/entries.h"

#include <skua/kernel.h>

/* Which entries of a local vector each site touches: the `size` numbers of each of its `count` nodes. A negative node has none.
   If `nodes` is NULL, a site's only node has its own number. */
typedef struct {
  skua_index        sites;
  const skua_index *nodes;
  int               count, size;
} skua_table;

/* Lists those entries for each site in turn, with a negative number for each that does not exist. */
SKUA_C skua_status skua_list_table(skua_table table, skua_index *entries);

/* Lists the place of each derivative of each grid point's outputs. `global` numbers the local unknowns. */
SKUA_C skua_status skua_list_jacobian(SkuaShape shape, skua_index sites, const skua_index *nodes, const skua_index *global,
                                      skua_entries entries);

/* How much memory the temporary arrays of one batch of sites should take. */
SKUA_C size_t skua_batch_bytes(void);

/* Adds x[i stride] for i < n to *sum, which is on the host. */
SKUA_C skua_status skua_add_up(int64_t n, int stride, const skua_scalar *x, skua_scalar *sum);

/* to[index[i]] = (from ? from[index[i]] : 0) + factor values[i] for i < n. */
SKUA_C skua_status skua_fix_values(skua_index n, const skua_index *index, const skua_scalar *from, skua_scalar factor,
                                   const skua_scalar *values, skua_scalar *to);

/* The lowest index of a NaN or an infinity, or -1. */
SKUA_C skua_status skua_find_not_finite(skua_index n, const skua_scalar *x, skua_index *index);

/* Launches a compiled residual's kernel on Skua's device and stream, after the deferred work. It sets launch->stream. `failure` gets NULL,
   or the kernel's own message. */
SKUA_C skua_status skua_run_residual(SkuaRun *run, SkuaLaunch *launch, const char **failure);
