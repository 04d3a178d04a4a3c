#include <skua/residual.h>

#include "solid.h"

SKUA_FN void Stress(const SkuaQuadraturePoint *at, const Solid *c, Fad f0[], Fad f1[])
{
  Fad F[9];

  SKUA_UNROLL_LOOP
  for (int k = 0; k < 9; k++) F[k] = at->u_x[k] + (k % 4 == 0);
  const Fad J = DETERMINANT(F), pressure = (c->lambda * log(J) - c->mu) / J;
  SKUA_UNROLL_LOOP
  for (int k = 0; k < 9; k++) f1[k] = c->mu * F[k] + pressure * COFACTOR(F, k / 3, k % 3);
  f0[2] = c->weight;
}

SKUA_CELL_RESIDUAL(solid, Stress, Solid, 3, 3, 0, 0, 0);
