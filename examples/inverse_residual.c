/* -div(exp(m) grad u) = source, where m is the auxiliary field; and how far u is from what was measured. */
#include <skua/residual.h>

#include "inverse.h"

SKUA_FN void Conduction(const SkuaQuadraturePoint *at, const Experiment *c, Fad f0[], Fad f1[])
{
  const Fad conductivity = exp(at->a[0]);

  f0[0] = -c->source;
  for (int d = 0; d < 2; d++) f1[d] = conductivity * at->u_x[d];
}

/* Each point's datum is the measurement there. The program makes those up, by recording a solution. */
SKUA_FN void Misfit(const SkuaQuadraturePoint *at, const Experiment *c, Fad f0[], Fad f1[])
{
  const Fad error = at->u[0] - at->data[0];

  (void)f1;
  f0[0] = (error * error + c->smoothing * (at->a_x[0] * at->a_x[0] + at->a_x[1] * at->a_x[1])) / 2;
  SKUA_RECORD(at, 0, at->u[0]);
}

/* The numbers are the dimension, and how many components, auxiliary components, data and parameters there are. */
SKUA_CELL_RESIDUAL(conduction, Conduction, Experiment, 2, 1, 1, 0, 0);
SKUA_CELL_RESIDUAL(misfit, Misfit, Experiment, 2, 1, 1, 1, 0);
