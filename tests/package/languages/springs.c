/* A chain of springs, which uses every input of an element: f_a = -f_b = k scale p_0 (u_a - u_b)^3, and f_a gains t a_a u_dot_a. */
#include <skua/residual.h>

typedef struct {
  int    power;
  double scale;
} Law;

SKUA_FN void Spring(const SkuaSite *at, const Law *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  Fad force = at->data[0] * c->scale * p[0];

  for (int k = 0; k < c->power; k++) force *= u[0] - u[1];
  f[0] = force + at->time * SkuaAuxiliary(at, 0, 0) * u_dot[0];
  f[1] = -force;
}

SKUA_ELEMENT_RESIDUAL(spring, Spring, Law, 2, 1);
