// row_sums.hpp for the slices that a CPU meets most. It runs out of instructions before bandwidth, so these do without a Cursor.
#pragma once

#include "interop/layout/slices.hpp"

namespace skua::cpu_sums {

SKUA_INLINE bool is_whole(const Slices &A, int64_t first) { return first + warp_lanes <= A.slots; }

SKUA_INLINE bool has_one_pattern(const Slices &A, int64_t first)
{
  const uint16_t *pattern = A.pattern_of + first;
  return is_whole(A, first) && memcmp(pattern, pattern + 1, (warp_lanes - 1) * sizeof *pattern) == 0;
}

// For consecutive rows. A RowSum whose finish() has too many branches to be vectorised overloads this.
template <class RowSum>
SKUA_INLINE void finish_slice(const RowSum &op, Warp warp, int64_t first, const PerLane<typename RowSum::Number> &sum)
{
  warp.each([&](int lane) { op.finish(first + lane, sum[lane]); });
}

// The lanes' columns are consecutive, so x is read a vector at a time.
template <class Value, class RowSum>
SKUA_INLINE void sum_one_pattern(const Slices &A, const RowSum &op, Warp warp, int64_t first, const Value *value)
{
  const Index                     *pattern = A.patterns + A.pattern_of[first];
  PerLane<typename RowSum::Number> sum     = {};
  for (Index k = 1; k <= pattern[0]; k++, value += warp_lanes) {
    vendor::prefetch_ahead(value);
    warp.each([&](int lane) { sum[lane] += op.term(value[lane], op.factor(first + lane, first + pattern[k] + lane)); });
  }
  vendor::vectorise(sum.held);
  finish_slice(op, warp, first, sum);
}

// As Cursor::interleaved(), but it stops at the first row of another length.
template <class Length>
SKUA_INLINE bool is_interleaved(const Slices &A, int64_t first, const Length &length_of)
{
  if (!is_whole(A, first)) return false;
  for (int lane = warp_lanes - 1; lane > 0; lane--)
    if (length_of(first + lane) != length_of(first)) return false;
  return true;
}

// Sums the slice if it is in CSR order. Row `slot` has length_of(slot) entries, and column(slot, k, position) decodes the k-th.
template <class Value, class RowSum, class Length, class Column>
SKUA_INLINE bool try_row_by_row(const SlicesOf<Value> &A, const RowSum &op, Index s, const Length &length_of, const Column &column)
{
  const int64_t first = int64_t(s) * warp_lanes, end = lesser<int64_t>(first + warp_lanes, A.slots);
  if (is_interleaved(A, first, length_of)) return false;
  for (int64_t slot = first, next = A.slices[s].start; slot < end; slot++) {
    const int64_t row = A.row(Index(slot)), length = length_of(slot);
    if (length > A.longest_short_row) continue;
    typename RowSum::Number sum = 0;
    vendor::prefetch_ahead(A.value + next);
    for (int64_t k = 0; k < length; k++) sum += op.term(A.value[next + k], op.factor(row, column(slot, k, next + k)));
    op.finish(row, sum);
    next += length;
  }
  return true;
}

// Sums the slice's short rows. It gives false, and does nothing, if they are interleaved and have no common pattern.
template <class Value, class RowSum>
SKUA_INLINE bool try_slice(const SlicesOf<Value> &A, const RowSum &op, Warp warp, Index s)
{
  const int64_t first = int64_t(s) * warp_lanes;
  const Slice   slice = A.slices[s];
  if (A.pattern_of && has_one_pattern(A, first)) {
    sum_one_pattern(A, op, warp, first, A.value + slice.start);
    return true;
  }

  // A pattern's length saves a miss of the cache in `start`.
  const auto pattern_length = [&](int64_t slot) { return A.patterns[A.pattern_of[slot]]; };
  const auto csr_length     = [&](int64_t slot) { return A.start[slot + 1] - A.start[slot]; };
  const auto in_pattern     = [&](int64_t slot, int64_t k, int64_t) { return slot + A.patterns[A.pattern_of[slot] + 1 + k]; };
  const auto near           = [&](int64_t, int64_t, int64_t p) { return int64_t(slice.base) + A.near[p + slice.shift]; };
  const auto far            = [&](int64_t, int64_t, int64_t p) { return A.far[p + slice.shift]; };
  if (A.pattern_of) return try_row_by_row(A, op, s, pattern_length, in_pattern);
  return slice.base >= 0 ? try_row_by_row(A, op, s, csr_length, near) : try_row_by_row(A, op, s, csr_length, far);
}

} // namespace skua::cpu_sums
