// A *corner* is one place in the table: one unknown of one element. So it is also one row of an element's matrix.
#include "interop/fad/couplings.h"
#include "interop/csr/pattern.hpp"
#include "interop/csr/product.h"
#include "interop/primitives/reduction.hpp"
#include "interop/runtime/memory.h"

#include <memory>

using namespace skua;

struct skua_couplings {
  skua_table   elements;
  Arrangement  corners;     // a row for each unknown, whose columns are its elements and whose items are its corners there
  bool         has_repeats; // whether an element has the same unknown twice
  Index        count;
  Array<Index> start, column; // of the sum

  // Where each entry of each element's matrix lies in its row of the sum. The second is for a sum with very long rows.
  Array<uint16_t> narrow;
  Array<Index>    wide;
};

namespace {

constexpr uint16_t nowhere = UINT16_MAX; // in `narrow`; it is -1 in `wide`

SKUA_INLINE bool is_free(const skua_unknowns &unknowns, Index unknown) { return unknown >= 0 && unknowns.global[unknown] >= 0; }

// An item for each corner, at (unknown, element) or the reverse. After those, each unknown of the diagonal is an element by itself.
Places corner_places(skua_table elements, skua_unknowns unknowns, skua_diagonal diagonal, bool by_unknown)
{
  const int64_t corners = int64_t(elements.sites) * elements.count;
  Places        places(checked_index(corners + diagonal.count));
  Index        *row = places.row.data(), *column = places.column.data();
  for_each(
      places.row.size(), KOKKOS_LAMBDA(int64_t i) {
        const Index unknown = i < corners ? elements.nodes[i] : diagonal.unknown[i - corners];
        const auto  element = Index(i < corners ? i / elements.count : elements.sites + i - corners);
        row[i]              = i < corners && !is_free(unknowns, unknown) ? -1 : by_unknown ? unknown : element;
        column[i]           = by_unknown ? element : unknown;
      });
  return places;
}

void find_offsets(skua_couplings &sum, skua_unknowns unknowns)
{
  const skua_table elements = sum.elements;
  const Index     *start = sum.start.data(), *column = sum.column.data();
  const int64_t    entries = int64_t(elements.sites) * elements.count * elements.count;
  const int64_t    longest = reduce<Largest<int64_t>>(
      sum.corners.rows, KOKKOS_LAMBDA(int64_t row) { return int64_t(start[row + 1] - start[row]); });

  if (longest <= nowhere) sum.narrow = Array<uint16_t>(entries);
  else sum.wide = Array<Index>(entries);
  uint16_t *narrow = sum.narrow.data();
  Index    *wide   = sum.wide.data();
  for_each(
      entries, KOKKOS_LAMBDA(int64_t i) {
        const int64_t corner = i / elements.count;
        const Index   row = elements.nodes[corner], wanted = elements.nodes[corner - corner % elements.count + i % elements.count];
        Index         offset = -1;
        if (is_free(unknowns, row) && is_free(unknowns, wanted))
          offset = first_where(start[row], start[row + 1], [&](Index p) { return column[p] >= wanted; }) - start[row];
        if (narrow) narrow[i] = uint16_t(offset);
        else wide[i] = offset;
      });
}

} // namespace

// The sum has the pattern of a product: unknowns by elements, times elements by unknowns.
skua_status skua_couplings_create(skua_table elements, skua_unknowns unknowns, skua_diagonal diagonal, skua_couplings **couplings)
{
  std::unique_ptr<skua_couplings> sum;
  std::unique_ptr<skua_pattern>   by_element;
  skua_product                   *product = nullptr;

  skua_status status = guarded([&] {
    const Index sites = checked_index(int64_t(elements.sites) + diagonal.count);
    sum               = std::make_unique<skua_couplings>();
    sum->elements     = elements;
    sum->corners      = arrange(unknowns.count, sites, corner_places(elements, unknowns, diagonal, true));
    by_element        = std::make_unique<skua_pattern>(sites, unknowns.count, corner_places(elements, unknowns, diagonal, false), 0);
  });
  if (status != SKUA_OK) return status;
  const skua_csr A = sum->corners.csr(), B = by_element->merged.csr();
  status = skua_product_create(&A, &B, &product);
  if (status != SKUA_OK) return status;
  status = guarded([&] {
    const skua_csr pattern = skua_product_csr(product, nullptr);
    sum->has_repeats       = A.entries != B.entries;
    sum->count             = pattern.entries;
    sum->start             = Array<Index>::copy_of(pattern.start, unknowns.count + 1);
    sum->column            = Array<Index>::copy_of(pattern.column, pattern.entries);
  });
  skua_product_destroy(&product);
  if (status != SKUA_OK) return status;
  return guarded([&] {
    find_offsets(*sum, unknowns);
    *couplings = sum.release();
  });
}

void skua_couplings_destroy(skua_couplings **couplings) { delete std::exchange(*couplings, nullptr); }

skua_index skua_couplings_count(const skua_couplings *couplings) { return couplings->count; }

skua_status skua_couplings_list(skua_couplings *couplings, skua_unknowns unknowns, skua_entries entries)
{
  return guarded([&] {
    const Array<Index> columns = std::move(couplings->column);
    const Index       *start = couplings->start.data(), *column = columns.data(), rows = couplings->corners.rows;
    for_each(
        couplings->count, KOKKOS_LAMBDA(int64_t p) {
          const Index row   = unknowns.global[first_where(Index(0), rows, [&](Index r) { return start[r + 1] > p; })];
          entries.row[p]    = row < 0 ? -1 - row : row;
          entries.column[p] = row < 0 ? -1 - row : unknowns.global[column[p]];
        });
  });
}

skua_status skua_couplings_reset(const skua_couplings *couplings, skua_diagonal diagonal, skua_scalar value, skua_scalar *values)
{
  const skua_status status = skua_clear(values, size_t(couplings->count) * sizeof *values);
  if (status != SKUA_OK) return status;
  return guarded([&] {
    const Index *start = couplings->start.data();
    for_each(
        diagonal.count, KOKKOS_LAMBDA(int64_t k) { values[start[diagonal.unknown[k]]] = value; });
  });
}

// The warp of an unknown's first corner in the batch adds the rows of all its corners there, one after the other. Its threads share each
// row, and never meet in one entry, unless an element repeats an unknown. Then one thread does all.
skua_status skua_couplings_add(const skua_couplings *couplings, skua_index first, skua_index count, const skua_scalar *matrices,
                               skua_scalar *values)
{
  return guarded([&] {
    const int       size = couplings->elements.count, threads = couplings->has_repeats ? 1 : warp_threads;
    const Index     begin = first * size, end = begin + count * size;
    const Index    *unknown = couplings->elements.nodes, *start = couplings->start.data(), *wide = couplings->wide.data();
    const Index    *first_corner = couplings->corners.start.data(), *corner = couplings->corners.item.data();
    const uint16_t *narrow = couplings->narrow.data();
    for_each_warp(
        end - begin, KOKKOS_LAMBDA(Warp warp, int64_t w) {
          const Index row = unknown[begin + w];
          if (row < 0) return;
          const Index last = first_corner[row + 1];
          Index       p    = first_where(first_corner[row], last, [&](Index q) { return corner[q] >= begin; });
          if (p == last || corner[p] != begin + w) return;
          Scalar *sums = values + start[row];
          for (; p < last && corner[p] < end; p++) {
            const Scalar *terms   = matrices + int64_t(corner[p] - begin) * size;
            const int64_t offsets = int64_t(corner[p]) * size;
            for (int j = warp.thread; j < size && warp.thread < threads; j += threads) {
              const Index offset = narrow ? Index(narrow[offsets + j]) : wide[offsets + j];
              if (offset != (narrow ? Index(nowhere) : -1)) sums[offset] += terms[j];
            }
            vendor::sync_warp();
          }
        });
  });
}
