/* Finite elements on tetrahedra. Each cube of a lattice is cut into six: one for each order in which a path along three of its edges
   can take the axes. The unknowns of order 2 are at the vertices and the edges' middles, so their lattice is twice as fine. */
#include "graphs.h"
#include "stencils.h"

/* A tetrahedron, as one of its unknowns sees it. */
typedef struct {
  PetscInt  from, to;       /* the unknown is midway between these vertices, which may be one */
  PetscInt  offset[4][3];   /* of the vertices from the unknown, on the lattice of unknowns */
  PetscReal gradient[4][3]; /* of the barycentric coordinates */
  PetscReal volume;
} Element;

typedef void Integral(const Element *e, Stencil *stencil);

static PetscReal Dot(const PetscReal u[3], const PetscReal v[3])
{
  return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}

/* By up to a fifth of a cube along each axis, but not off a wall. */
void MovedVertex(PetscInt m, const PetscInt at[3], PetscReal x[3])
{
  const uint64_t vertex = ((uint64_t)at[2] * m + at[1]) * m + at[0];

  for (PetscInt d = 0; d < 3; d++) x[d] = (at[d] + (at[d] > 0 && at[d] < m - 1 ? 0.4 * Uniform(3 * vertex + d) - 0.2 : 0)) / (m - 1);
}

static void Measure(const PetscReal *const x[4], Element *e)
{
  PetscReal edge[3][3], normal[3][3];

  for (PetscInt k = 0; k < 3; k++)
    for (PetscInt d = 0; d < 3; d++) edge[k][d] = x[k + 1][d] - x[0][d];
  for (PetscInt k = 0; k < 3; k++) {
    const PetscReal *u = edge[k == 2 ? 0 : k + 1], *v = edge[k == 0 ? 2 : k - 1];

    normal[k][0] = u[1] * v[2] - u[2] * v[1];
    normal[k][1] = u[2] * v[0] - u[0] * v[2];
    normal[k][2] = u[0] * v[1] - u[1] * v[0];
  }
  const PetscReal determinant = Dot(edge[0], normal[0]), inverse = 1 / determinant;
  for (PetscInt d = 0; d < 3; d++) {
    for (PetscInt k = 0; k < 3; k++) e->gradient[k + 1][d] = normal[k][d] * inverse;
    e->gradient[0][d] = -(normal[0][d] + normal[1][d] + normal[2][d]) * inverse;
  }
  e->volume = fabs(determinant) / 6;
}

/* Over those tetrahedra of a cube that have the unknown, which lies `inside` steps of its lattice from the cube's first corner. */
static void IntegrateCube(PetscInt order, const PetscReal *const corner[8], const PetscInt inside[3], Integral *integral, Stencil *stencil)
{
  static const PetscInt paths[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

  for (PetscInt t = 0; t < 6; t++) {
    const PetscInt  *axis = paths[t], vertex[4] = {0, 1 << axis[0], 7 - (1 << axis[2]), 7};
    const PetscInt   share[4] = {order - inside[axis[0]], inside[axis[0]] - inside[axis[1]], inside[axis[1]] - inside[axis[2]],
                                 inside[axis[2]]};
    const PetscReal *x[4];
    Element          e;

    if (share[1] < 0 || share[2] < 0) continue; /* the shares are barycentric coordinates, times the order */
    e.from = e.to = -1;
    for (PetscInt v = 0; v < 4; v++) {
      if (share[v] && e.from < 0) e.from = v;
      if (share[v]) e.to = v;
      for (PetscInt d = 0; d < 3; d++) e.offset[v][d] = order * (vertex[v] >> d & 1) - inside[d];
      x[v] = corner[vertex[v]];
    }
    Measure(x, &e);
    integral(&e, stencil);
  }
}

/* The face z = 0 is fixed as finite-element codes do it: its rows and columns are the identity's, and their zeros stay stored. */
static void FixFloor(PetscInt z, Stencil *stencil)
{
  const PetscInt width = 2 * stencil->reach + 1, slots = width * width * width;

  for (PetscInt slot = 0; slot < slots; slot++)
    if (!z || z + slot / (width * width) == stencil->reach) memset(stencil->block[slot], 0, sizeof(stencil->block[slot]));
  for (PetscInt a = 0; a < 3 && !z; a++) stencil->block[slots / 2][a][a] = 1;
}

static void Integrate(PetscInt order, PetscInt m, const PetscInt at[3], Integral *integral, Stencil *stencil)
{
  const PetscInt cubes = (m - 1) / order;
  PetscInt       low[3], span[3]; /* the cubes that have the unknown: one or two along each axis */
  PetscReal      x[3][3][3][3];

  for (PetscInt d = 0; d < 3; d++) {
    low[d]  = PetscMax(at[d] - 1, 0) / order;
    span[d] = PetscMin(at[d] / order + 1, cubes) - low[d];
  }
  for (PetscInt k = 0; k <= span[2]; k++)
    for (PetscInt j = 0; j <= span[1]; j++)
      for (PetscInt i = 0; i <= span[0]; i++) MovedVertex(cubes + 1, (PetscInt[3]){low[0] + i, low[1] + j, low[2] + k}, x[k][j][i]);
  for (PetscInt k = 0; k < span[2]; k++)
    for (PetscInt j = 0; j < span[1]; j++)
      for (PetscInt i = 0; i < span[0]; i++) {
        const PetscInt   inside[3] = {at[0] - order * (low[0] + i), at[1] - order * (low[1] + j), at[2] - order * (low[2] + k)};
        const PetscReal *corner[8];

        for (PetscInt c = 0; c < 8; c++) corner[c] = x[k + c / 4][j + c / 2 % 2][i + c % 2];
        IntegrateCube(order, corner, inside, integral, stencil);
      }
  if (at[2] <= order) FixFloor(at[2], stencil);
}

static void LinearLaplacian(const Element *e, Stencil *s)
{
  for (PetscInt v = 0; v < 4; v++) s->block[UseSlot(s, e->offset[v])][0][0] += e->volume * Dot(e->gradient[e->from], e->gradient[v]);
}

/* In barycentric coordinates l, the basis is l_i (2 l_i - 1) and 4 l_i l_j. Its gradients are linear, and for linear f and h the
   integral of f h is the sum over the vertices of w_v h_v, where w_v is (f_v + the sum of f over the vertices) volume / 20. */
static void QuadraticLaplacian(const Element *e, Stencil *s)
{
  const PetscReal(*g)[3] = e->gradient;
  PetscReal w[4][3], all[3];

  for (PetscInt d = 0; d < 3; d++) {
    PetscReal f[4], sum = 0;

    for (PetscInt v = 0; v < 4; v++) {
      f[v] =
          e->from == e->to ? (4 * (v == e->from) - 1) * g[e->from][d] : 4 * ((v == e->from) * g[e->to][d] + (v == e->to) * g[e->from][d]);
      sum += f[v];
    }
    for (PetscInt v = 0; v < 4; v++) w[v][d] = (f[v] + sum) * e->volume / 20;
    all[d] = sum * e->volume / 4;
  }
  for (PetscInt i = 0; i < 4; i++)
    for (PetscInt j = i; j < 4; j++) {
      PetscInt offset[3];

      for (PetscInt d = 0; d < 3; d++) offset[d] = (e->offset[i][d] + e->offset[j][d]) / 2;
      s->block[UseSlot(s, offset)][0][0] += i == j ? 4 * Dot(w[i], g[i]) - Dot(all, g[i]) : 4 * (Dot(w[i], g[j]) + Dot(w[j], g[i]));
    }
}

/* With a shear modulus of 1. */
static void Stiffness(const Element *e, Stencil *s)
{
  const PetscReal poisson = 0.3, lambda = 2 * poisson / (1 - 2 * poisson), *own = e->gradient[e->from];

  for (PetscInt v = 0; v < 4; v++) {
    const PetscReal *other = e->gradient[v];
    const PetscInt   slot  = UseSlot(s, e->offset[v]);

    for (PetscInt a = 0; a < 3; a++) {
      for (PetscInt b = 0; b < 3; b++) s->block[slot][a][b] += e->volume * (lambda * own[a] * other[b] + own[b] * other[a]);
      s->block[slot][a][a] += e->volume * Dot(own, other);
    }
  }
}

void LinearElements(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Integrate(1, m, at, LinearLaplacian, stencil);
}

void QuadraticElements(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Integrate(2, m, at, QuadraticLaplacian, stencil);
}

void ElasticElements(PetscInt m, const PetscInt at[3], Stencil *stencil)
{
  Integrate(1, m, at, Stiffness, stencil);
}
