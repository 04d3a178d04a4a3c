/* Reductions of device arrays to host numbers. The same input gives the same bits.
   Dot products and the 2-norm are in fusion/fusion.h. */
#pragma once

#include "interop/runtime/status.h"

SKUA_C skua_status skua_sum(skua_index n, const skua_scalar *x, skua_scalar *result);

/* A NaN gives NaN. */
SKUA_C skua_status skua_norm_1(skua_index n, const skua_scalar *x, skua_real *result);
SKUA_C skua_status skua_norm_max(skua_index n, const skua_scalar *x, skua_real *result);

/* The largest |x / y|, with |x| where y = 0. */
SKUA_C skua_status skua_largest_quotient(skua_index n, const skua_scalar *x, const skua_scalar *y, skua_real *result);

/* The lowest index of a zero, or -1. */
SKUA_C skua_status skua_find_zero(skua_index n, const skua_scalar *x, skua_index *index);

typedef enum { SKUA_LARGEST, SKUA_SMALLEST, SKUA_LARGEST_MAGNITUDE } skua_extreme;

/* The extreme real part (or magnitude) and its lowest index, for n > 0. As in a plain loop, a NaN counts only at index 0. */
SKUA_C skua_status skua_locate(skua_extreme extreme, skua_index n, const skua_scalar *x, skua_index *index, skua_real *result);
