// A matrix in the places of its schedule, and the way in which a kernel's rows wait for each other.
//
// One kernel does all levels. A row's result is its own signal: the array starts full of a NaN that no result has, and a row that needs
// an entry reads it until it changes. Warps draw their slices from a counter, so all that a warp waits for is held by warps that
// already run. It therefore cannot deadlock in any order of warps, and no sum depends on that order.
#pragma once

#include "interop/csr/arrange.hpp"
#include "interop/triangular/schedule.hpp"

namespace skua {

// Rows and columns are places.
struct PlacedMatrix {
  Arrangement        pattern;  // an entry's item is where its value comes from
  Array<Index>       diagonal; // for each place, where the entries before it end
  Array<skua_scalar> value;

  void complete();
};

struct PlacedView {
  const Index *start, *diagonal, *column;
  skua_scalar *value;

  explicit PlacedView(const PlacedMatrix &m)
      : start(m.pattern.start.data()), diagonal(m.diagonal.data()), column(m.pattern.column.data()), value(m.value.data())
  {
  }

  // An empty place has no diagonal either.
  SKUA_INLINE Index after_diagonal(Index place) const { return lesser<Index>(diagonal[place] + 1, start[place + 1]); }
};

constexpr int unset_byte = 0xff;

SKUA_INLINE bool is_unset(Real value)
{
  std::conditional_t<sizeof value == 8, int64_t, int32_t> bits;
  memcpy(&bits, &value, sizeof bits);
  return bits == -1;
}

// Input can hold the NaN that means "not ready", and arithmetic passes it on. So another NaN is written in its place.
SKUA_INLINE Real as_set(Real value) { return is_unset(value) ? Real(NAN) : value; }

// The parts of a complex result arrive one by one, so each is its own signal.
SKUA_INLINE bool         is_unset(skua_complex value) { return is_unset(value.re) || is_unset(value.im); }
SKUA_INLINE skua_complex as_set(skua_complex value) { return {as_set(value.re), as_set(value.im)}; }

SKUA_INLINE void publish(skua_scalar *to, skua_scalar value) { vendor::write_shared(to, as_set(value)); }

// Reads each source that is not null until it is set, and leaves them all null.
template <int N>
SKUA_INLINE void wait_for(const skua_scalar *(&source)[N], skua_scalar (&value)[N])
{
  for (bool waiting = true; waiting;) {
    waiting = false;
    SKUA_UNROLL
    for (int d = 0; d < N; d++)
      if (source[d]) value[d] = vendor::read_shared(source[d]);
    SKUA_UNROLL
    for (int d = 0; d < N; d++) {
      if (is_unset(value[d])) waiting = true;
      else source[d] = nullptr;
    }
  }
}

// Calls work(warp, place, lane, lanes) for every place, where `lane` counts the threads that share it.
template <class Work>
struct InOrder {
  Work      work;
  unsigned *drawn; // starts unset, that is at -1
  Index     slices;
  int       row_threads;
  bool      backward;

  SKUA_INLINE void operator()(Warp warp, int64_t /*w*/) const
  {
    for (;;) {
      const unsigned ticket = warp.shuffle(warp.thread == 0 ? Kokkos::atomic_fetch_add(drawn, 1U) + 1 : 0, 0);
      if (ticket >= unsigned(slices)) return;
      const Index slice = backward ? slices - 1 - Index(ticket) : Index(ticket);
      work(warp, slice * (warp_threads / row_threads) + warp.thread / row_threads, warp.thread % row_threads, row_threads);
    }
  }
};

// Multiples of the usual threads for a row, and of the usual number of rows that are under way.
struct Crew {
  int spread = 1, lead = 1;
};

// The sum over the threads that share a row.
template <class T>
SKUA_INLINE T join_row(Warp warp, T value, int row_threads)
{
  for (int distance = row_threads / 2; distance > 0; distance /= 2) value += warp.shuffle(value, warp.thread ^ distance);
  return value;
}

} // namespace skua

struct skua_triangles {
  using Index = skua::Index;
  template <class T>
  using Array = skua::Array<T>;

  Index rows = 0, places = 0, warps = 0;
  int   row_threads = 1;
  bool  upper_only  = false;

  // For each place, or -1 where it is empty: the ordering's number, and the stored row and column if those differ.
  Array<Index> number, stored_row, stored_column;

  skua::PlacedMatrix matrix, transpose;
  bool               transpose_stale = true;

  Array<skua_scalar> scale; // for each place: the inverse pivot, or what a sweep multiplies by
  skua_real          omega = 1;

  // Of blocks. For each row: its block's first row, where its values begin, and its row of the block's inverse.
  Array<Index>       block, block_start, block_column;
  Array<skua_scalar> inverse, scaled_rhs;

  // Two results by place. After each comes its counter of slices.
  Array<skua_scalar> results;

  const Index *row_at() const { return (stored_row.size() ? stored_row : number).data(); }
  const Index *column_at() const { return (stored_column.size() ? stored_column : number).data(); }
  skua_scalar *result(int k) const { return results.data() + k * (int64_t(places) + 1); }

  void unset_results(int first, int count) const
  {
    skua::flush();
    skua::vendor::start_fill(result(first), skua::unset_byte, count * (size_t(places) + 1) * sizeof(skua_scalar));
  }

  template <class Work>
  void in_order(int k, bool backward, const Work &work, skua::Crew crew = {}) const
  {
    const int   threads = row_threads * crew.spread;
    const Index slices  = places / (skua::warp_threads / threads);
    skua::for_each_warp(int64_t(warps) * crew.spread * crew.lead,
                        skua::InOrder<Work>{work, reinterpret_cast<unsigned *>(result(k) + places), slices, threads, backward});
  }
};
