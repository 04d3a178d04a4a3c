#include "interop/layout/transpose.hpp"
#include "interop/csr/arrange.hpp"
#include "interop/layout/map_entries.hpp"

#include <memory>

using namespace skua;

namespace {

// The items are A's positions.
Arrangement transposed_pattern(const Slicing &A)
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

} // namespace

Slicing skua::transposed(const Slicing &A, skua_encoding encoding)
{
  const Arrangement pattern = transposed_pattern(A);
  Slicing           result(pattern.csr(), encoding);
  result.origin       = Array<Index>(A.entries());
  const Index *item   = pattern.item.data();
  Index       *origin = result.origin.data();
  for_each_entry(
      result.view(), KOKKOS_LAMBDA(const Entry &entry) { origin[entry.position] = item[entry.in_csr]; });
  return result;
}

skua_status skua_layout_create_transpose(const skua_layout *A, skua_encoding encoding, skua_layout **transpose)
{
  return guarded([&] {
    auto result = std::make_unique<skua_layout>(transposed(*A, encoding));
    refresh_transpose(*A, *result);
    *transpose = result.release();
  });
}

skua_status skua_layout_refresh_transpose(const skua_layout *A, skua_layout *transpose)
{
  return guarded([&] { refresh_transpose(*A, *transpose); });
}
