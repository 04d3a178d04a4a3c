/* Finite volumes on m^3 cells, with zero beyond the walls. */
#include "graphs.h"
#include "stencils.h"

typedef PetscReal Conductivity(const PetscReal x[3]);
typedef PetscReal Velocity(const PetscReal x[3], PetscInt axis);

/* A face conducts by the harmonic mean of its cells, times its axis's weight. What flows in through it comes from the cell upwind. */
static void Balance(PetscInt m, const PetscInt at[3], Conductivity *conductivity, const PetscReal weight[3], Velocity *velocity, Stencil *s)
{
  const PetscReal h = 1.0 / m, centre[3] = {(at[0] + 0.5) * h, (at[1] + 0.5) * h, (at[2] + 0.5) * h}, own = conductivity(centre);
  PetscScalar     diagonal = 0;

  for (PetscInt d = 0; d < 3; d++)
    for (PetscInt step = -1; step <= 1; step += 2) {
      PetscReal x[3] = {centre[0], centre[1], centre[2]}, coupling = weight[d] * own;
      PetscInt  offset[3] = {0, 0, 0};

      if (at[d] + step >= 0 && at[d] + step < m) {
        offset[d] = step;
        x[d]      = (at[d] + step + 0.5) * h;
        coupling  = 2 * weight[d] / (1 / own + 1 / conductivity(x));
        x[d]      = centre[d] + step * h / 2;
        if (velocity) coupling += h * fmax(0, -step * velocity(x, d));
        s->block[UseSlot(s, offset)][0][0] = -coupling;
      }
      diagonal += coupling;
    }
  s->block[UseSlot(s, (PetscInt[3]){0, 0, 0})][0][0] = diagonal;
}

static const PetscReal isotropic[3] = {1, 1, 1};

static PetscReal Waves(const PetscReal x[3])
{
  return 1.5 + cos(10 * x[0] * x[1] - 8 * x[2]);
}

static PetscReal Boxes(const PetscReal x[3])
{
  return Uniform((int)(8 * x[0]) + 8 * (int)(8 * x[1]) + 64 * (int)(8 * x[2])) < 0.2 ? 1e6 : 1;
}

static PetscReal One(PETSC_UNUSED const PetscReal x[3])
{
  return 1;
}

/* Around the x axis. With a conductivity of 1, its top speed is the Peclet number. */
static PetscReal Vortex(const PetscReal x[3], PetscInt axis)
{
  return axis ? (axis == 2 ? 1000 : -1000) * sin(PETSC_PI * x[axis]) * cos(PETSC_PI * x[3 - axis]) : 0;
}

void SmoothDiffusion(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Balance(m, at, Waves, isotropic, NULL, stencil);
}

void JumpingDiffusion(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Balance(m, at, Boxes, isotropic, NULL, stencil);
}

void AnisotropicDiffusion(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Balance(m, at, One, (PetscReal[3]){1e-3, 1e-3, 1}, NULL, stencil);
}

void Convection(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Balance(m, at, One, isotropic, Vortex, stencil);
}
