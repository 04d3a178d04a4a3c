/* Indexed moves on the device, made from lists on the host. */
#pragma once

#include "device/device.h"
#include "interop/vector/gather.h"

/* Entry k goes from source[k], or from k if that is NULL, to target[k]. Groups them by target, in their order. `moves` starts zeroed. */
PetscErrorCode SkuaMovesCreate(PetscInt count, const PetscInt source[], const PetscInt target[], skua_moves *moves);
PetscErrorCode SkuaMovesDestroy(skua_moves *moves);
