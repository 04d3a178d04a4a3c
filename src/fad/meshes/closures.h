/* Which cells or faces of a DMPlex a term has on this rank, and what lies in their closures. Results are on the host, and the caller
   frees them. A face stands for its cell, and the side of it that it is. */
#pragma once

#include "fad/meshes/tabulation.h"

/* Lists the cells that this rank owns, or the faces of those that are on the mesh's boundary: all of them if `label` is NULL, and else
   those with `value`. `sides` is NULL for cells. Collective. */
PetscErrorCode SkuaPlexChooseSites(DM dm, const char label[], PetscInt value, DMPolytopeType shape, PetscInt *count, PetscInt **cells,
                                   PetscInt **sides);

/* Gives the global number of each entry of the DM's local vector. The k-th of those that have an essential value gets -1 - k. Collective.
 */
PetscErrorCode SkuaPlexNumberEntries(DM dm, PetscInt *length, PetscInt **numbers);

/* Lists those numbers for the `size` functions of each cell, in the `order` of a tabulation. Collective. */
PetscErrorCode SkuaPlexListUnknowns(DM dm, PetscInt count, const PetscInt cells[], PetscInt size, const PetscInt order[],
                                    PetscInt **unknowns);

/* The same for the coefficients of each cell's coordinates. */
PetscErrorCode SkuaPlexListCoordinates(DM dm, PetscInt count, const PetscInt cells[], PetscInt size, const PetscInt order[],
                                       PetscScalar **coordinates);
