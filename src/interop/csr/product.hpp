// A row of A B is a merge of sorted rows of B. A warp does one: each lane holds a few of those rows, and at each step the
// warp takes the least column at their heads. That needs no hash table, no sort and no atomics, and its order of adding is fixed.
//
// A row of A with more entries than a warp can hold is cut into pieces, whose results are then added like any duplicates.
#pragma once

#include "interop/csr/pattern.hpp"
#include "interop/csr/product.h"

#include <limits>
#include <memory>

// The result of the symbolic phase, which serves every type of value.
struct skua_product {
  skua::KeepScratch             keep_scratch;
  skua_index                    rows = 0, columns = 0;
  skua::Array<skua_index>       piece_start;   // in A; empty if the pieces are A's rows
  skua::Array<skua_index>       start, column; // of the pieces' results
  std::unique_ptr<skua_pattern> joined;        // if rows were cut

  const skua_index *pieces_of(const skua_csr &A) const { return piece_start.size() ? piece_start.data() : A.start; }
};

namespace skua {
namespace merging {

// Rows of B for each lane. More cut fewer rows of A, and cost registers.
constexpr int   rows_held    = 4;
constexpr Index piece_length = rows_held * warp_lanes;
constexpr Index exhausted    = std::numeric_limits<Index>::max();

template <class Value>
struct Operands {
  skua_csr     A, B; // their patterns
  const Value *of_A, *of_B;
  const Index *piece_start;

  // Calls emit(k, column, sum) for each entry of a piece's result, and returns their number. The sum is zero unless Numeric.
  template <bool Numeric, class Emit>
  SKUA_INLINE Index merge(Warp warp, int64_t piece, const Emit &emit) const
  {
    PerLane<Index> at[rows_held], end[rows_held], head[rows_held];
    PerLane<Value> factor[rows_held], value[rows_held];

    // The value comes with its column, so that no step waits for a load of its own.
    const auto look = [&](int r, int lane) {
      const bool more = at[r][lane] < end[r][lane];
      head[r][lane]   = more ? B.column[at[r][lane]] : exhausted;
      value[r][lane]  = Numeric && more ? of_B[at[r][lane]] : 0;
    };

    SKUA_UNROLL
    for (int r = 0; r < rows_held; r++)
      warp.each([&](int lane) {
        const int64_t p       = int64_t(piece_start[piece]) + r * warp_lanes + lane;
        const bool    present = p < piece_start[piece + 1];
        at[r][lane]           = present ? B.start[A.column[p]] : 0;
        end[r][lane]          = present ? B.start[A.column[p] + 1] : 0;
        factor[r][lane]       = Numeric && present ? of_A[p] : 0;
        look(r, lane);
      });

    for (Index k = 0;; k++) {
      PerLane<Index> least = head[0];
      SKUA_UNROLL
      for (int r = 1; r < rows_held; r++) warp.each([&](int lane) { least[lane] = lesser(least[lane], head[r][lane]); });
      const Index column = warp.min(least);
      if (column == exhausted) return k;

      PerLane<Value> sum = {};
      SKUA_UNROLL
      for (int r = 0; r < rows_held; r++)
        warp.each([&](int lane) {
          if (head[r][lane] != column) return;
          if (Numeric) sum[lane] += factor[r][lane] * value[r][lane];
          at[r][lane]++;
          look(r, lane);
        });
      const Value total = Numeric ? warp.join_lanes(sum, Sum<Value>()) : 0;
      if (warp.thread == 0) emit(k, column, total);
    }
  }
};

template <class Value>
struct ComputePiece {
  Operands<Value> of;
  const Index    *start;
  Value          *out;

  SKUA_INLINE void operator()(Warp warp, int64_t piece) const
  {
    of.template merge<true>(warp, piece, [&](Index k, Index, Value sum) { out[start[piece] + k] = sum; });
  }
};

} // namespace merging

// The numeric phase. A and B give the patterns, and `of_A` and `of_B` their values in CSR order.
template <class Value>
void compute_product(const skua_product &product, const skua_csr &A, const Value *of_A, const skua_csr &B, const Value *of_B, Value *result)
{
  const Array<Value> of_pieces(product.joined ? product.joined->split : 0);
  Value             *out = product.joined ? of_pieces.data() : result;
  for_each_warp(product.start.size() - 1,
                merging::ComputePiece<Value>{{A, B, of_A, of_B, product.pieces_of(A)}, product.start.data(), out});
  if (product.joined) gather_values<Value>(*product.joined, out, nullptr, false, result);
}

} // namespace skua
