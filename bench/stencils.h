/* Discretised equations on the unit cube, one node's rows at a time. The unknowns lie on a lattice of m^3 nodes, numbered along x first. */
#pragma once

#include "problems.h"

enum { MOST_SLOTS = 125 };

/* A block for each node up to `reach` steps away along every axis, in the order of their numbers. */
typedef struct {
  PetscInt    reach;
  char        used[MOST_SLOTS];
  PetscScalar block[MOST_SLOTS][3][3];
} Stencil;

/* The slot of the node at that offset. Its block is zero when it is first asked for. */
static inline PetscInt UseSlot(Stencil *stencil, const PetscInt offset[3])
{
  const PetscInt reach = stencil->reach, width = 2 * reach + 1;
  const PetscInt slot = ((offset[2] + reach) * width + offset[1] + reach) * width + offset[0] + reach;

  if (!stencil->used[slot]) memset(stencil->block[slot], 0, sizeof(stencil->block[slot]));
  stencil->used[slot] = 1;
  return slot;
}

/* Each adds the rows of the node `at` to an empty stencil. problems.h describes them. */
typedef void Equation(PetscInt m, const PetscInt at[3], Stencil *stencil);
Equation     SmoothDiffusion, JumpingDiffusion, AnisotropicDiffusion, Convection; /* volumes.c */
Equation     LinearElements, QuadraticElements, ElasticElements;                  /* elements.c */

/* Where the finite elements' mesh of m^3 vertices has the vertex `at`. */
void MovedVertex(PetscInt m, const PetscInt at[3], PetscReal x[3]);
