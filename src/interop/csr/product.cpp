// A row of A B is a merge of sorted rows of B. A warp does one: each lane holds a few of those rows, and at each step the
// warp takes the least column at their heads. That needs no hash table, no sort and no atomics, and its order of adding is fixed.
//
// A row of A with more entries than a warp can hold is cut into pieces, whose results are then added like any duplicates.
#include "interop/csr/product.h"
#include "interop/csr/pattern.hpp"
#include "interop/primitives/scan.hpp"

#include <limits>
#include <memory>

using namespace skua;

struct skua_product {
  KeepScratch                   keep_scratch;
  Index                         rows = 0, columns = 0;
  Array<Index>                  piece_start;   // in A; empty if the pieces are A's rows
  Array<Index>                  start, column; // of the pieces' results
  std::unique_ptr<skua_pattern> joined;        // if rows were cut
};

namespace {

// Rows of B for each lane. More cut fewer rows of A, and cost registers.
constexpr int   rows_held    = 4;
constexpr Index piece_length = rows_held * warp_lanes;
constexpr Index exhausted    = std::numeric_limits<Index>::max();

struct Operands {
  skua_csr     A, B;
  const Index *piece_start;

  // Calls emit(k, column, sum) for each entry of a piece's result, and returns their number. The sum is zero unless Numeric.
  template <bool Numeric, class Emit>
  SKUA_INLINE Index merge(Warp warp, int64_t piece, const Emit &emit) const
  {
    PerLane<Index>  at[rows_held], end[rows_held], head[rows_held];
    PerLane<double> factor[rows_held], value[rows_held];

    // The value comes with its column, so that no step waits for a load of its own.
    const auto look = [&](int r, int lane) {
      const bool more = at[r][lane] < end[r][lane];
      head[r][lane]   = more ? B.column[at[r][lane]] : exhausted;
      value[r][lane]  = Numeric && more ? B.value[at[r][lane]] : 0;
    };

    SKUA_UNROLL
    for (int r = 0; r < rows_held; r++)
      warp.each([&](int lane) {
        const int64_t p       = int64_t(piece_start[piece]) + r * warp_lanes + lane;
        const bool    present = p < piece_start[piece + 1];
        at[r][lane]           = present ? B.start[A.column[p]] : 0;
        end[r][lane]          = present ? B.start[A.column[p] + 1] : 0;
        factor[r][lane]       = Numeric && present ? A.value[p] : 0;
        look(r, lane);
      });

    for (Index k = 0;; k++) {
      PerLane<Index> least = head[0];
      SKUA_UNROLL
      for (int r = 1; r < rows_held; r++) warp.each([&](int lane) { least[lane] = lesser(least[lane], head[r][lane]); });
      const Index column = warp.min(least);
      if (column == exhausted) return k;

      PerLane<double> sum = {};
      SKUA_UNROLL
      for (int r = 0; r < rows_held; r++)
        warp.each([&](int lane) {
          if (head[r][lane] != column) return;
          if (Numeric) sum[lane] += factor[r][lane] * value[r][lane];
          at[r][lane]++;
          look(r, lane);
        });
      const double total = Numeric ? warp.join_lanes(sum, Sum<double>()) : 0;
      if (warp.thread == 0) emit(k, column, total);
    }
  }
};

// Gives the row of each piece, or nothing if no row needs cutting. Every row has a piece.
Array<Index> cut_rows(const skua_csr &A, skua_product &product)
{
  Array<Index> first_pieces(A.rows + 1);
  Index       *first = first_pieces.data();
  const Index *start = A.start;
  for_each(
      A.rows, KOKKOS_LAMBDA(int64_t row) { first[row] = greater<Index>(1, divide_up(start[row + 1] - start[row], Index(piece_length))); });
  const Index pieces = counts_to_offsets(A.rows, first), rows = A.rows, entries = A.entries;
  if (pieces == A.rows) return {};

  Array<Index> rows_of(pieces);
  product.piece_start = Array<Index>(pieces + 1);
  Index *row_of = rows_of.data(), *piece_start = product.piece_start.data();
  for_each(
      pieces, KOKKOS_LAMBDA(int64_t piece) {
        const Index row    = first_where(Index(0), rows, [&](Index r) { return first[r + 1] > piece; });
        row_of[piece]      = row;
        piece_start[piece] = start[row] + (Index(piece) - first[row]) * piece_length;
      });
  copy(piece_start + pieces, &entries, sizeof entries);
  return rows_of;
}

Operands operands(const skua_product &product, const skua_csr &A, const skua_csr &B)
{
  return {A, B, product.piece_start.size() ? product.piece_start.data() : A.start};
}

// A result is at least as long as the longest row that goes into it. That shows most overflows without any merging.
void check_lower_bound(const Operands &of, Index pieces, Index *scratch)
{
  for_each(
      pieces, KOKKOS_LAMBDA(int64_t piece) {
        Index longest = 0;
        for (Index p = of.piece_start[piece]; p < of.piece_start[piece + 1]; p++)
          longest = greater(longest, of.B.start[of.A.column[p] + 1] - of.B.start[of.A.column[p]]);
        scratch[piece] = longest;
      });
  counts_to_offsets(pieces, scratch);
}

void find_pattern(const skua_csr &A, const skua_csr &B, skua_product &product)
{
  const Array<Index> row_of_piece = cut_rows(A, product);
  const Operands     of           = operands(product, A, B);
  const Index        pieces       = row_of_piece.size() ? Index(row_of_piece.size()) : A.rows;

  product.start = Array<Index>(pieces + 1);
  Index *start  = product.start.data();
  check_lower_bound(of, pieces, start);
  for_each_warp(
      pieces, KOKKOS_LAMBDA(Warp warp, int64_t piece) {
        const Index count = of.merge<false>(warp, piece, [](Index, Index, double) {});
        if (warp.thread == 0) start[piece] = count;
      });
  const Index entries = counts_to_offsets(pieces, start);

  product.column = Array<Index>(entries);
  Array<Index> rows(row_of_piece.size() ? entries : 0);
  Index       *column = product.column.data(), *row = rows.data();
  const Index *row_of = row_of_piece.data();
  for_each_warp(
      pieces, KOKKOS_LAMBDA(Warp warp, int64_t piece) {
        of.merge<false>(warp, piece, [&](Index k, Index found, double) {
          column[start[piece] + k] = found;
          if (row_of) row[start[piece] + k] = row_of[piece];
        });
      });
  if (row_of)
    product.joined = std::make_unique<skua_pattern>(A.rows, B.columns, Places(std::move(rows), std::move(product.column)), entries);
}

void multiply(const skua_product &product, const skua_csr &A, const skua_csr &B, double *value)
{
  const Operands      of    = operands(product, A, B);
  const Index        *start = product.start.data();
  const Array<double> of_pieces(product.joined ? product.joined->split : 0);
  double             *out = product.joined ? of_pieces.data() : value;
  for_each_warp(
      product.start.size() - 1, KOKKOS_LAMBDA(Warp warp, int64_t piece) {
        of.merge<true>(warp, piece, [&](Index k, Index, double sum) { out[start[piece] + k] = sum; });
      });
  if (product.joined) product.joined->gather(out, nullptr, false, value);
}

} // namespace

skua_status skua_product_create(const skua_csr *A, const skua_csr *B, skua_product **product)
{
  return guarded([&] {
    auto result     = std::make_unique<skua_product>();
    result->rows    = A->rows;
    result->columns = B->columns;
    find_pattern(*A, *B, *result);
    *product = result.release();
  });
}

void skua_product_destroy(skua_product **product) { delete std::exchange(*product, nullptr); }

skua_csr skua_product_csr(const skua_product *product, double *value)
{
  if (product->joined) return product->joined->merged.csr(value);
  return {product->rows, product->columns, Index(product->column.size()), product->start.data(), product->column.data(), value};
}

skua_status skua_product_multiply(const skua_product *product, const skua_csr *A, const skua_csr *B, double *value)
{
  return guarded([&] { multiply(*product, *A, *B, value); });
}
