// A *corner* is one place in the table: one unknown of one element. So it is also one row of an element's matrix.
#include "interop/fad/couplings.h"
#include "interop/csr/pattern.hpp"
#include "interop/csr/product.h"
#include "interop/primitives/reduction.hpp"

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

// An item for each corner, at (unknown, element) or the reverse.
Places corner_places(skua_table elements, bool by_unknown)
{
  Places places(checked_index(int64_t(elements.sites) * elements.count));
  Index *row = places.row.data(), *column = places.column.data();
  for_each(
      places.row.size(), KOKKOS_LAMBDA(int64_t corner) {
        const Index unknown = elements.nodes[corner], element = Index(corner / elements.count);
        row[corner]    = by_unknown || unknown < 0 ? unknown : element;
        column[corner] = by_unknown ? element : unknown;
      });
  return places;
}

void find_offsets(skua_couplings &sum)
{
  const skua_table elements = sum.elements;
  const Index     *start = sum.start.data(), *column = sum.column.data();
  const int64_t    entries = int64_t(elements.sites) * elements.count * elements.count;
  const int64_t    longest = reduce<Largest<int64_t>>(
      sum.corners.rows, KOKKOS_LAMBDA(int64_t row) { return int64_t(start[row + 1] - start[row]); });

  if (longest <= UINT16_MAX) sum.narrow = Array<uint16_t>(entries);
  else sum.wide = Array<Index>(entries);
  uint16_t *narrow = sum.narrow.data();
  Index    *wide   = sum.wide.data();
  for_each(
      entries, KOKKOS_LAMBDA(int64_t i) {
        const int64_t corner = i / elements.count;
        const Index   row = elements.nodes[corner], wanted = elements.nodes[corner - corner % elements.count + i % elements.count];
        if (row < 0 || wanted < 0) return;
        const Index offset = first_where(start[row], start[row + 1], [&](Index p) { return column[p] >= wanted; }) - start[row];
        if (narrow) narrow[i] = uint16_t(offset);
        else wide[i] = offset;
      });
}

} // namespace

// The sum has the pattern of a product: unknowns by elements, times elements by unknowns.
skua_status skua_couplings_create(skua_table elements, skua_index unknowns, skua_couplings **couplings)
{
  std::unique_ptr<skua_couplings> sum;
  std::unique_ptr<skua_pattern>   by_element;
  skua_product                   *product = nullptr;

  skua_status status = guarded([&] {
    sum           = std::make_unique<skua_couplings>();
    sum->elements = elements;
    sum->corners  = arrange(unknowns, elements.sites, corner_places(elements, true));
    by_element    = std::make_unique<skua_pattern>(elements.sites, unknowns, corner_places(elements, false), 0);
  });
  if (status != SKUA_OK) return status;
  const skua_csr A = sum->corners.csr(), B = by_element->merged.csr();
  status = skua_product_create(&A, &B, &product);
  if (status != SKUA_OK) return status;
  status = guarded([&] {
    const skua_csr pattern = skua_product_csr(product, nullptr);
    sum->has_repeats       = A.entries != B.entries;
    sum->count             = pattern.entries;
    sum->start             = Array<Index>::copy_of(pattern.start, unknowns + 1);
    sum->column            = Array<Index>::copy_of(pattern.column, pattern.entries);
    find_offsets(*sum);
    *couplings = sum.release();
  });
  skua_product_destroy(&product);
  return status;
}

void skua_couplings_destroy(skua_couplings **couplings) { delete std::exchange(*couplings, nullptr); }

skua_index skua_couplings_count(const skua_couplings *couplings) { return couplings->count; }

skua_status skua_couplings_list(skua_couplings *couplings, const skua_index *global, skua_entries entries)
{
  return guarded([&] {
    const Array<Index> columns = std::move(couplings->column);
    const Index       *start = couplings->start.data(), *column = columns.data(), rows = couplings->corners.rows;
    for_each(
        couplings->count, KOKKOS_LAMBDA(int64_t p) {
          entries.row[p]    = global[first_where(Index(0), rows, [&](Index row) { return start[row + 1] > p; })];
          entries.column[p] = global[column[p]];
        });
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
          if (corner[p] != begin + w) return;
          Scalar *sums = values + start[row];
          for (; p < last && corner[p] < end; p++) {
            const Index  *columns = unknown + (corner[p] - corner[p] % size);
            const Scalar *terms   = matrices + int64_t(corner[p] - begin) * size;
            const int64_t offsets = int64_t(corner[p]) * size;
            for (int j = warp.thread; j < size && warp.thread < threads; j += threads)
              if (columns[j] >= 0) sums[narrow ? Index(narrow[offsets + j]) : wide[offsets + j]] += terms[j];
            vendor::sync_warp();
          }
        });
  });
}
