/* Residuals that use what the examples do not: one and three dimensions, boxes, wide stencils, time, and auxiliary neighbours. */
#include <skua/surrogate.h>

#include "residuals.h"

/* Every neighbour counts with a weight of its own, so a wrong offset shows. */
SKUA_FN void Line(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  for (int di = -2; di <= 2; di++) f[0] += (10 + di) * *SKUA_AT(at, u, di, 0, 0) * SkuaCoefficient(at, SkuaNeighbor(at, di, 0, 0), 1);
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
  f[0] = c->weight * (at->data[0] + SkuaCoefficient(at, 0, 0)) * (u[0] - u[1]);
  f[1] = -f[0];
  SKUA_RECORD(at, 0, f[0]);
  SKUA_RECORD(at, 1, at->element);
}

SKUA_ELEMENT_RESIDUAL(test_spring, Spring, Weights, 2, 0);

/* Expressions with an ordinary derivative, which the chain rule reaches by way of a zero, an infinity or a very large number. */
SKUA_FN void Extremes(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  Fad x[EXTREMES];

  (void)at, (void)u_dot;
  for (int i = 0; i < EXTREMES; i++) x[i] = u[i] + p[0];
  f[0] = log(1 / (1 + exp(x[0])));
  f[1] = fmax(sqrt(x[1]), 0.001);
  f[2] = x[2] * sqrt(fabs(x[2]));
  f[3] = 1 / (1 + exp(x[3]));
  f[4] = tanh(x[4] / 0.001);
  f[5] = p[0] * sqrt(x[5]);
  f[6] = log(exp(x[6]));
  f[7] = log(pow(1 + exp(x[7]), -1));
  f[8] = x[8] / (1 + x[8] * exp(x[8]));
  for (int i = 0; i < EXTREMES; i++) f[i] += c->weight * u[(i + 1) % EXTREMES];
}

SKUA_ELEMENT_RESIDUAL(test_extremes, Extremes, Weights, EXTREMES, 1);

/* u_t = u_xx on a linear element whose length is its datum, with the consistent mass matrix. */
SKUA_FN void Heat(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const double h = at->data[0];

  (void)p;
  for (int i = 0; i < 2; i++) f[i] = h / 6 * (2 * u_dot[i] + u_dot[1 - i]) + c->weight * (u[i] - u[1 - i]) / h;
}

SKUA_ELEMENT_RESIDUAL(test_heat, Heat, Weights, 2, 0);

/* weight u_t + p u = 0, for one unknown. */
SKUA_FN void Decay(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  (void)at;
  f[0] = c->weight * u_dot[0] + p[0] * u[0];
}

SKUA_ELEMENT_RESIDUAL(test_decay, Decay, Weights, 1, 1);

/* A table, interpolated linearly. Its interval comes from the unknown's value. */
SKUA_TABLE skua_scalar squares[] = {0, 1, 4, 9};

SKUA_FN void Lookup(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const int k = (int)SkuaValue(u[0]);

  (void)at, (void)c, (void)u_dot, (void)p;
  f[0] = isfinite(u[0]) ? squares[k] + (squares[k + 1] - squares[k]) * fmod(u[0], 1) : tgamma(u[0]);
}

SKUA_ELEMENT_RESIDUAL(test_lookup, Lookup, Weights, 1, 0);

/* A load on one unknown, which stiffens with it. */
SKUA_FN void PointLoad(const SkuaSite *at, const Weights *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  (void)c, (void)u_dot, (void)p;
  f[0] = at->data[0] * u[0] * u[0];
}

SKUA_ELEMENT_RESIDUAL(test_load, PointLoad, Weights, 1, 1);
SKUA_ELEMENT_RESIDUAL(test_load_on_plex, PointLoad, Weights, 1, 2);

/* Two outputs of a surrogate of three inputs, of which one is a product and one a parameter. */
SKUA_FN void Tabulated(const SkuaSite *at, const Material *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const Fad x[3] = {u[0], u[0] * u[1], p[0]};

  (void)at, (void)u_dot;
  for (int o = 0; o < 2; o++) f[o] = SkuaSurrogateAt(c->law, o, x);
}

SKUA_ELEMENT_RESIDUAL(test_tabulated, Tabulated, Material, 2, 1);
