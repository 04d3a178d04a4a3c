// The multiply's format, and the way through it.
//
// Consecutive rows form a slice, one row for each lane of a warp. A slice's values take the same range of positions as
// in CSR, reordered: the first entry of each row, then the second entry of each row that has one, and so on. So a warp
// reads consecutive memory with no padding, and neighbouring rows stay neighbours, which keeps their reads of x together.
// A CPU would pay for every lane that has run out. So there, a slice whose rows differ in length stays in CSR order.
//
// A long row would leave its slice's other lanes idle. It follows the short rows' entries in CSR order, and is cut into
// segments that get a warp each.
//
// If most rows are empty, as in the block that couples to other ranks, only the others get a slot in a slice.
//
// A matrix of dense blocks is laid out as the smaller matrix that has one entry for each, with no long or slotless rows. On a GPU a step's
// blocks are interleaved too: the first value of each, then the second, and so on. On a CPU a block's values stay together.
#pragma once

#include "interop/runtime/warp.hpp"

namespace skua {

// An offset among a layout's values. A narrow one saves a GPU registers, and a wide one saves a CPU a conversion for each address.
using Position = std::conditional_t<vendor::gpu, Index, int64_t>;

struct Slice {
  Index start; // the position of its first value
  Index shift; // from the position of a value to that of its column, in `near` or `far`
  Index base;  // what `near` counts from; negative if the columns are in `far`
};

struct Segment {
  Index slot;
  Index position; // of its first value
  Index skipped;  // entries of the row before it
};

// Long enough to pay for a warp's sum, and short enough that a huge row fills the device.
constexpr Index segment_length = 1024;

// Where the values of a block lie, by rows.
struct Spread {
  Position first, stride;

  SKUA_INLINE Position operator[](int c) const { return first + c * stride; }
};

// What kernels capture of a layout, without its values.
struct Slices {
  Index           slots, segment_count;
  int             longest_short_row;
  const Index    *start;  // each slot's offset in CSR, and the end
  const Index    *row_of; // null if every row has a slot
  const Slice    *slices;
  const Segment  *segments;
  const uint16_t *pattern_of; // each slot's place in `patterns`; null if the columns are in `near` and `far`
  const Index    *patterns;   // a length, then that many of column - row
  const uint16_t *near;
  const Index    *far;
  int             block; // its rows and columns

  SKUA_INLINE Index row(Index slot) const { return row_of ? row_of[slot] : slot; }
  SKUA_INLINE Index length(Index slot) const { return start[slot + 1] - start[slot]; }
  SKUA_INLINE bool  is_short(Index slot) const { return slot < slots && length(slot) <= longest_short_row; }

  SKUA_INLINE Index segment_end(const Segment &segment) const
  {
    return segment.position + lesser(segment_length, length(segment.slot) - segment.skipped);
  }

  // A slice with a long row keeps its columns in `far`.
  SKUA_INLINE const Index *segment_columns(const Segment &segment) const { return far + slices[segment.slot / warp_lanes].shift; }

  // A warp for each segment, first because they take longest, then one for each slice.
  int64_t warps() const { return int64_t(segment_count) + divide_up<Index>(slots, warp_lanes); }
};

template <class Value>
struct SlicesOf : Slices {
  const Value *value;
};

// The columns of a layout that has no slices, but keeps its rows as in CSR.
struct PlainRows {
  const Index    *base; // what each row's `near` columns count from; null for 0
  const uint16_t *near;
  const Index    *far; // null if the columns are in `near`

  // Calls work(column), where column(position) decodes a column of this row.
  template <class Work>
  SKUA_INLINE void open(Index row, const Work &work) const
  {
    if (far) return work([&](Index p) { return far[p]; });
    const Index least = base ? base[row] : 0;
    work([&](Index p) { return least + near[p]; });
  }
};

// Entries that a GPU's lane loads before it uses the first. More hide latency; too many cost registers.
constexpr int slice_depth = 4;

// A warp's place in the short rows of a slice.
struct Cursor {
  Position     first_slot, next;
  PerLane<int> length;         // -1 where the lane has no short row
  int          step_width = 0; // the lanes that have an entry in the step that begins at `next`

  // Where the values of the block lie that walk() has given to `first` as k and p.
  SKUA_INLINE Spread spread(int k, Position p, int size) const
  {
    if (!vendor::gpu || k < 0) return {p * size * size, 1};
    return {next * size * size + (p - next), step_width};
  }

  SKUA_INLINE Index slot(const Slices &A, int lane) const { return lesser<Index>(first_slot + lane, A.slots - 1); }

  SKUA_INLINE bool interleaved(Warp warp) const
  {
    int differ = 0;
    warp.each([&](int lane) { differ |= length[lane] ^ length[0]; });
    return !differ;
  }

  // For each entry, in each row's order: use(lane, then(first(lane, k, position))). On a GPU each stage is done for several
  // entries before the next begins, so that the loads in `first`, and those in `then` that depend on them, are in flight together.
  // A lane whose row has ended loads too, with k = -1 and a position that is safe to read: that is faster than a branch.
  template <int Depth = slice_depth, class First, class Then, class Use>
  SKUA_INLINE void walk(Warp warp, const First &first, const Then &then, const Use &use)
  {
    if constexpr (vendor::gpu) {
      const Position safe = next;
      for (int k = 0, width = warp.max(length); k < width; k += Depth) {
        PerLane<decltype(first(0, 0, next))>       once[Depth];
        PerLane<decltype(then(first(0, 0, next)))> twice[Depth];
        SKUA_UNROLL
        for (int d = 0; d < Depth; d++) {
          const auto   present = [&](int lane) { return k + d < length[lane]; };
          PerLane<int> number;
          step_width = warp.enumerate(number, present);
          warp.each([&](int lane) { once[d][lane] = first(lane, present(lane) ? k + d : -1, present(lane) ? next + number[lane] : safe); });
          next += step_width;
        }
        SKUA_UNROLL
        for (int d = 0; d < Depth; d++) warp.each([&](int lane) { twice[d][lane] = then(once[d][lane]); });
        SKUA_UNROLL
        for (int d = 0; d < Depth; d++)
          warp.each([&](int lane) {
            if (k + d < length[lane]) use(lane, twice[d][lane]);
          });
      }
    } else if (interleaved(warp)) {
      for (int k = 0; k < length[0]; k++, next += warp_lanes) warp.each([&](int lane) { use(lane, then(first(lane, k, next + lane))); });
    } else {
      for (int lane = 0; lane < warp_lanes; lane++)
        for (int k = 0; k < length[lane]; k++) use(lane, then(first(lane, k, next++)));
    }
  }
};

// Two ways to load a value. Far columns mean scattered reads of x, which then needs the cache more than the matrix does.
struct ReadCached {
  template <class T>
  SKUA_INLINE T operator()(const T *address) const
  {
    return *address;
  }
};

struct ReadPassing {
  template <class T>
  SKUA_INLINE T operator()(const T *address) const
  {
    return vendor::read_passing(address);
  }
};

// Calls work(cursor, column, read), where column(lane, k, position) decodes a column, and `read` is the way to load this slice's values.
template <class Work>
SKUA_INLINE void open_slice(const Slices &A, Warp warp, Index s, const Work &work)
{
  const Slice slice = A.slices[s];
  Cursor      cursor{Position(s) * warp_lanes, slice.start, {}};
  if (A.pattern_of) {
    PerLane<int> pattern;
    warp.each([&](int lane) {
      pattern[lane]       = A.pattern_of[cursor.slot(A, lane)];
      cursor.length[lane] = cursor.first_slot + lane < A.slots ? int(A.patterns[pattern[lane]]) : -1;
    });
    return work(
        cursor,
        [&](int lane, int k, Position) {
          const Position column = cursor.first_slot + lane + A.patterns[pattern[lane] + 1 + k];
          return vendor::gpu && k < 0 ? 0 : column;
        },
        ReadCached());
  }
  warp.each([&](int lane) { cursor.length[lane] = A.is_short(cursor.first_slot + lane) ? int(A.length(cursor.first_slot + lane)) : -1; });
  if (slice.base >= 0)
    work(
        cursor, [&](int, int, Position position) { return Position(slice.base) + A.near[position + slice.shift]; }, ReadCached());
  else
    work(
        cursor, [&](int, int, Position position) { return Position(vendor::read_passing(A.far + (position + slice.shift))); },
        ReadPassing());
}

} // namespace skua
