/* A compressible neo-Hookean solid on trilinear hexahedra: the integral of P : grad v - b . v, with 2x2x2 Gauss points, where

     F = I + grad u,   P = mu F + (lambda log det F - mu) F^-T */
#include <skua/residual.h>

#include "elasticity.h"

SKUA_TABLE double gauss_points[2] = {0.21132486540518712, 0.78867513459481288};

/* The cofactors of a 3x3 matrix: its determinant times its inverse transpose. */
#define COFACTOR(m, i, j) \
  ((m)[((i) + 1) % 3][((j) + 1) % 3] * (m)[((i) + 2) % 3][((j) + 2) % 3] - \
   (m)[((i) + 1) % 3][((j) + 2) % 3] * (m)[((i) + 2) % 3][((j) + 1) % 3])
#define DETERMINANT(m) ((m)[0][0] * COFACTOR(m, 0, 0) + (m)[0][1] * COFACTOR(m, 0, 1) + (m)[0][2] * COFACTOR(m, 0, 2))

#define EACH(i, n) SKUA_UNROLL_LOOP for (int i = 0; i < (n); i++)

/* Gives the shape functions and their gradients at a Gauss point, and returns its weight. */
SKUA_FN double Shape(const double position[], int point, double value[CORNERS], double gradient[CORNERS][3])
{
  double reference[CORNERS][3], map[3][3] = {{0}};

  EACH (a, CORNERS) {
    double hat[3];

    EACH (d, 3) hat[d] = a >> d & 1 ? gauss_points[point >> d & 1] : 1 - gauss_points[point >> d & 1];
    value[a] = hat[0] * hat[1] * hat[2];
    EACH (d, 3) reference[a][d] = (a >> d & 1 ? 1 : -1) * hat[(d + 1) % 3] * hat[(d + 2) % 3];
    EACH (i, 3)
      EACH (d, 3) map[i][d] += position[3 * a + i] * reference[a][d];
  }
  const double volume = DETERMINANT(map), inverse = 1 / volume;
  EACH (a, CORNERS)
    EACH (i, 3)
      gradient[a][i] =
          (COFACTOR(map, i, 0) * reference[a][0] + COFACTOR(map, i, 1) * reference[a][1] + COFACTOR(map, i, 2) * reference[a][2]) * inverse;
  return volume / 8;
}

SKUA_FN void Forces(const SkuaSite *at, const Load *load, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  (void)u_dot;
  for (int point = 0; point < 8; point++) {
    double       value[CORNERS], gradient[CORNERS][3];
    const double weight = Shape(at->data, point, value, gradient);
    Fad          F[3][3];

    EACH (i, 3)
      EACH (j, 3) {
        F[i][j] = i == j;
        EACH (a, CORNERS) F[i][j] += u[3 * a + i] * gradient[a][j];
      }
    const Fad J = DETERMINANT(F), pressure = (p[LAME_LAMBDA] * log(J) - p[LAME_MU]) / J;
    EACH (i, 3)
      EACH (j, 3) {
        const Fad stress = weight * (p[LAME_MU] * F[i][j] + pressure * COFACTOR(F, i, j));

        EACH (a, CORNERS) f[3 * a + i] += stress * gradient[a][j];
      }
    EACH (a, CORNERS)
      EACH (i, 3) f[3 * a + i] -= weight * value[a] * load->body_force[i];
  }
}

SKUA_ELEMENT_RESIDUAL(neo_hookean, Forces, Load, ELEMENT_UNKNOWNS, ELASTICITY_PARAMETERS);
