/* Element-wise operations on device arrays. fusion/fusion.h starts those that have a formula. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* With x, y, z, w for in[0..3] and a, b, c for factor[0..2]: */
typedef enum {
  SKUA_SET,        /* a */
  SKUA_COPY,       /* x */
  SKUA_SHIFT,      /* x + a */
  SKUA_COMBINE_1,  /* a x */
  SKUA_COMBINE_2,  /* a x + b y */
  SKUA_COMBINE_3,  /* a x + b y + c z */
  SKUA_ADD_3,      /* a x + b y + c z + w */
  SKUA_MULTIPLY,   /* x y */
  SKUA_DIVIDE,     /* x / y; where y = 0, a if x = 0 and 0 if not */
  SKUA_MAX,        /* max(x, y), of the real parts */
  SKUA_MIN,        /* min(x, y), of the real parts */
  SKUA_MAX_ABS,    /* max(|x|, |y|) */
  SKUA_RECIPROCAL, /* 1 / x, and x where x = 0 */
  SKUA_ABS,        /* |x| */
  SKUA_SQRT_ABS,   /* sqrt |x| */
  SKUA_CONJUGATE,  /* the complex conjugate of x */
} skua_formula;

enum { SKUA_MOST_INPUTS = 4 };

/* Unused inputs are NULL. The output may be one of the inputs. */
typedef struct {
  skua_formula       formula;
  skua_scalar       *out;
  const skua_scalar *in[SKUA_MOST_INPUTS];
  skua_scalar        factor[3];
} skua_operation;

SKUA_C skua_status skua_swap(skua_index n, skua_scalar *x, skua_scalar *y);

/* x[i stride] = value for i < n. */
SKUA_C skua_status skua_fill_strided(skua_index n, skua_index stride, skua_scalar value, skua_scalar *x);
