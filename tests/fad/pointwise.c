/* Residuals for the cells and faces of a DMPlex. The first have the equations of PETSc's SNES tutorials of the same numbers. */
#include <skua/residual.h>

#include "residuals.h"

typedef const SkuaQuadraturePoint *At;

/* -div(|grad u|^2 grad u / 2) = -16 |x|^2 */
SKUA_FN void Tutorial12(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)c;
  f0[0] = 16 * (at->x[0] * at->x[0] + at->x[1] * at->x[1]);
  for (int d = 0; d < 2; d++) f1[d] = (at->u_x[0] * at->u_x[0] + at->u_x[1] * at->u_x[1]) / 2 * at->u_x[d];
}

SKUA_CELL_RESIDUAL(tutorial_12, Tutorial12, Weights, 2, 1, 0, 0, 0);

/* Linear elasticity with both of Lame's constants 1, and a pull along x. */
SKUA_FN void Tutorial17(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)c, (void)f0;
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) f1[3 * i + j] = at->u_x[3 * i + j] + at->u_x[3 * j + i];
    f1[4 * i] += at->u_x[0] + at->u_x[4] + at->u_x[8];
  }
}

SKUA_FN void Pull17(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)at, (void)c, (void)f1;
  f0[0] = -1;
}

SKUA_CELL_RESIDUAL(tutorial_17, Tutorial17, Weights, 3, 3, 0, 0, 0);
SKUA_FACE_RESIDUAL(tutorial_17_pull, Pull17, Weights, 3, 3, 0, 0, 0);

/* Stokes flow with viscosity 1: two velocities, then the pressure. */
SKUA_FN void Tutorial62(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)c;
  for (int i = 0; i < 2; i++) {
    for (int j = 0; j < 2; j++) f1[2 * i + j] = at->u_x[2 * i + j] + at->u_x[2 * j + i];
    f1[3 * i] -= at->u[2];
    f0[i] = 3;
  }
  f0[2] = -at->u_x[0] - at->u_x[3];
}

SKUA_CELL_RESIDUAL(tutorial_62, Tutorial62, Weights, 2, 3, 0, 0, 0);

SKUA_FN Fad Cofactor(const Fad F[], int i, int j)
{
  return F[(i + 1) % 3 * 3 + (j + 1) % 3] * F[(i + 2) % 3 * 3 + (j + 2) % 3] -
         F[(i + 1) % 3 * 3 + (j + 2) % 3] * F[(i + 2) % 3 * 3 + (j + 1) % 3];
}

/* An incompressible neo-Hookean solid: three positions, then the pressure. The auxiliary fields are the shear modulus and the pressure on
   a wall, which follows the wall. */
SKUA_FN void Tutorial77(At at, const Weights *c, Fad f0[], Fad f1[])
{
  const Fad *F = at->u_x;

  (void)c;
  f0[3] = F[0] * Cofactor(F, 0, 0) + F[1] * Cofactor(F, 0, 1) + F[2] * Cofactor(F, 0, 2) - 1;
  for (int k = 0; k < 9; k++) f1[k] = at->a[0] * F[k] + (at->u[3] + 3 * f0[3]) * Cofactor(F, k / 3, k % 3);
}

SKUA_FN void Wall77(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)c, (void)f1;
  for (int k = 0; k < 9; k++) f0[k / 3] += at->a[1] * Cofactor(at->u_x, k / 3, k % 3) * at->normal[k % 3];
}

SKUA_CELL_RESIDUAL(tutorial_77, Tutorial77, Weights, 3, 4, 2, 0, 0);
SKUA_FACE_RESIDUAL(tutorial_77_wall, Wall77, Weights, 3, 4, 2, 0, 0);

/* With no parameters and a first auxiliary field of 1, this is u_t - u_xx - u_yy = weight + label. The root has an infinite slope, and
   the zero before it makes every derivative need its repair. */
SKUA_FN void Diffusion(At at, const Weights *c, Fad f0[], Fad f1[])
{
  const Fad u = at->u[0], nothing = 0 * sqrt(u - SkuaValue(u));

  f0[0] = at->u_dot[0] + at->p[0] * at->a[1] * u * u - c->weight - at->label + nothing;
  for (int d = 0; d < 2; d++) f1[d] = (at->a[0] + at->p[1] * at->a_x[d] * at->a_x[d]) * at->u_x[d];
}

SKUA_CELL_RESIDUAL(test_diffusion, Diffusion, Weights, 2, 1, 2, 0, 2);

/* With no parameters, the integral over the boundary is the dimension times the volume. */
SKUA_FN void Flux(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)c;
  f0[0] = at->x[0] * at->normal[0] + at->x[1] * at->normal[1] + at->x[2] * at->normal[2] + at->p[0] * at->u[0] * at->u[0];
  f1[0] = at->p[1] * at->normal[0] * at->u[0] / 8;
}

SKUA_FACE_RESIDUAL(test_flux_1, Flux, Weights, 1, 1, 0, 0, 2);
SKUA_FACE_RESIDUAL(test_flux_2, Flux, Weights, 2, 1, 0, 0, 2);
SKUA_FACE_RESIDUAL(test_flux_3, Flux, Weights, 3, 1, 0, 0, 2);

/* A rod of stiffness 1 that yields at the stress 1, and then hardens with the slope 1/2. Its datum is the plastic strain. */
SKUA_FN void Rod(At at, const Weights *c, Fad f0[], Fad f1[])
{
  const Fad plastic = at->data[0] + fmax(at->u_x[0] - 2 * at->data[0] - 1, 0) / 2;

  (void)c, (void)f0;
  f1[0] = at->u_x[0] - plastic;
  SKUA_RECORD(at, 0, plastic);
  SKUA_RECORD(at, 1, at->x[0]);
}

SKUA_FN void Load(At at, const Weights *c, Fad f0[], Fad f1[])
{
  (void)f1;
  f0[0] = -c->weight * at->normal[0];
}

SKUA_CELL_RESIDUAL(test_rod, Rod, Weights, 1, 1, 0, 1, 0);
SKUA_FACE_RESIDUAL(test_rod_load, Load, Weights, 1, 1, 0, 0, 0);
