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

/* Entries of x that are on their way from other ranks. */
typedef struct {
  const skua_scalar *x;
  bool (*arrive)(void *context); /* queues the work that fills x, and gives false if it fails. It may use the device */
  void *context;
} skua_ghosts;

/* y = z + alpha (A x + B ghosts.x). B may be NULL, and is otherwise packed as A is. `arrive` is called once, after A's kernel has started,
   and so from whichever later call needs the result. */
SKUA_C skua_status skua_layout_multiply_with_ghosts(const skua_layout *A, const skua_layout *B, skua_ghosts ghosts, skua_scalar alpha,
                                                    const skua_scalar *x, const skua_scalar *z, skua_scalar *y);
SKUA_C skua_status skua_packed_multiply_with_ghosts(const skua_packed *A, const skua_packed *B, skua_ghosts ghosts, skua_scalar alpha,
                                                    const skua_scalar *x, const skua_scalar *z, skua_scalar *y);

/* Y = alpha X + beta Y, where both were made from the same pattern. */
SKUA_C skua_status skua_layout_combine(skua_layout *Y, skua_scalar alpha, skua_scalar beta, const skua_layout *X);

/* result[k] = x . y[k] for k < count, with the conjugate of y[k] unless `bilinear`. The same input gives the same bits. */
SKUA_C skua_status skua_dots(skua_index n, bool bilinear, const skua_scalar *x, skua_index count, const skua_scalar *const y[],
                             skua_scalar result[]);

/* These neither overflow nor underflow. A NaN gives NaN. */
SKUA_C skua_status skua_norm_2(skua_index n, const skua_scalar *x, skua_real *result);
SKUA_C skua_status skua_layout_frobenius(const skua_layout *A, skua_real *norm);
