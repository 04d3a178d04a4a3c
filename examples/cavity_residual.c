/* The driven cavity in velocity-vorticity form, on the unit square, with five-point differences and upwinding:

     -lap u - w_y = 0      -lap w + (u, v) . grad w - Gr T_x = 0
     -lap v + w_x = 0      -lap T + Pr (u, v) . grad T = 0

   The lid slides to the right. The left wall is cold, the right one hot, and the others insulate. */
#include <skua/residual.h>

#include "cavity.h"

typedef struct {
  const Fad *here, *west, *east, *south, *north;
  skua_real  hx, hy;
} Star;

/* Diffusion() and Advection() are both scaled by the cell's area. */
SKUA_FN Fad Diffusion(const Star *s, int field)
{
  return (2 * s->here[field] - s->west[field] - s->east[field]) * (s->hy / s->hx) +
         (2 * s->here[field] - s->south[field] - s->north[field]) * (s->hx / s->hy);
}

SKUA_FN Fad Upwind(Fad speed, Fad before, Fad here, Fad after)
{
  return 0.5 * (speed + fabs(speed)) * (here - before) + 0.5 * (speed - fabs(speed)) * (after - here);
}

SKUA_FN Fad Advection(const Star *s, int field)
{
  return Upwind(s->here[VELOCITY_X], s->west[field], s->here[field], s->east[field]) * s->hy +
         Upwind(s->here[VELOCITY_Y], s->south[field], s->here[field], s->north[field]) * s->hx;
}

SKUA_FN void Flow(const SkuaSite *at, const Cavity *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const Star s    = {SKUA_AT(at, u, 0, 0, 0), SKUA_AT(at, u, -1, 0, 0),         SKUA_AT(at, u, 1, 0, 0),         SKUA_AT(at, u, 0, -1, 0),
                     SKUA_AT(at, u, 0, 1, 0), 1 / (skua_real)(at->size[0] - 1), 1 / (skua_real)(at->size[1] - 1)};
  const bool left = at->index[0] == 0, right = at->index[0] == at->size[0] - 1;
  const bool floor = at->index[1] == 0, lid = at->index[1] == at->size[1] - 1;

  (void)u_dot;
  f[VELOCITY_X] = s.here[VELOCITY_X];
  f[VELOCITY_Y] = s.here[VELOCITY_Y];
  if (left) {
    f[VORTICITY]   = s.here[VORTICITY] - (s.east[VELOCITY_Y] - s.here[VELOCITY_Y]) / s.hx;
    f[TEMPERATURE] = s.here[TEMPERATURE];
  } else if (right) {
    f[VORTICITY]   = s.here[VORTICITY] - (s.here[VELOCITY_Y] - s.west[VELOCITY_Y]) / s.hx;
    f[TEMPERATURE] = s.here[TEMPERATURE] - c->hot_wall;
  } else if (floor) {
    f[VORTICITY]   = s.here[VORTICITY] + (s.north[VELOCITY_X] - s.here[VELOCITY_X]) / s.hy;
    f[TEMPERATURE] = s.here[TEMPERATURE] - s.north[TEMPERATURE];
  } else if (lid) {
    f[VELOCITY_X] -= p[LID_VELOCITY];
    f[VORTICITY]   = s.here[VORTICITY] + (s.here[VELOCITY_X] - s.south[VELOCITY_X]) / s.hy;
    f[TEMPERATURE] = s.here[TEMPERATURE] - s.south[TEMPERATURE];
  } else {
    f[VELOCITY_X] = Diffusion(&s, VELOCITY_X) - 0.5 * s.hx * (s.north[VORTICITY] - s.south[VORTICITY]);
    f[VELOCITY_Y] = Diffusion(&s, VELOCITY_Y) + 0.5 * s.hy * (s.east[VORTICITY] - s.west[VORTICITY]);
    f[VORTICITY] =
        Diffusion(&s, VORTICITY) + Advection(&s, VORTICITY) - 0.5 * s.hy * p[GRASHOF] * (s.east[TEMPERATURE] - s.west[TEMPERATURE]);
    f[TEMPERATURE] = Diffusion(&s, TEMPERATURE) + p[PRANDTL] * Advection(&s, TEMPERATURE);
  }
}

SKUA_POINT_RESIDUAL(cavity_flow, Flow, Cavity, 2, CAVITY_FIELDS, SKUA_STAR, 1, CAVITY_PARAMETERS);
