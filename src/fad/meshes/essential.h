/* A residual's link to its DMPlex, and the essential values that it gets from there. */
#pragma once

#include "fad/core/residual.h"
#include "fad/meshes/boundary_calls.h"

struct SkuaPlexData {
  struct SkuaPlexLink *link;
  DM                   auxiliary; /* a clone with the auxiliary fields, or NULL */

  /* The entries of the DM's local vector that have essential values, and what those were last computed for. */
  PetscInt          essential_count, *essential_entries;
  PetscBool         has_conditions, has_rates;
  PetscReal         time;
  PetscObjectState  boundary_state;
  SkuaBoundaryCalls calls[2]; /* for the values, and for their rates */
};

/* Gives r its `plex`. A solver's DM references its residual, so r does not reference the DM, or neither would be freed. Collective. */
PetscErrorCode SkuaResidualLinkPlex(SkuaResidual r, DM dm);

/* That DM, with no new reference. It fails if the DM has been destroyed. */
PetscErrorCode SkuaResidualGetPlex(SkuaResidual r, DM *dm);
