#include "interop/csr/residual.h"
#include "interop/csr/arrange.hpp"
#include "interop/csr/rows.hpp"

using namespace skua;

skua_status skua_csr_residual(const skua_csr *matrix, const skua_scalar *x, skua_real x_max, const skua_scalar *b, skua_real b_max,
                              skua_scalar *r, skua_scalar *share)
{
  return guarded([&] {
    const skua_csr A = *matrix;
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) {
          Scalar sum  = 0;
          Real   norm = 0, size = 0;
          row.each([&](Index p) {
            const Scalar term = A.value[p] * x[A.column[p]];
            sum += term;
            size += magnitude(term);
            norm += magnitude(A.value[p]);
          });
          sum  = row.join(sum);
          size = row.join(size);
          norm = row.join(norm);
          if (!row.leads) return;
          const Scalar rest = b[row.index] - sum;
          r[row.index]      = rest;
          share[row.index]  = rest == 0 ? 0 : magnitude(rest) / lesser(norm * x_max + magnitude(b[row.index]), 4 * (size + b_max));
        });
  });
}

skua_status skua_csr_probe(const skua_csr *matrix, skua_scalar *b)
{
  return guarded([&] {
    const skua_csr A = *matrix;
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) {
          Real norm = 0;
          row.each([&](Index p) { norm += magnitude(A.value[p]); });
          norm = row.join(norm);
          // The sine's last digits are noise. They give magnitudes up to 1, of either sign.
          if (row.leads) b[row.index] = (norm == 0 ? 1 : norm) * Real(fmod(1e6 * sin(double(row.index) + 1), 1.0));
        });
  });
}

skua_status skua_csr_transpose(const skua_csr *matrix, skua_csr *transpose)
{
  return guarded([&] {
    const skua_csr A = *matrix;
    const Places   places(A.entries);
    Index *const to_row = places.row.data(), *const to_column = places.column.data();
    for_each_row<writing>(
        A, KOKKOS_LAMBDA(const Row &row) {
          row.each([&](Index p) {
            to_row[p]    = A.column[p];
            to_column[p] = row.index;
          });
        });
    Arrangement   order = arrange(A.columns, A.rows, places);
    Array<Scalar> values(A.entries);
    Scalar *const value = values.data();
    const Index  *item  = order.item.data();
    for_each(
        A.entries, KOKKOS_LAMBDA(int64_t p) { value[p] = A.value[item[p]]; });
    *transpose = {A.columns, A.rows, A.entries, order.start.disown(), order.column.disown(), values.disown()};
  });
}
