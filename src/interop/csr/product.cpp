// The symbolic phase of a product, and the C interface.
#include "interop/csr/product.hpp"
#include "interop/primitives/scan.hpp"

using namespace skua;

namespace {

using merging::piece_length;
using Patterns = merging::Operands<Scalar>; // with no values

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

// A result is at least as long as the longest row that goes into it. That shows most overflows without any merging.
void check_lower_bound(const Patterns &of, Index pieces, Index *scratch)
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
  const Patterns     of           = {A, B, nullptr, nullptr, product.pieces_of(A)};
  const Index        pieces       = row_of_piece.size() ? Index(row_of_piece.size()) : A.rows;

  product.start = Array<Index>(pieces + 1);
  Index *start  = product.start.data();
  check_lower_bound(of, pieces, start);
  for_each_warp(
      pieces, KOKKOS_LAMBDA(Warp warp, int64_t piece) {
        const Index count = of.merge<false>(warp, piece, [](Index, Index, Scalar) {});
        if (warp.thread == 0) start[piece] = count;
      });
  const Index entries = counts_to_offsets(pieces, start);

  product.column = Array<Index>(entries);
  Array<Index> rows(row_of_piece.size() ? entries : 0);
  Index       *column = product.column.data(), *row = rows.data();
  const Index *row_of = row_of_piece.data();
  for_each_warp(
      pieces, KOKKOS_LAMBDA(Warp warp, int64_t piece) {
        of.merge<false>(warp, piece, [&](Index k, Index found, Scalar) {
          column[start[piece] + k] = found;
          if (row_of) row[start[piece] + k] = row_of[piece];
        });
      });
  if (row_of)
    product.joined = std::make_unique<skua_pattern>(A.rows, B.columns, Places(std::move(rows), std::move(product.column)), entries);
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

skua_csr skua_product_csr(const skua_product *product, Scalar *value)
{
  if (product->joined) return product->joined->merged.csr(value);
  return {product->rows, product->columns, Index(product->column.size()), product->start.data(), product->column.data(), value};
}

skua_status skua_product_compute(const skua_product *product, const skua_csr *A, const skua_csr *B, skua_scalar *value)
{
  return guarded([&] { compute_product<Scalar>(*product, *A, A->value, *B, B->value, value); });
}
