/* Reductions of device arrays to host numbers. The same input gives the same bits. */
#pragma once

#include "interop/runtime/status.h"

/* result[k] = x . y[k] for k < count. */
SKUA_C skua_status skua_dots(skua_index n, const double *x, skua_index count, const double *const y[], double result[]);
SKUA_C skua_status skua_sum(skua_index n, const double *x, double *result);

/* A NaN gives NaN. The 2-norm neither overflows nor underflows. */
SKUA_C skua_status skua_norm_1(skua_index n, const double *x, double *result);
SKUA_C skua_status skua_norm_2(skua_index n, const double *x, double *result);
SKUA_C skua_status skua_norm_max(skua_index n, const double *x, double *result);

/* The largest |x / y|, with |x| where y = 0. */
SKUA_C skua_status skua_largest_quotient(skua_index n, const double *x, const double *y, double *result);

/* The lowest index of a zero, or -1. */
SKUA_C skua_status skua_find_zero(skua_index n, const double *x, skua_index *index);

typedef enum { SKUA_LARGEST, SKUA_SMALLEST, SKUA_LARGEST_MAGNITUDE } skua_extreme;

/* The extreme value (or magnitude) and its lowest index, for n > 0. As in a plain loop, a NaN counts only at index 0. */
SKUA_C skua_status skua_locate(skua_extreme extreme, skua_index n, const double *x, skua_index *index, double *result);
