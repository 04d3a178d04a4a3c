/* A PetscFE's quadrature and basis on the reference cell, as the kernels take them. Nothing here is collective. */
#pragma once

#include "fad/core/residual.h"

#include <petscdmplex.h>
#include <petscfe.h>

/* A quadrature rule inside the cell, or the same one on each of its faces, which are its *sides*. The arrays are on the host. */
typedef struct {
  PetscInt       dimension, sides, points;
  DMPolytopeType shape;
  PetscReal     *at, *weights; /* each side's points in turn, and the weights that all sides share */
  PetscReal     *normals;      /* of each face, or NULL: see SkuaLaunch */
} SkuaQuadrature;

/* Field number `field` of the DM. It fails unless that is a PetscFE on all cells, whose functions are mapped as scalars. */
PetscErrorCode SkuaPlexGetElement(DM dm, PetscInt field, PetscFE *fe);

/* Takes the rule of the DM's field that has the most points. */
PetscErrorCode SkuaQuadratureCreate(DM dm, PetscBool on_faces, SkuaQuadrature *rule);
void           SkuaQuadratureLeave(SkuaQuadrature *rule);

/* Tabulates the DM's fields, or its coordinates, at the rule's points. The functions are sorted by component, and `order` gets the place
   of each in a cell's closure. The caller frees it. */
PetscErrorCode SkuaTabulateFields(DM dm, const SkuaQuadrature *rule, skua_tabulation *basis, PetscInt **order);
PetscErrorCode SkuaTabulateCoordinates(DM dm, const SkuaQuadrature *rule, skua_tabulation *basis, PetscInt **order);
