#include "interop/csr/columns.h"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

Csr take_columns(const skua_csr A, Index first, Index end)
{
  Csr        block(A.rows, end - first);
  Index     *length = block.start.data();
  const auto inside = KOKKOS_LAMBDA(Index p) { return A.column[p] >= first && A.column[p] < end; };
  for_each_row(
      A, KOKKOS_LAMBDA(const Row &row) {
        const Index count = row.count(inside);
        if (row.leads) length[row.index] = count;
      });
  const skua_csr B = block.allocate();
  for_each_row<writing>(
      A, KOKKOS_LAMBDA(const Row &row) {
        row.select(inside, B.start[row.index], [&](Index p, Index q) {
          B.column[q] = A.column[p] - first;
          B.value[q]  = A.value[p];
        });
      });
  return block;
}

} // namespace

skua_status skua_csr_join(const skua_csr blocks[2], skua_csr *whole)
{
  return guarded([&] {
    const skua_csr L = blocks[0], R = blocks[1];
    Csr            joined(L.rows, L.columns + R.columns);
    const skua_csr A = joined.allocate(checked_index(int64_t(L.entries) + R.entries));
    for_each(
        A.rows + 1, KOKKOS_LAMBDA(int64_t i) { A.start[i] = L.start[i] + R.start[i]; });
    for_each_row<writing>(
        A, KOKKOS_LAMBDA(const Row &row) {
          const Index left_end = L.start[row.index + 1], right_begin = R.start[row.index];
          row.each([&](Index p) {
            const bool left = p - right_begin < left_end;
            A.column[p]     = left ? L.column[p - right_begin] : L.columns + R.column[p - left_end];
            A.value[p]      = left ? L.value[p - right_begin] : R.value[p - left_end];
          });
        });
    *whole = joined.disown();
  });
}

skua_status skua_csr_split(const skua_csr *whole, skua_index split, skua_csr blocks[2])
{
  return guarded([&] {
    Csr left = take_columns(*whole, 0, split), right = take_columns(*whole, split, whole->columns);
    blocks[0] = left.disown();
    blocks[1] = right.disown();
  });
}
