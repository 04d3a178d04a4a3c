/* A population that spreads and grows on the periodic unit square: u_t = D lap u + r u (1 - u / K). The capacity K is an auxiliary field.
 */
#include <skua/residual.h>

#include "reaction.h"

SKUA_FN void Growth(const SkuaSite *at, const Medium *medium, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const int       here = SkuaNeighbor(at, 0, 0, 0);
  const skua_real nx = at->size[0], ny = at->size[1];
  const Fad       laplacian = (*SKUA_AT(at, u, -1, 0, 0) - 2 * u[here] + *SKUA_AT(at, u, 1, 0, 0)) * (nx * nx) +
                        (*SKUA_AT(at, u, 0, -1, 0) - 2 * u[here] + *SKUA_AT(at, u, 0, 1, 0)) * (ny * ny);

  f[0] = u_dot[here] - medium->diffusivity * laplacian - p[GROWTH_RATE] * u[here] * (1 - u[here] / SkuaAuxiliary(at, here, 0));
}

SKUA_POINT_RESIDUAL(population, Growth, Medium, 2, 1, SKUA_STAR, 1, REACTION_PARAMETERS);
