/* A ghosted vector's local form is a second vector on the same host array. It stays a standard one. While the ghosted vector is adopted,
   asking the local form for its array first brings that vector's entries to the host. */
#pragma once

#include "vec/impl.h"

/* Both do nothing for a vector without ghosts. */
PetscErrorCode SkuaVecWrapLocalForm(Vec_Skua *state);
PetscErrorCode SkuaVecUnwrapLocalForm(Vec_Skua *state);
