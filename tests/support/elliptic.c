#include "support/elliptic.h"

/* For `width` rows a point. */
static Mat NewSquareMat(PetscInt points, PetscInt width, PetscInt block_size, bool idle_rank, PetscInt per_row)
{
  const PetscInt idle = idle_rank && Ranks() > 1, place = Rank() - idle, sharers = Ranks() - idle;
  const PetscInt own = place < 0 ? 0 : width * (points / sharers + (place < points % sharers));
  Mat            A;

  OK(MatCreate(PETSC_COMM_WORLD, &A));
  OK(MatSetSizes(A, own, own, PETSC_DETERMINE, PETSC_DETERMINE));
  OK(MatSetBlockSize(A, block_size));
  OK(MatSetType(A, MATAIJ));
  OK(MatSeqAIJSetPreallocation(A, per_row, NULL));
  OK(MatMPIAIJSetPreallocation(A, per_row, NULL, per_row, NULL));
  OK(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  return A;
}

static PetscReal Coefficient(Diffusion problem, PetscInt x, PetscInt y)
{
  return problem.contrast && (x + problem.offset) / 5 % 2 && (y + problem.offset) / 5 % 2 ? problem.contrast : 1;
}

void SetDiffusion(Mat A, Diffusion problem)
{
  const PetscInt w = problem.width, steps[4][2] = {{-1, 0}, {0, -1}, {1, 0}, {0, 1}};
  PetscInt       first, end;

  OK(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscReal own      = Coefficient(problem, row % w, row / w);
    PetscScalar     diagonal = 0;

    for (int k = 0; k < 4; k++) {
      const PetscInt  x = row % w + steps[k][0], y = row / w + steps[k][1];
      const bool      inside = x >= 0 && x < w && y >= 0 && y < w && (!problem.strip || y / problem.strip == row / w / problem.strip);
      const PetscReal other  = inside ? Coefficient(problem, x, y) : own,
                      flow   = 2 * own * other / (own + other) + (k < 2 ? problem.wind : 0);

      if (inside) OK(MatSetValue(A, row, y * w + x, -flow, INSERT_VALUES));
      if (inside || !problem.neumann) diagonal += flow;
    }
    OK(MatSetValue(A, row, row, diagonal, INSERT_VALUES));
  }
  Assemble(A);
}

Mat NewDiffusion(Diffusion problem)
{
  Mat A = NewSquareMat(problem.width * problem.width, 1, 1, problem.idle_rank, 5);

  SetDiffusion(A, problem);
  return A;
}

/* The integral over the unit square of corner a's derivative along i, times corner b's along j. A corner's bits are its coordinates. */
static PetscReal Gradients(int a, int i, int b, int j)
{
  const PetscReal signs = (i ? a / 2 : a % 2) == (j ? b / 2 : b % 2) ? 1 : -1;

  return signs / (i != j ? 4 : (a ^ b) & (i ? 1 : 2) ? 6 : 3);
}

static PetscReal Stiffness(int a, int i, int b, int j)
{
  const PetscReal lambda = 1.5, mu = 1;

  return lambda * Gradients(a, i, b, j) + mu * Gradients(a, j, b, i) + (i == j ? mu * (Gradients(a, 0, b, 0) + Gradients(a, 1, b, 1)) : 0);
}

/* The nodes are numbered across the beam first, from the clamped end. */
static PetscInt RemovedNodes(Beam beam)
{
  return beam.clamp == ROWS_REMOVED ? beam.height : 0;
}

static void AddBeamRow(Mat A, Beam beam, PetscInt row)
{
  const PetscInt removed = RemovedNodes(beam), node = row / 2 + removed;

  if (node < beam.height && beam.clamp != NOT_CLAMPED) return OK(MatSetValue(A, row, row, 1, ADD_VALUES));
  for (int a = 0; a < 4; a++) {
    const PetscInt x = node / beam.height - a % 2, y = node % beam.height - a / 2; /* of the element that has the node as corner a */

    if (x < 0 || x >= beam.length - 1 || y < 0 || y >= beam.height - 1) continue;
    for (int b = 0; b < 4; b++) {
      const PetscInt other = (x + b % 2) * beam.height + y + b / 2;

      if (other < beam.height && (beam.clamp == ROWS_REMOVED || beam.clamp == ROWS_AND_COLUMNS_ZEROED)) continue;
      for (int j = 0; j < 2; j++) OK(MatSetValue(A, row, 2 * (other - removed) + j, Stiffness(a, (int)row % 2, b, j), ADD_VALUES));
    }
  }
}

Mat NewBeam(Beam beam)
{
  Mat      A = NewSquareMat(beam.length * beam.height - RemovedNodes(beam), 2, beam.block_size, false, 18);
  PetscInt first, end;

  OK(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) AddBeamRow(A, beam, row);
  Assemble(A);
  return A;
}

Vec BeamCoordinates(Beam beam)
{
  PetscScalar *at;
  PetscInt     first, end;
  Vec          coordinates;

  OK(VecCreate(PETSC_COMM_WORLD, &coordinates));
  OK(VecSetSizes(coordinates, PETSC_DECIDE, 2 * (beam.length * beam.height - RemovedNodes(beam))));
  OK(VecSetBlockSize(coordinates, 2));
  OK(VecSetType(coordinates, VECSTANDARD));
  OK(VecGetOwnershipRange(coordinates, &first, &end));
  OK(VecGetArray(coordinates, &at));
  for (PetscInt row = first; row < end; row++) {
    const PetscInt node = row / 2 + RemovedNodes(beam), place = row % 2 ? node % beam.height : node / beam.height;

    at[row - first] = (PetscScalar)place;
  }
  OK(VecRestoreArray(coordinates, &at));
  return coordinates;
}
