/* Tells whether a DMPlex's essential values have changed, without projecting them again. A projection visits every cell of the mesh, and
   takes a thousand times as long as a residual on a GPU. */
#pragma once

#include "device/device.h"

#include <petscdmplex.h>

/* Each call that a projection made to the conditions' functions. Starts zeroed. */
typedef struct {
  PetscBool                is_complete;
  PetscInt                 functions;
  size_t                   count, room;
  struct SkuaBoundaryCall *call; /* for PetscFree() */
} SkuaBoundaryCalls;

/* DMPlexInsertBoundaryValues() of the essential conditions, or the same for their `rates`. */
PetscErrorCode SkuaPlexInsertEssential(DM dm, PetscBool rates, PetscReal time, Vec local, SkuaBoundaryCalls *calls);

/* Whether the conditions' present functions give the same results at this time, on all ranks. Collective. */
PetscErrorCode SkuaBoundaryCallsStillHold(const SkuaBoundaryCalls *calls, DM dm, PetscBool rates, PetscReal time, PetscBool *hold);
