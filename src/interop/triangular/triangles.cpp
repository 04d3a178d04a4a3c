// Puts a matrix into the places of its schedule.
#include "interop/primitives/reduction.hpp"
#include "interop/triangular/triangles.hpp"

#include <memory>

using namespace skua;

namespace {

// A warp takes a few levels' time to fetch a slice, so that many must be under way. More warps would only crowd the cache with their
// waiting.
constexpr int64_t levels_ahead = 4;

Array<Index> upload(const std::vector<Index> &list)
{
  Array<Index> array(int64_t(list.size()));
  copy(array.data(), list.data(), array.bytes());
  return array;
}

// The place of each stored row or column, and the reverse. `stored` may be empty, for the identity.
void invert(const Array<Index> &places, const Array<Index> &stored, Index all_places, Array<Index> &place_of, Array<Index> &stored_at)
{
  place_of           = Array<Index>(places.size());
  stored_at          = Array<Index>(all_places);
  const Index *place = places.data(), *of = stored.data();
  Index       *to = place_of.data(), *at = stored_at.data();
  flush();
  vendor::start_fill(at, unset_byte, stored_at.bytes());
  for_each(
      places.size(), KOKKOS_LAMBDA(int64_t i) {
        const Index k = of ? of[i] : Index(i);
        to[k]         = place[i];
        at[place[i]]  = k;
      });
}

// For a symmetric matrix, the list comes twice: the second time, the upper triangle goes below the diagonal.
Places place_entries(const skua_triangles &T, skua_entries entries, const Index *row_place, const Index *column_place)
{
  const bool   symmetric = T.upper_only;
  const Index *number = T.number.data(), *block = T.block.data();
  Places       places(checked_index(int64_t(entries.count) * (symmetric ? 2 : 1)));
  Index       *row = places.row.data(), *column = places.column.data();
  for_each(
      entries.count, KOKKOS_LAMBDA(int64_t e) {
        const Index p = row_place[entries.row[e]], q = column_place[entries.column[e]];
        const bool  dropped = p != q && (symmetric ? number[q] < number[p] : block && block[entries.row[e]] == block[entries.column[e]]);
        row[e]              = dropped ? -1 : p;
        column[e]           = q;
        if (!symmetric) return;
        row[entries.count + e]    = dropped || p == q ? -1 : q;
        column[entries.count + e] = p;
      });
  return places;
}

void fold_items(Arrangement &pattern, Index entries)
{
  Index *item = pattern.item.data();
  for_each(
      pattern.item.size(), KOKKOS_LAMBDA(int64_t p) { item[p] %= entries; });
}

// Whether every wait will end: each row has one diagonal entry, so it gives a result, and needs no other row of its own slice.
bool fits_schedule(const skua_triangles &T)
{
  const PlacedView A(T.matrix);
  const Index     *number = T.number.data(), slice_rows = warp_threads / T.row_threads;
  return find_first(
             T.places, KOKKOS_LAMBDA(int64_t place) {
               const Index begin = A.start[place], diagonal = A.diagonal[place], end = A.start[place + 1];
               const Index slice = Index(place) / slice_rows * slice_rows;
               if (number[place] < 0) return false;
               return diagonal == end || A.column[diagonal] != place || (diagonal > begin && A.column[diagonal - 1] >= slice) ||
                      (diagonal + 1 < end && A.column[diagonal + 1] < slice + slice_rows);
             }) < 0;
}

// Where each row's values begin, and where the columns of its block do.
void locate_blocks(skua_triangles &T, skua_entries entries)
{
  T.block_start      = Array<Index>(T.rows);
  T.block_column     = Array<Index>(T.rows);
  T.inverse          = Array<skua_scalar>(int64_t(T.rows) * SKUA_MOST_BLOCK_ROWS);
  T.scaled_rhs       = Array<skua_scalar>(T.rows);
  const Index *block = T.block.data();
  Index       *start = T.block_start.data(), *column = T.block_column.data();
  for_each(
      entries.count, KOKKOS_LAMBDA(int64_t e) {
        const Index row = entries.row[e];
        if (e == 0 || entries.row[e - 1] != row) start[row] = Index(e);
        if (entries.column[e] == block[row]) column[row] = Index(e);
      });
}

} // namespace

void PlacedMatrix::complete()
{
  diagonal           = Array<Index>(pattern.rows);
  value              = Array<skua_scalar>(pattern.column.size());
  const Index *start = pattern.start.data(), *column = pattern.column.data();
  Index       *found = diagonal.data();
  for_each(
      pattern.rows, KOKKOS_LAMBDA(int64_t place) {
        found[place] = first_where(start[place], start[place + 1], [&](Index p) { return column[p] >= place; });
      });
}

skua_status skua_triangles_create(const skua_schedule *s, skua_entries entries, skua_triangles **result)
{
  return guarded([&] {
    auto T         = std::make_unique<skua_triangles>();
    T->rows        = Index(s->place.size());
    T->places      = s->places;
    T->row_threads = s->row_threads;
    T->upper_only  = s->upper_only;
    T->warps       = Index(lesser<int64_t>(levels_ahead * s->widest, s->places / (warp_threads / s->row_threads)));
    T->block       = upload(s->block);

    const Array<Index> place = upload(s->place);
    Array<Index>       row_place, column_place;
    invert(place, {}, s->places, row_place, T->number);
    if (!s->row.empty()) invert(place, upload(s->row), s->places, row_place, T->stored_row);
    if (!s->column.empty()) invert(place, upload(s->column), s->places, column_place, T->stored_column);
    T->matrix.pattern =
        arrange(s->places, s->places, place_entries(*T, entries, row_place.data(), (s->column.empty() ? place : column_place).data()));
    if (s->upper_only) fold_items(T->matrix.pattern, entries.count);
    T->matrix.complete();
    if (!fits_schedule(*T))
      throw Failure(SKUA_DEVICE_FAILURE, "the matrix's columns were changed in place after it was copied there. Make a new matrix instead");
    if (!s->block.empty()) locate_blocks(*T, entries);
    T->scale   = Array<skua_scalar>(s->places);
    T->results = Array<skua_scalar>(2 * (int64_t(s->places) + 1));
    *result    = T.release();
  });
}

void skua_triangles_destroy(skua_triangles **triangles)
{
  delete *triangles;
  *triangles = nullptr;
}

skua_index skua_triangles_entries(const skua_triangles *triangles) { return Index(triangles->matrix.value.size()); }
