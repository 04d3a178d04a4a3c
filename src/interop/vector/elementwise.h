/* Element-wise operations on device arrays. They wait, so that several can share one pass over memory. */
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
  SKUA_MAX,        /* max(x, y) */
  SKUA_MIN,        /* min(x, y) */
  SKUA_MAX_ABS,    /* max(|x|, |y|) */
  SKUA_RECIPROCAL, /* 1 / x, and x where x = 0 */
  SKUA_ABS,        /* |x| */
  SKUA_SQRT_ABS,   /* sqrt |x| */
} skua_formula;

enum { SKUA_MOST_INPUTS = 4 };

/* Unused inputs are NULL. The output may be one of the inputs. */
typedef struct {
  skua_formula  formula;
  double       *out;
  const double *in[SKUA_MOST_INPUTS];
  double        factor[3];
} skua_operation;

SKUA_C skua_status skua_elementwise(skua_index n, const skua_operation *operation);

/* Starts the waiting operations. Every other call of this layer does so by itself. */
SKUA_C skua_status skua_flush(void);
SKUA_C void        skua_allow_fusion(bool allow);

SKUA_C skua_status skua_swap(skua_index n, double *x, double *y);

/* x[i stride] = value for i < n. */
SKUA_C skua_status skua_fill_strided(skua_index n, skua_index stride, double value, double *x);
