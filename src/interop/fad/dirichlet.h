/* Dirichlet values in the state that a residual's elements read. */
#pragma once

#include "interop/fad/sites.h"

/* Moves u[index[i]] to values[i] for i < n, and u_dot[index[i]] by `shift` times as much. u_dot may be NULL. */
SKUA_C skua_status skua_impose_values(skua_index n, const skua_index *index, const skua_scalar *values, skua_real shift, skua_scalar *u,
                                      skua_scalar *u_dot);
