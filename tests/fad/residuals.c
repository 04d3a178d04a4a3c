/* Residuals that use what the examples do not: one and three dimensions, boxes, wide stencils, time, and auxiliary neighbours. */
#include <skua/residual.h>

#include "residuals.h"

/* Every neighbour counts with a weight of its own, so a wrong offset shows. */
SKUA_FN void Line(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  for (int di = -2; di <= 2; di++) f[0] += (10 + di) * *SKUA_AT(at, u, di, 0, 0) * SkuaAuxiliary(at, SkuaNeighbor(at, di, 0, 0), 1);
  f[0] = c->weight * f[0] + p[0] * sin(*SKUA_AT(at, u_dot, 1, 0, 0)) + at->time * at->index[0];
}

SKUA_POINT_RESIDUAL(test_line, Line, Weights, 1, 1, SKUA_STAR, 2, 1);

SKUA_FN void Box(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  (void)u_dot;
  for (int n = 0; n < 27; n++) {
    const Fad *neighbor = SKUA_AT(at, u, n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1);

    f[0] += (1 + n) * neighbor[0];
    f[1] += c->weight * exp(p[0] * neighbor[0]) * neighbor[1] / (1 + n);
  }
}

SKUA_POINT_RESIDUAL(test_box, Box, Weights, 3, 2, SKUA_BOX, 1, 1);

/* -div(k grad u) = exp(u) with u = 0 on the boundary; or, with a negative weight, a step outside the stencil. */
SKUA_FN void Bratu(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const int here     = SkuaNeighbor(at, 0, 0, 0),
            around[] = {SkuaNeighbor(at, -1, 0, 0), SkuaNeighbor(at, 1, 0, 0), SkuaNeighbor(at, 0, -1, 0), SkuaNeighbor(at, 0, 1, 0)};
  const double h     = 1.0 / (at->size[0] - 1);

  (void)u_dot, (void)p;
  f[0] = c->weight < 0 ? *SKUA_AT(at, u, 1, 1, 0) : u[here];
  if (c->weight < 0 || at->index[0] % (at->size[0] - 1) == 0 || at->index[1] % (at->size[1] - 1) == 0) return;
  f[0] = -h * h * c->weight * exp(u[here]);
  for (int n = 0; n < 4; n++) f[0] += 0.5 * (SkuaAuxiliary(at, here, 0) + SkuaAuxiliary(at, around[n], 0)) * (u[here] - u[around[n]]);
}

SKUA_POINT_RESIDUAL(test_bratu, Bratu, Weights, 2, 1, SKUA_STAR, 1, 0);

/* A spring between two unknowns, whose stiffness is its datum plus an auxiliary field at its first end. */
SKUA_FN void Spring(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  (void)u_dot, (void)p;
  f[0] = c->weight * (at->data[0] + SkuaAuxiliary(at, 0, 0)) * (u[0] - u[1]);
  f[1] = -f[0];
}

SKUA_ELEMENT_RESIDUAL(test_spring, Spring, Weights, 2, 0);
