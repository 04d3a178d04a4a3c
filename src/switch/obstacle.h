/* What keeps a solver off the device. reasons.c has the words for each kind. */
#pragma once

#include "compat.h"

typedef enum {
  SKUA_NO_OBSTACLE,
  SKUA_SWITCHED_OFF,
  SKUA_TOO_FEW_ROWS,
  SKUA_TOO_LITTLE_WORK,
  SKUA_HOST_METHOD,
  SKUA_HOST_VECTOR,
  SKUA_HOST_MATRIX,
  SKUA_INTERLEAVED_NEST,
  SKUA_HOST_PRECONDITIONER,
  SKUA_HOST_MULTIGRID,
  SKUA_DEVICE_FULL,
  SKUA_DIRECT_SOLVE,
  SKUA_FILL,
  SKUA_NARROW,
  SKUA_SHARED_BLOCK,
  SKUA_OWN_RESIDUAL,
  SKUA_ANOTHER_RANK,
  SKUA_NOT_WORTH_A_START,
  SKUA_PARTS_UNKNOWN,
  SKUA_TOO_FEW_ROWS_TO_SHARE,
  SKUA_OTHER_RANKS,
  SKUA_NO_DEVICE,
  SKUA_TOO_LARGE,
  SKUA_SHELL_ALONE,
  SKUA_SHELL_IN_GROUP,

  /* Of direct solves. With the first, the factor is on the device, and the method adds nothing that would need a visit there. */
  SKUA_ONLY_DIRECT,
  SKUA_NO_CUDSS,
  SKUA_OTHER_PACKAGE,
  SKUA_PACKAGE_FEATURE,
  SKUA_TOO_MANY_RANKS,
  SKUA_NOT_FINITE,
  SKUA_INACCURATE,
  SKUA_SINGULAR,
  SKUA_UNSYMMETRIC,
  SKUA_FACTORS_TOO_LARGE,
  SKUA_CUDSS_FAILED,

  /* These keep a solve only from being handed to drivers. */
  SKUA_NAMED_PART,
  SKUA_UNJOINED_BLOCKS,
  SKUA_UNEQUAL_BLOCKS,
  SKUA_OWN_FUNCTION,
} SkuaObstacleKind;

typedef struct {
  SkuaObstacleKind kind;
  PetscObject      object; /* that it lies in; not referenced */
} SkuaObstacle;
