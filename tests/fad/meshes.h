/* Small DMPlexes of the unit box, with finite elements. */
#pragma once

#include "support/matrices.h"

#include <petscdmplex.h>
#include <petscds.h>

typedef struct {
  int  dimension, side; /* cubes along each axis */
  bool is_simplex;
  int  overlap;
} Box;

/* The inner vertices are moved at random. The label "walls" has 2 d + 1 where x[d] is 0, and 2 d + 2 where it is 1. The label "halves"
   has 1 for the cells of the first half of the cubes, and 2 for the others. `side` is PLAIN or SKUA. */
DM NewBox(Box box, int side);

/* Adds Lagrange fields, all with the quadrature for the degree `order`, and makes the DS. A list ends with 0 components. */
typedef struct {
  int components, degree;
} Field;

void SetFields(DM dm, Box box, const Field fields[], int order);

typedef PetscErrorCode Profile(PetscInt dimension, PetscReal time, const PetscReal x[], PetscInt components, PetscScalar u[],
                               void *context);

/* Gives the first field an essential condition on a wall, or on all if that is 0; for one component, or for all if that is negative. */
void Hold(DM dm, PetscInt wall, PetscInt component, Profile *values, Profile *rates, void *context);

/* A global vector of a clone with those fields, which it keeps alive. */
Vec NewAuxiliary(DM dm, Box box, const Field fields[], int order, Profile *profiles[]);

/* time + |x|^2, and 1, in every component. */
Profile Paraboloid, One;
