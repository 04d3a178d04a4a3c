/* A compressible neo-Hookean solid under its own weight: with F = I + grad u, the stress is mu F + (lambda log det F - mu) F^-T. */
#pragma once

typedef struct {
  double lambda, mu, weight;
} Solid;

/* Of a 3x3 matrix that is stored by rows. */
#define COFACTOR(m, i, j) \
  ((m)[((i) + 1) % 3 * 3 + ((j) + 1) % 3] * (m)[((i) + 2) % 3 * 3 + ((j) + 2) % 3] - \
   (m)[((i) + 1) % 3 * 3 + ((j) + 2) % 3] * (m)[((i) + 2) % 3 * 3 + ((j) + 1) % 3])
#define DETERMINANT(m) ((m)[0] * COFACTOR(m, 0, 0) + (m)[1] * COFACTOR(m, 0, 1) + (m)[2] * COFACTOR(m, 0, 2))
