/* The operations that can share a pass over memory. Those that give no number to the host are deferred: they start with the next
   reduction, or when anything else uses the device. */
#pragma once

#include "interop/layout/packed.h"
#include "interop/vector/elementwise.h"

/* If not allowed, each operation starts at once. */
SKUA_C void skua_allow_fusion(bool allow);

SKUA_C skua_status skua_elementwise(skua_index n, const skua_operation *operation);

/* y = z + alpha A x. z may be y, or NULL for zero. */
SKUA_C skua_status skua_layout_multiply(const skua_layout *A, skua_scalar alpha, const skua_scalar *x, const skua_scalar *z,
                                        skua_scalar *y);
SKUA_C skua_status skua_packed_multiply(const skua_packed *A, skua_scalar alpha, const skua_scalar *x, const skua_scalar *z,
                                        skua_scalar *y);

/* Y = alpha X + beta Y, where both were made from the same pattern. */
SKUA_C skua_status skua_layout_combine(skua_layout *Y, skua_scalar alpha, skua_scalar beta, const skua_layout *X);

/* result[k] = x . y[k] for k < count. The same input gives the same bits. */
SKUA_C skua_status skua_dots(skua_index n, const skua_scalar *x, skua_index count, const skua_scalar *const y[], skua_scalar result[]);

/* These neither overflow nor underflow. A NaN gives NaN. */
SKUA_C skua_status skua_norm_2(skua_index n, const skua_scalar *x, skua_real *result);
SKUA_C skua_status skua_layout_frobenius(const skua_layout *A, skua_real *norm);
