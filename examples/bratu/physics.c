/* Bratu's problem, -lap u = lambda exp(u) on the unit square. The grid has the inner points; a neighbour beyond it is zero. */
#include <skua/residual.h>

SKUA_FN void Point(const SkuaSite *at, const double *h, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const Fad x      = *SKUA_AT(at, u, 0, 0, 0);
  const Fad around = *SKUA_AT(at, u, -1, 0, 0) + *SKUA_AT(at, u, 1, 0, 0) + *SKUA_AT(at, u, 0, -1, 0) + *SKUA_AT(at, u, 0, 1, 0);

  f[0] = 4 * x - around - *h * *h * p[0] * exp(x);
}

SKUA_POINT_RESIDUAL(bratu, Point, double, 2, 1, SKUA_STAR, 1, 1);
