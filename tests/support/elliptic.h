/* Problems for algebraic multigrid, as plain aij matrices. Their entries do not depend on the number of ranks. */
#pragma once

#include "support/matrices.h"

/* Five points on a square grid. Zeros, beyond the width, give the Laplacian with zero values around the grid. */
typedef struct {
  PetscInt  width;
  PetscReal contrast;  /* the coefficient in one of four squares of 5 by 5 points; elsewhere it is 1 */
  PetscInt  offset;    /* moves those squares along the diagonal */
  PetscReal wind;      /* upwind convection, across the grid */
  bool      neumann;   /* no flux through the boundary, so the constant is a null vector */
  PetscInt  strip;     /* cuts the grid into unconnected strips of this many lines */
  bool      idle_rank; /* leaves rank 0 of several without rows */
} Diffusion;

Mat NewDiffusion(Diffusion problem);

/* Gives A the values of another problem of its width. */
void SetDiffusion(Mat A, Diffusion problem);

/* What becomes of the rows of a beam's clamped end. */
typedef enum { ROWS_REMOVED, ROWS_ZEROED, ROWS_AND_COLUMNS_ZEROED, NOT_CLAMPED } Clamp;

/* Plane strain on square bilinear elements. The sizes count nodes, and the block size is 2 or 1. */
typedef struct {
  PetscInt length, height, block_size;
  Clamp    clamp;
} Beam;

Mat NewBeam(Beam beam);
Vec BeamCoordinates(Beam beam);
