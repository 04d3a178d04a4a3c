// The one way to a new sparsity pattern: count, scan and fill, then sort each row.
//
// The caller says where each of its items goes. Every step has a thread for each item, so a huge row is no burden.
#pragma once

#include "interop/runtime/array.hpp"
#include "interop/csr/csr.h"

namespace skua {

// Where items go. An item whose row is negative is dropped.
struct Places {
  Array<Index> row, column;

  explicit Places(Index items) : row(items), column(items) {}
  Places(Array<Index> &&rows, Array<Index> &&columns) : row(std::move(rows)), column(std::move(columns)) {}
};

// The items in CSR order. Those that share a place follow each other, in their own order.
struct Arrangement {
  Index        rows = 0, columns = 0;
  Array<Index> start, column, item;

  skua_csr csr(Scalar *value = nullptr) const { return {rows, columns, Index(column.size()), start.data(), column.data(), value}; }
};

Arrangement arrange(Index rows, Index columns, const Places &places);

} // namespace skua
