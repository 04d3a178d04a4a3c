// The kernel that runs a residual at every quadrature point of some cells or faces. Only <skua/residual.h> includes this.
//
// It takes and gives jets on the reference cell, and applies the geometry itself. So the library's kernels on either side of it know
// only the reference basis, and this one knows no basis at all. Its derivatives are by a point's jets, however large the element is.
#ifndef SKUA_FAD_POINTS_HPP
#define SKUA_FAD_POINTS_HPP

#include <skua/fad/threads.hpp>

namespace skua::fad {

template <class Residual>
struct Points : Threads<Residual> {
  using Base = Threads<Residual>;
  using Base::launch;

  static constexpr int dimension = Base::shape.dimension, jet = dimension + 1, components = Base::shape.fields,
                       auxiliary = Residual::auxiliary;
  static constexpr bool on_face  = Base::shape.stencil == SKUA_PLEX_FACE;

  struct Geometry {
    skua_real inverse[3][3]; // [r][d] is the derivative of reference coordinate r by real coordinate d
    skua_real weight;
  };

  KOKKOS_FORCEINLINE_FUNCTION skua_scalar read(const skua_scalar *rows, int row, skua_index site) const
  {
    return rows ? rows[int64_t(row) * launch.sites + site] : 0;
  }

  // Also sets the point's position and normal. The map is padded to 3 by 3 with the identity.
  KOKKOS_FORCEINLINE_FUNCTION Geometry measure(skua_index site, SkuaQuadraturePoint &at) const
  {
    skua_real map[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, determinant = 0;
    Geometry  g;

    SKUA_UNROLL_LOOP
    for (int d = 0; d < dimension; d++) {
      at.x[d] = read(launch.coordinates, d * jet, site);
      SKUA_UNROLL_LOOP
      for (int r = 0; r < dimension; r++) map[d][r] = read(launch.coordinates, d * jet + 1 + r, site);
    }
    SKUA_UNROLL_LOOP
    for (int n = 0; n < 9; n++) {
      const int r = n / 3, d = n % 3;
      g.inverse[r][d] =
          map[(d + 1) % 3][(r + 1) % 3] * map[(d + 2) % 3][(r + 2) % 3] - map[(d + 1) % 3][(r + 2) % 3] * map[(d + 2) % 3][(r + 1) % 3];
      if (r == 0) determinant += map[d][0] * g.inverse[0][d];
    }
    const skua_real reciprocal = 1 / determinant;
    SKUA_UNROLL_LOOP
    for (int n = 0; n < 9; n++) g.inverse[n / 3][n % 3] *= reciprocal;
    g.weight = launch.weights[site % launch.points] * ::fabs(determinant);
    if (on_face) g.weight *= find_normal(launch.normals + launch.sides[site / launch.points] * dimension, g, at.normal);
    return g;
  }

  // Nanson's formula. Gives the factor that turns the cell's weight into the face's.
  KOKKOS_FORCEINLINE_FUNCTION static skua_real find_normal(const skua_real *reference, const Geometry &g, skua_real normal[])
  {
    skua_real square = 0;
    SKUA_UNROLL_LOOP
    for (int d = 0; d < dimension; d++) {
      SKUA_UNROLL_LOOP
      for (int r = 0; r < dimension; r++) normal[d] += reference[r] * g.inverse[r][d];
      square += normal[d] * normal[d];
    }
    const skua_real length = ::sqrt(square);
    SKUA_UNROLL_LOOP
    for (int d = 0; d < dimension; d++) normal[d] /= length;
    return length;
  }

  // The values and the real gradients of the first `Count` components of `jets`.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void push_forward(const skua_scalar *jets, SkuaVariable kind, skua_index site, int lane, const Geometry &g,
                                                Fad value[], Fad gradient[]) const
  {
    SKUA_UNROLL_LOOP
    for (int c = 0; c != Count; c++) {
      Fad reference[jet];

      SKUA_UNROLL_LOOP
      for (int k = 0; k < jet; k++)
        reference[k] = this->seed(read(jets, c * jet + k, site), 1, kind, c * jet + k, lane,
                                  [&] { return kind == SKUA_UNKNOWNS ? read(launch.direction, c * jet + k, site) : 0; });
      value[c] = reference[0];
      SKUA_UNROLL_LOOP
      for (int d = 0; d < dimension; d++) {
        Fad sum = reference[1] * g.inverse[0][d];
        SKUA_UNROLL_LOOP
        for (int r = 1; r < dimension; r++) sum += reference[1 + r] * g.inverse[r][d];
        gradient[c * dimension + d] = sum;
      }
    }
  }

  // The jets that a test function's reference jets are multiplied by.
  KOKKOS_FORCEINLINE_FUNCTION static void pull_back(const Fad f0[], const Fad f1[], const Geometry &g, Fad jets[])
  {
    SKUA_UNROLL_LOOP
    for (int c = 0; c < components; c++) {
      jets[c * jet] = f0[c] * g.weight;
      SKUA_UNROLL_LOOP
      for (int r = 0; r < dimension; r++) {
        Fad sum = f1[c * dimension] * (g.weight * g.inverse[r][0]);
        SKUA_UNROLL_LOOP
        for (int d = 1; d < dimension; d++) sum += f1[c * dimension + d] * (g.weight * g.inverse[r][d]);
        jets[c * jet + 1 + r] = sum;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread) const
  {
    const auto site = skua_index(thread % launch.sites);
    const int  lane = int(thread / launch.sites);
    if (this->is_repair() && this->is_sound(site, lane)) return;

    Fad                 u[components], u_x[components * dimension], u_dot[components], a[auxiliary + 1], a_x[auxiliary * dimension + 1];
    Fad                 p[Base::parameter_count + 1], f0[components], f1[components * dimension], jets[components * jet];
    SkuaQuadraturePoint at = {u,
                              u_x,
                              u_dot,
                              a,
                              a_x,
                              p,
                              {},
                              {},
                              launch.time,
                              launch.label,
                              launch.data + int64_t(site) * launch.data_size,
                              this->records(site),
                              launch.record_size};
    const Geometry      g  = measure(site, at);

    push_forward<components>(launch.u, SKUA_UNKNOWNS, site, lane, g, u, u_x);
    push_forward<auxiliary>(launch.auxiliary, SKUA_AUXILIARY, site, lane, g, a, a_x);
    a[auxiliary] = a_x[auxiliary * dimension] = skua_scalar(NAN); // for a function that reads one field more than it declares
    this->seed_parameters(lane, p);
    SKUA_UNROLL_LOOP
    for (int c = 0; c < components; c++) {
      u_dot[c] = this->seed(read(launch.u_dot, c, site), launch.shift, SKUA_UNKNOWNS, c * jet, lane,
                            [&] { return read(launch.direction, c * jet, site); });
      f0[c]    = 0.0;
    }
    SKUA_UNROLL_LOOP
    for (int i = 0; i < components * dimension; i++) f1[i] = 0.0;

    Residual::call(&at, &this->constants, f0, f1);
    pull_back(f0, f1, g, jets);
    this->store(site, lane, jets, [&](int i) { return launch.direction ? read(launch.direction, i, site) : i % jet == 0 ? 1.0 : 0.0; });
  }
};

} // namespace skua::fad

#endif
