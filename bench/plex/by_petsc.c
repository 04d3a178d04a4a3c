#include "by_petsc.h"

#include <petscdmplex.h>
#include <petscds.h>
#include <petscsnes.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { LAMBDA, MU, WEIGHT, CONSTANTS };

#define STATE \
  PetscInt dim, PetscInt fields, PetscInt auxiliary, const PetscInt uOff[], const PetscInt uOff_x[], const PetscScalar u[], \
      const PetscScalar u_t[], const PetscScalar u_x[], const PetscInt aOff[], const PetscInt aOff_x[], const PetscScalar a[], \
      const PetscScalar a_t[], const PetscScalar a_x[], PetscReal t

/* Gives F^-T, and returns lambda log det F - mu. */
static PetscScalar Invert(const PetscScalar u_x[], const PetscScalar c[], PetscScalar inverse[3][3])
{
  PetscScalar F[9];

  for (int k = 0; k < 9; k++) F[k] = u_x[k] + (k % 4 == 0);
  const PetscScalar J = DETERMINANT(F);
  for (int k = 0; k < 9; k++) inverse[k / 3][k % 3] = COFACTOR(F, k / 3, k % 3) / J;
  return c[LAMBDA] * log(J) - c[MU];
}

static void Weight(STATE, const PetscReal x[], PetscInt count, const PetscScalar c[], PetscScalar f0[])
{
  f0[2] = c[WEIGHT];
}

static void Stress(STATE, const PetscReal x[], PetscInt count, const PetscScalar c[], PetscScalar f1[])
{
  PetscScalar       G[3][3];
  const PetscScalar pressure = Invert(u_x, c, G);

  for (int k = 0; k < 9; k++) f1[k] = c[MU] * (u_x[k] + (k % 4 == 0)) + pressure * G[k / 3][k % 3];
}

static void Tangent(STATE, PetscReal shift, const PetscReal x[], PetscInt count, const PetscScalar c[], PetscScalar g3[])
{
  PetscScalar       G[3][3];
  const PetscScalar pressure = Invert(u_x, c, G);

  for (int e = 0; e < 81; e++) {
    const int i = e / 27, j = e / 9 % 3, k = e / 3 % 3, l = e % 3;

    g3[e] = c[MU] * (i == j && k == l) + c[LAMBDA] * G[i][k] * G[j][l] - pressure * G[i][l] * G[j][k];
  }
}

PetscErrorCode SetSolidByPetsc(DM dm, const Solid *material)
{
  PetscDS ds;

  PetscFunctionBeginUser;
  PetscCall(DMGetDS(dm, &ds));
  PetscCall(PetscDSSetConstants(ds, CONSTANTS, (PetscScalar[]){material->lambda, material->mu, material->weight}));
  PetscCall(PetscDSSetResidual(ds, 0, Weight, Stress));
  PetscCall(PetscDSSetJacobian(ds, 0, 0, NULL, NULL, NULL, Tangent));
  PetscCall(DMSNESSetBoundaryLocal(dm, DMPlexSNESComputeBoundaryFEM, NULL));
  PetscCall(DMSNESSetFunctionLocal(dm, DMPlexSNESComputeResidualFEM, NULL));
  PetscCall(DMSNESSetJacobianLocal(dm, DMPlexSNESComputeJacobianFEM, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
