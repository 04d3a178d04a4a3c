/* What PETSc's interface functions do to a matrix's counters after its operation returns, as measured in this process. */
#pragma once

#include "mat/impl.h"

/* The functions that are so quick on the device that a hash of the values after them would show. */
typedef enum {
  SKUA_MAT_SCALE,
  SKUA_MAT_ZERO_ENTRIES,
  SKUA_MAT_DIAGONAL_SCALE,
  SKUA_MAT_SHIFT,
  SKUA_MAT_DIAGONAL_SET,
  SKUA_MAT_ZERO_ROWS,
  SKUA_MAT_COPY,
  SKUA_MAT_NUMERIC_AB,
  SKUA_MAT_NUMERIC_ATB,
  SKUA_MAT_NUMERIC_PTAP,
  SKUA_MAT_PREALLOCATE_COO,
  SKUA_MAT_SET_VALUES_COO,
  SKUA_MAT_CALLS
} SkuaMatCall;

/* The place that the present function returns to. */
#define SKUA_CALLER __builtin_return_address(0)

typedef struct {
  PetscBool        is_done;
  const void      *caller;    /* the operation's SKUA_CALLER; the rest holds only for calls from there */
  PetscBool        assembles; /* after the operation. The rises then count from the assembly's own operation */
  PetscObjectState state_rise, nonzero_state_rise;
} SkuaRehearsal;

/* Only the first time for each function does any work. Not collective. */
PetscErrorCode SkuaMatRehearse(SkuaMatCall call, SkuaRehearsal *rehearsal);
