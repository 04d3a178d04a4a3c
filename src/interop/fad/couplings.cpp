// A *corner* is one place in the table: one unknown of one element. So it is also one row of an element's matrix.
#include "interop/fad/couplings.h"
#include "interop/csr/pattern.hpp"
#include "interop/csr/product.h"
#include "interop/primitives/reduction.hpp"
#include "interop/runtime/memory.h"

#include <algorithm>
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

// Each thread looks at one corner of the batch. If that is its unknown's first there, the whole warp adds the rows of all the unknown's
// corners in the batch, one after the other. Its threads share each row, and never meet in one entry, unless an element repeats an
// unknown. Then one thread does all.
struct AddRows {
  int             size, threads;
  Index           begin, end; // the batch's corners
  const Index    *unknown, *first_corner, *corner, *start, *wide;
  const uint16_t *narrow;
  const Scalar   *matrices;
  Scalar         *values;

  // With more, a warp's unknowns would wait too long for their turns.
  static constexpr int corners_a_warp = std::min(16, warp_threads);

  // Loads of terms that are under way while the sums are updated.
  static constexpr int in_flight = 4;

  // The corners from `first` on in the list, and where their sums begin.
  struct Job {
    Index first, count, sums;
  };

  SKUA_INLINE Job job_of(int64_t own) const
  {
    const Index row = own < end ? unknown[own] : -1;
    if (row < 0) return {};
    const Index last = first_corner[row + 1], p = first_where(first_corner[row], last, [&](Index q) { return corner[q] >= begin; });
    if (p == last || corner[p] != own) return {};
    return {p, first_where(p, last, [&](Index q) { return corner[q] >= end; }) - p, start[row]};
  }

  SKUA_INLINE Index offset_of(int64_t entry) const { return !narrow ? wide[entry] : narrow[entry] == nowhere ? -1 : Index(narrow[entry]); }

  SKUA_INLINE void add(Warp warp, Job job) const
  {
    for (Index p = job.first, last = p + job.count, done = 0; p < last;) {
      Index  offset[in_flight];
      Scalar term[in_flight];
      SKUA_UNROLL
      for (int d = 0; d < in_flight; d++) {
        const Index j    = done + warp.thread;
        const bool  adds = p < last && j < size && warp.thread < threads;
        offset[d]        = adds ? offset_of(int64_t(corner[p]) * size + j) : -1;
        term[d]          = adds ? matrices[int64_t(corner[p] - begin) * size + j] : 0;
        done += threads;
        if (done < size) continue;
        done = 0;
        p++;
      }
      SKUA_UNROLL
      for (int d = 0; d < in_flight; d++) {
        if (offset[d] >= 0) values[job.sums + offset[d]] += term[d];
        vendor::sync_warp();
      }
    }
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const Job own = warp.thread < corners_a_warp ? job_of(begin + w * corners_a_warp + warp.thread) : Job{};
    for (int thread = 0; thread < corners_a_warp; thread++)
      if (warp.shuffle(own.count, thread)) add(warp, warp.shuffle(own, thread));
  }
};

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

skua_status skua_couplings_add(const skua_couplings *couplings, skua_index first, skua_index count, const skua_scalar *matrices,
                               skua_scalar *values)
{
  return guarded([&] {
    const int     size = couplings->elements.count;
    const AddRows add{size,
                      couplings->has_repeats ? 1 : warp_threads,
                      first * size,
                      (first + count) * size,
                      couplings->elements.nodes,
                      couplings->corners.start.data(),
                      couplings->corners.item.data(),
                      couplings->start.data(),
                      couplings->wide.data(),
                      couplings->narrow.data(),
                      matrices,
                      values};
    for_each_warp(divide_up<int64_t>(add.end - add.begin, AddRows::corners_a_warp), add);
  });
}
