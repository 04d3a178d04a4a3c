#include "interop/fad/jets.h"
#include "interop/runtime/launch.hpp"

using namespace skua;

namespace {

// A thread's rows of a cell's matrix. They share the product of the slopes with the column's function, which costs as much as 4 rows.
constexpr int rows_per_thread = 8;

SKUA_INLINE int component_of(const skua_tabulation &basis, int function)
{
  int c = 0;
  while (basis.first[c + 1] <= function) c++;
  return c;
}

template <int Jet>
SKUA_INLINE const Scalar *table_of(const Scalar *tables, const skua_tabulation &basis, const skua_cells &cells, Index cell)
{
  return tables + (cells.sides ? int64_t(cells.sides[cell]) * basis.points * Jet * basis.size : 0);
}

// A thread for each component at each point. It computes the first `Kept` numbers of the jet.
template <int Jet, int Kept>
struct InterpolateJets {
  skua_tabulation   basis;
  skua_cells        cells;
  skua_coefficients field;
  Scalar           *jets;

  SKUA_INLINE Scalar coefficient(int64_t at) const
  {
    if (!field.nodes) return field.values[at];
    const Index node = field.nodes[at];
    return node >= 0 ? field.values[node] : field.essential ? field.essential[-1 - node] : 0;
  }

  SKUA_INLINE void operator()(int64_t thread) const
  {
    const Index   points = cells.count * basis.points, point = Index(thread) % points, cell = point / basis.points;
    const int     c         = int(Index(thread) / points);
    const Scalar *table     = table_of<Jet>(basis.by_point, basis, cells, cell) + point % basis.points;
    Scalar        sum[Kept] = {};

    for (Index i = basis.first[c]; i < basis.first[c + 1]; i++) {
      const Scalar factor = coefficient(int64_t(cell) * basis.size + i);
      SKUA_UNROLL
      for (int k = 0; k < Kept; k++) sum[k] += factor * table[(i * Jet + k) * basis.points];
    }
    SKUA_UNROLL
    for (int k = 0; k < Kept; k++) jets[int64_t(c * Kept + k) * points + point] = sum[k];
  }
};

// A thread for each function of each cell.
template <int Jet>
struct IntegrateJets {
  skua_tabulation basis;
  skua_cells      cells;
  const Scalar   *jets;
  Scalar         *out;

  SKUA_INLINE void operator()(int64_t thread) const
  {
    const Index   cell   = Index(thread) / basis.size;
    const int     i      = int(Index(thread) % basis.size);
    const int64_t points = int64_t(cells.count) * basis.points;
    const Scalar *table  = table_of<Jet>(basis.by_function, basis, cells, cell) + i,
                 *own    = jets + component_of(basis, i) * Jet * points + int64_t(cell) * basis.points;
    Scalar sum           = 0;

    for (int q = 0; q < basis.points; q++) {
      SKUA_UNROLL
      for (int k = 0; k < Jet; k++) sum += table[(q * Jet + k) * basis.size] * own[k * points + q];
    }
    out[thread] = sum;
  }
};

// A thread for each column of each tile: a few rows of one component. Neighbouring threads have neighbouring columns, so they read the
// same slopes and the same rows' functions, and store next to each other.
template <int Jet>
struct IntegrateMatrices {
  skua_tabulation basis;
  skua_cells      cells;
  const Scalar   *slopes;
  Scalar         *matrices;

  SKUA_INLINE int     tiles() const { return divide_up(basis.most, rows_per_thread); }
  SKUA_INLINE int64_t threads() const { return int64_t(cells.count) * basis.components * tiles() * basis.size; }

  SKUA_INLINE void operator()(int64_t thread) const
  {
    const Index tile = Index(thread) / basis.size, cell = tile / tiles() / basis.components;
    const int   j = int(Index(thread) % basis.size), c = int(tile / tiles() % basis.components);
    const int   first = int(basis.first[c] + tile % tiles() * rows_per_thread), rows = int(basis.first[c + 1]) - first;
    if (rows <= 0) return;
    const int64_t points = int64_t(cells.count) * basis.points, row_of_slopes = basis.components * Jet * points;
    const Scalar *table         = table_of<Jet>(basis.by_function, basis, cells, cell),
                 *block         = slopes + c * Jet * row_of_slopes + component_of(basis, j) * Jet * points + int64_t(cell) * basis.points;
    Scalar sum[rows_per_thread] = {};

    for (int q = 0; q < basis.points; q++, table += Jet * basis.size) {
      SKUA_UNROLL
      for (int k = 0; k < Jet; k++) {
        Scalar change = 0;
        SKUA_UNROLL
        for (int l = 0; l < Jet; l++) change += block[k * row_of_slopes + l * points + q] * table[l * basis.size + j];
        SKUA_UNROLL
        for (int i = 0; i < rows_per_thread; i++)
          if (i < rows) sum[i] += table[k * basis.size + first + i] * change;
      }
    }
    SKUA_UNROLL
    for (int i = 0; i < rows_per_thread; i++)
      if (i < rows) matrices[(int64_t(cell) * basis.size + first + i) * basis.size + j] = sum[i];
  }
};

template <int Jet>
struct JetKernels {
  static void interpolate(const skua_tabulation &basis, skua_cells cells, skua_coefficients field, bool with_derivatives, Scalar *jets)
  {
    const int64_t threads = int64_t(cells.count) * basis.points * basis.components;
    if (with_derivatives) for_each(threads, InterpolateJets<Jet, Jet>{basis, cells, field, jets});
    else for_each(threads, InterpolateJets<Jet, 1>{basis, cells, field, jets});
  }

  static void integrate(const skua_tabulation &basis, skua_cells cells, const Scalar *jets, Scalar *out)
  {
    for_each(int64_t(cells.count) * basis.size, IntegrateJets<Jet>{basis, cells, jets, out});
  }

  static void integrate_matrices(const skua_tabulation &basis, skua_cells cells, const Scalar *slopes, Scalar *matrices)
  {
    const IntegrateMatrices<Jet> kernel = {basis, cells, slopes, matrices};
    for_each(kernel.threads(), kernel);
  }
};

template <class Work>
skua_status in_dimension(const skua_tabulation &basis, const Work &work)
{
  return guarded([&] {
    if (basis.dimension == 1) work(JetKernels<2>());
    else if (basis.dimension == 2) work(JetKernels<3>());
    else work(JetKernels<4>());
  });
}

} // namespace

skua_status skua_interpolate_jets(skua_tabulation basis, skua_cells cells, skua_coefficients field, int with_derivatives, skua_scalar *jets)
{
  return in_dimension(basis, [&](auto kernels) { kernels.interpolate(basis, cells, field, with_derivatives, jets); });
}

skua_status skua_integrate_jets(skua_tabulation basis, skua_cells cells, const skua_scalar *jets, skua_scalar *out)
{
  return in_dimension(basis, [&](auto kernels) { kernels.integrate(basis, cells, jets, out); });
}

skua_status skua_integrate_matrices(skua_tabulation basis, skua_cells cells, const skua_scalar *slopes, skua_scalar *matrices)
{
  return in_dimension(basis, [&](auto kernels) { kernels.integrate_matrices(basis, cells, slopes, matrices); });
}

skua_status skua_add_up_points(skua_index cells, int points, int count, int step, const skua_scalar *rows, skua_scalar *out)
{
  return guarded([&] {
    for_each(
        int64_t(cells) * count, KOKKOS_LAMBDA(int64_t i) {
          const Scalar *own = rows + (i % count * step * cells + i / count) * points;
          Scalar        sum = 0;
          for (int q = 0; q < points; q++) sum += own[q];
          out[i] = sum;
        });
  });
}
