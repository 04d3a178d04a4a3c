/* VecScatterBegin() asks both vectors for their host arrays, with VecGetArrayAndMemType(), and shows its star forest only the pointers.
   That would fetch both from the device. So while the regime has `lazy_arrays`, those calls give the pointer and copy nothing. The star
   forest must then take each vector, and either scatter on the device or fetch the entries. */
#pragma once

#include "vec/vec.h"

/* Gives the vector whose array was last given lazily for this access, and forgets it. Gives NULL if there is none. */
Vec SkuaVecTakeLazyArray(SkuaAccess access);

/* Does the copy that was put off. v may be NULL. */
PetscErrorCode SkuaVecFetchLazyArray(Vec v, SkuaAccess access);
