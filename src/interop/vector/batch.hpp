// Element-wise operations that share a kernel. A warp runs them all on one tile before it takes the next, so that what
// one operation leaves, the next finds in the cache.
#pragma once

#include "interop/primitives/tile.hpp"
#include "interop/vector/elementwise.h"

#include <cmath>

namespace skua {

struct Batch {
  static constexpr int capacity = 12; // the update of GMRES(30)

  int            count = 0;
  skua_operation operations[capacity];

  SKUA_INLINE void operator()(Warp warp, int64_t begin, int64_t end) const
  {
    for (int k = 0; k < count; k++) {
      const int first = k;
      while (end - begin == tile_length && k + 1 < count && continues(operations[k], operations[k + 1])) k++;
      if (k > first) accumulate(first, k, warp, begin);
      else apply(operations[k], warp, begin, end);
    }
  }

  // Whether both add other vectors to the same one, as the steps of VecMAXPY() do.
  SKUA_INLINE static bool continues(const skua_operation &first, const skua_operation &second)
  {
    return vendor::gpu && first.formula == SKUA_ADD_3 && second.formula == SKUA_ADD_3 && first.out == second.out &&
           second.in[3] == second.out && second.in[0] != second.out && second.in[1] != second.out && second.in[2] != second.out;
  }

  // Such a run on a whole tile, with the sum in registers: a GPU's stores go through to its L2 cache. It goes by index, because a
  // pointer into a kernel's arguments makes every thread copy them.
  SKUA_INLINE void accumulate(int first, int last, Warp warp, int64_t begin) const
  {
    const int64_t own = begin + warp.thread;
    Scalar        sum[stream_depth];
    SKUA_UNROLL
    for (int d = 0; d < stream_depth; d++) sum[d] = operations[first].in[3][own + d * warp_threads];
    for (int k = first; k <= last; k++) {
      const Scalar *x = operations[k].in[0] + own, *y = operations[k].in[1] + own, *z = operations[k].in[2] + own;
      const Scalar  a = operations[k].factor[0], b = operations[k].factor[1], c = operations[k].factor[2];
      SKUA_UNROLL
      for (int d = 0; d < stream_depth; d++) sum[d] += a * x[d * warp_threads] + b * y[d * warp_threads] + c * z[d * warp_threads];
    }
    SKUA_UNROLL
    for (int d = 0; d < stream_depth; d++) operations[first].out[own + d * warp_threads] = sum[d];
  }

  SKUA_INLINE static void apply(const skua_operation &operation, Warp warp, int64_t begin, int64_t end)
  {
    const Scalar *x = operation.in[0], *y = operation.in[1], *z = operation.in[2], *w = operation.in[3];
    const Scalar  a = operation.factor[0], b = operation.factor[1], c = operation.factor[2];
    Scalar       *out = operation.out;

    const auto store = [&](const auto &formula) {
      warp.sweep<stream_depth>(begin, end, formula, [&](int, int64_t i, Scalar value) { out[i] = value; });
    };
    switch (operation.formula) {
    case SKUA_SET: return store([&](int64_t) { return a; });
    case SKUA_COPY: return store([&](int64_t i) { return x[i]; });
    case SKUA_SHIFT: return store([&](int64_t i) { return x[i] + a; });
    case SKUA_COMBINE_1: return store([&](int64_t i) { return a * x[i]; });
    case SKUA_COMBINE_2: return store([&](int64_t i) { return a * x[i] + b * y[i]; });
    case SKUA_COMBINE_3: return store([&](int64_t i) { return a * x[i] + b * y[i] + c * z[i]; });
    case SKUA_ADD_3: return store([&](int64_t i) { return a * x[i] + b * y[i] + c * z[i] + w[i]; });
    case SKUA_MULTIPLY: return store([&](int64_t i) { return x[i] * y[i]; });
    case SKUA_DIVIDE: return store([&](int64_t i) { return quotient(x[i], y[i], a); });
    case SKUA_MAX: return store([&](int64_t i) { return greater(real_part(x[i]), real_part(y[i])); });
    case SKUA_MIN: return store([&](int64_t i) { return lesser(real_part(y[i]), real_part(x[i])); });
    case SKUA_MAX_ABS: return store([&](int64_t i) { return greater(magnitude(x[i]), magnitude(y[i])); });
    case SKUA_RECIPROCAL: return store([&](int64_t i) { return x[i] == 0 ? x[i] : 1 / x[i]; });
    case SKUA_ABS: return store([&](int64_t i) { return magnitude(x[i]); });
    case SKUA_SQRT_ABS: return store([&](int64_t i) { return square_root(magnitude(x[i])); });
    case SKUA_CONJUGATE: return store([&](int64_t i) { return conjugate(x[i]); });
    }
  }

  SKUA_INLINE static Scalar quotient(Scalar x, Scalar y, Scalar zero_by_zero) { return y != 0 ? x / y : x == 0 ? zero_by_zero : 0; }
};

} // namespace skua
