/* A chain of springs, which uses every input of an element: f_a = -f_b = k scale p_0 (u_a - u_b)^3, and f_a gains t a_a u_dot_a. */
#include <skua/residual.h>

typedef struct {
  int    power;
  double scale;
} Constants;

SKUA_FN void Spring(const SkuaSite *at, const Constants *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  Fad force = at->data[0] * c->scale * p[0];

  for (int k = 0; k < c->power; k++) force *= u[0] - u[1];
  f[0] = force + at->time * SkuaAuxiliary(at, 0, 0) * u_dot[0];
  f[1] = -force;
  SKUA_RECORD(at, 0, force);
}

SKUA_ELEMENT_RESIDUAL(spring, Spring, Constants, 2, 1);

/* f = p_0 u, for a rate of growth or the stiffness of a support. */
SKUA_FN void Scale(const SkuaSite *at, const Constants *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  f[0] = p[0] * u[0];
}

SKUA_ELEMENT_RESIDUAL(scale, Scale, Constants, 1, 1);

/* As an objective, its integral is that of u + 1. */
SKUA_FN void Volume(const SkuaQuadraturePoint *at, const Constants *c, Fad f0[], Fad f1[])
{
  f0[0] = at->u[0] + 1;
}

SKUA_CELL_RESIDUAL(cell, Volume, Constants, 2, 1, 0, 0, 0);
SKUA_FACE_RESIDUAL(face, Volume, Constants, 2, 1, 0, 0, 0);
