/* Sparse grids, for the layers above. */
#pragma once

#include "compat.h"

PetscErrorCode SkuaGridRegister(void);
