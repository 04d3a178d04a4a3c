// A transposed multiply reads a layout of its own: scattering into y would need atomics, and the bits would vary.
#include "interop/csr/arrange.hpp"
#include "interop/layout/map_entries.hpp"

#include <memory>

using namespace skua;

namespace {

// The items are A's positions.
Arrangement transposed_pattern(const skua_layout &A)
{
  const Places places(A.entries());
  Index       *row = places.row.data(), *column = places.column.data();
  for_each_entry(
      A.view(), KOKKOS_LAMBDA(const Entry &entry) {
        row[entry.position]    = entry.column;
        column[entry.position] = entry.row;
      });
  return arrange(A.columns, A.rows, places);
}

void refresh(const skua_layout &A, skua_layout &transpose)
{
  const Index  *origin = transpose.origin.data();
  const double *from   = A.value.data();
  double       *to     = transpose.value.data();
  for_each(
      A.entries(), KOKKOS_LAMBDA(int64_t p) { to[p] = from[origin[p]]; });
}

} // namespace

skua_status skua_layout_create_transpose(const skua_layout *A, skua_encoding encoding, skua_layout **transpose)
{
  return guarded([&] {
    const Arrangement pattern = transposed_pattern(*A);
    auto              result  = std::make_unique<skua_layout>(pattern.csr(), encoding);
    result->origin            = Array<Index>(A->entries());
    const Index *item         = pattern.item.data();
    Index       *origin       = result->origin.data();
    for_each_entry(
        result->view(), KOKKOS_LAMBDA(const Entry &entry) { origin[entry.position] = item[entry.in_csr]; });
    refresh(*A, *result);
    *transpose = result.release();
  });
}

skua_status skua_layout_refresh_transpose(const skua_layout *A, skua_layout *transpose)
{
  return guarded([&] { refresh(*A, *transpose); });
}
