/* A residual with a mistake, which must be reported at its own line. */
#include <skua/residual.h>

SKUA_FN void Mistaken(const SkuaSite *at, const double *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const double derivative_lost = u[0];

  f[0] = derivative_lost * *c + u_dot[0] + p[0] + at->time;
}

SKUA_ELEMENT_RESIDUAL(mistaken, Mistaken, double, 1, 1);
