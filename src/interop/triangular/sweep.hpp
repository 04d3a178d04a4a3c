// The one triangular solve. With the other triangle and an earlier result, it is a sweep of SOR.
#pragma once

#include "interop/triangular/triangles.hpp"

namespace skua {

// An array by place, or else by the index that each place has.
template <class T>
struct Indexed {
  T           *array = nullptr;
  const Index *index = nullptr;
};

// result = (1 - omega) old + scale (rhs - (this triangle) result - (the other) old)
struct Sweep {
  PlacedView                 A;
  bool                       backward;
  Indexed<const skua_scalar> rhs;
  const skua_scalar         *scale; // null for ones
  skua_scalar               *result;
  Indexed<skua_scalar>       copy; // of the result, if wanted
  const skua_scalar         *old   = nullptr;
  skua_real                  omega = 1;

  // The entries nearest to the diagonal are the last to be ready, so they come last.
  SKUA_INLINE skua_scalar awaited_sum(Index begin, Index count, int lane, int lanes) const
  {
    skua_scalar sum = 0;
    for (Index first = lane; first < count; first += entries_in_flight * lanes) {
      const skua_scalar *source[entries_in_flight];
      skua_scalar        entry[entries_in_flight], x[entries_in_flight];
      SKUA_UNROLL
      for (int d = 0; d < entries_in_flight; d++) {
        const Index k = first + d * lanes, p = begin + (backward ? count - 1 - k : k);
        source[d] = k < count ? result + A.column[p] : nullptr;
        entry[d]  = k < count ? A.value[p] : 0;
        x[d]      = 0;
      }
      wait_for(source, x);
      SKUA_UNROLL
      for (int d = 0; d < entries_in_flight; d++) sum += entry[d] * x[d];
    }
    return sum;
  }

  // All that does not wait is loaded first.
  SKUA_INLINE void operator()(Warp warp, Index place, int lane, int lanes) const
  {
    const Index       begin = A.start[place], diagonal = A.diagonal[place], after = A.after_diagonal(place), end = A.start[place + 1];
    const bool        writes = lane == 0 && begin < end;
    const Index       target = writes && copy.array ? copy.index[place] : 0;
    const skua_scalar b = writes ? rhs.array[rhs.index ? rhs.index[place] : place] : 0, factor = writes && scale ? scale[place] : 1;
    const skua_scalar kept = writes && old && omega != 1 ? (1 - omega) * old[place] : 0;

    skua_scalar sum = 0;
    for (Index p = (backward ? begin : after) + lane; old && p < (backward ? diagonal : end); p += lanes)
      sum += A.value[p] * old[A.column[p]];
    sum += awaited_sum(backward ? after : begin, backward ? end - after : diagonal - begin, lane, lanes);
    const skua_scalar value = kept + factor * (b - join_row(warp, sum, lanes));
    if (writes) publish(result + place, value);
    if (writes && copy.array) copy.array[target] = value;
  }
};

} // namespace skua
