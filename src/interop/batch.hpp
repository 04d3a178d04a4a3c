// Element-wise operations that share a kernel. A warp runs them all on one tile before it takes the next, so that what
// one operation leaves, the next finds in the cache.
#pragma once

#include "interop/elementwise.h"
#include "interop/warp.hpp"

#include <cmath>

namespace skua {

// Loads in flight for each thread and array: four fill a GPU's memory pipeline, and eight a CPU's vector units.
constexpr int stream_depth = vendor::gpu ? 4 : 8;

// One sweep of a warp on a GPU. On a CPU, enough to pay for the switch, while a batch's arrays still fit the L1 cache.
constexpr int64_t tile_length = vendor::gpu ? warp_threads * stream_depth : 512;

struct Batch {
  static constexpr int capacity = 12; // the update of GMRES(30)

  int            count = 0;
  skua_operation operations[capacity];

  SKUA_INLINE void operator()(Warp warp, int64_t begin, int64_t end) const
  {
    for (int k = 0; k < count; k++) apply(operations[k], warp, begin, end);
  }

  SKUA_INLINE static void apply(const skua_operation &operation, Warp warp, int64_t begin, int64_t end)
  {
    const double *x = operation.in[0], *y = operation.in[1], *z = operation.in[2], *w = operation.in[3];
    const double  a = operation.factor[0], b = operation.factor[1], c = operation.factor[2];
    double       *out = operation.out;

    const auto store = [&](const auto &formula) {
      warp.sweep<stream_depth>(begin, end, formula, [&](int, int64_t i, double value) { out[i] = value; });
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
    case SKUA_MAX: return store([&](int64_t i) { return greater(x[i], y[i]); });
    case SKUA_MIN: return store([&](int64_t i) { return x[i] < y[i] ? x[i] : y[i]; });
    case SKUA_MAX_ABS: return store([&](int64_t i) { return greater(fabs(x[i]), fabs(y[i])); });
    case SKUA_RECIPROCAL: return store([&](int64_t i) { return x[i] == 0 ? x[i] : 1 / x[i]; });
    case SKUA_ABS: return store([&](int64_t i) { return fabs(x[i]); });
    case SKUA_SQRT_ABS: return store([&](int64_t i) { return sqrt(fabs(x[i])); });
    }
  }

  SKUA_INLINE static double quotient(double x, double y, double zero_by_zero) { return y != 0 ? x / y : x == 0 ? zero_by_zero : 0; }
};

void defer(Index n, const skua_operation &operation);

// For a kernel that reads `arrays` at i alone, for i < n: takes over the waiting operations, if it can run them on each
// tile first. If it cannot, they are started and the batch is empty.
Batch take_waiting(Index n, const double *const *arrays, int count);

} // namespace skua
