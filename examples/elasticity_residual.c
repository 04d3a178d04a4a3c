/* A compressible neo-Hookean solid on trilinear hexahedra: the integral of P : grad v - b . v, with 2x2x2 Gauss points, where

     F = I + grad u,   P = mu F + (lambda log det F - mu) F^-T */
#include <skua/residual.h>

#include "elasticity.h"

SKUA_TABLE skua_real gauss_points[2] = {0.21132486540518712, 0.78867513459481288};

/* The cofactors of a 3x3 matrix: its determinant times its inverse transpose. */
#define COFACTOR(m, i, j) \
  ((m)[((i) + 1) % 3][((j) + 1) % 3] * (m)[((i) + 2) % 3][((j) + 2) % 3] - \
   (m)[((i) + 1) % 3][((j) + 2) % 3] * (m)[((i) + 2) % 3][((j) + 1) % 3])
#define DETERMINANT(m) ((m)[0][0] * COFACTOR(m, 0, 0) + (m)[0][1] * COFACTOR(m, 0, 1) + (m)[0][2] * COFACTOR(m, 0, 2))

#define EACH(i, n) SKUA_UNROLL_LOOP for (int i = 0; i < (n); i++)

/* A corner's hat function along direction d, at a Gauss point. */
SKUA_FN skua_real Hat(int corner, int point, int d)
{
  return corner >> d & 1 ? gauss_points[point >> d & 1] : gauss_points[1 - (point >> d & 1)];
}

/* The derivative of its shape function along direction d of the reference cube. */
SKUA_FN skua_real Slope(int corner, int point, int d)
{
  return (corner >> d & 1 ? 1 : -1) * (Hat(corner, point, (d + 1) % 3) * Hat(corner, point, (d + 2) % 3));
}

/* Gives the derivatives of the reference coordinates by the real ones at a Gauss point, and returns its weight. */
SKUA_FN skua_real InverseMap(const skua_scalar position[], int point, skua_real inverse[3][3])
{
  skua_real map[3][3] = {{0}};

  EACH (a, CORNERS)
    EACH (i, 3)
      EACH (d, 3) map[i][d] += position[3 * a + i] * Slope(a, point, d);
  const skua_real volume = DETERMINANT(map), scale = 1 / volume;
  EACH (d, 3)
    EACH (i, 3) inverse[d][i] = COFACTOR(map, i, d) * scale;
  return volume / 8;
}

SKUA_FN void Forces(const SkuaSite *at, const Load *load, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  (void)u_dot;
  for (int point = 0; point < 8; point++) {
    skua_real       inverse[3][3];
    const skua_real weight = InverseMap(at->data, point, inverse);
    Fad             F[3][3];

    EACH (i, 3) {
      Fad along[3] = {0, 0, 0};

      EACH (a, CORNERS)
        EACH (d, 3) along[d] += u[3 * a + i] * Slope(a, point, d);
      EACH (j, 3) F[i][j] = (i == j) + along[0] * inverse[0][j] + along[1] * inverse[1][j] + along[2] * inverse[2][j];
    }
    const Fad J = DETERMINANT(F), shear = weight * p[LAME_MU], pressure = weight * (p[LAME_LAMBDA] * log(J) - p[LAME_MU]) / J;
    EACH (i, 3) {
      Fad stress[3];

      EACH (j, 3) stress[j] = shear * F[i][j] + pressure * COFACTOR(F, i, j);
      EACH (d, 3) {
        const Fad flux = stress[0] * inverse[d][0] + stress[1] * inverse[d][1] + stress[2] * inverse[d][2];

        EACH (a, CORNERS) f[3 * a + i] += flux * Slope(a, point, d);
      }
      EACH (a, CORNERS) f[3 * a + i] -= weight * Hat(a, point, 0) * Hat(a, point, 1) * Hat(a, point, 2) * load->body_force[i];
    }
  }
}

SKUA_ELEMENT_RESIDUAL(neo_hookean, Forces, Load, ELEMENT_UNKNOWNS, ELASTICITY_PARAMETERS);
