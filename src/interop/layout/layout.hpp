// The arrays of a layout. slices.hpp describes what they hold.
#pragma once

#include "interop/layout/layout.h"
#include "interop/layout/slices.hpp"
#include "interop/runtime/array.hpp"

namespace skua {

// All of a layout but its values: what follows from the sparsity pattern, whatever their type.
struct Slicing {
  Index                 rows = 0, columns = 0, entry_count = 0;
  int                   longest_short_row = 0, block = 1;
  bool                  is_plain = false;
  Array<Index>          start, row_of, patterns, far, base;
  Array<Slice>          slices;
  Array<Segment>        segments;
  Array<uint16_t>       pattern_of, near;
  Array<Index>          split_rows;   // the first segment of each row that has several
  Array<Scalar>         segment_sums; // for those rows
  Array<Index>          origin;       // of a transpose: each value's position in the original
  mutable Array<Scalar> dot_shares;   // one for each slice, once a multiply has come with a dot product

  // Reads no values, and keeps nothing of `csr`. With `may_be_plain`, a matrix that multiplies faster without slices gets none. Only
  // sum_rows() and packed.cpp know that form.
  Slicing(const skua_csr &csr, skua_encoding encoding, bool may_be_plain = false);

  skua_layout_summary summarize(size_t value_bytes) const;

  Index     slots() const { return Index(start.size() - 1); }
  Index     entries() const { return entry_count; }
  bool      finishes_every_row() const { return slots() * block == rows; }
  PlainRows plain_rows() const { return {base.data(), near.data(), far.data()}; }
  Slices    view() const
  {
    return {slots(),         Index(segments.size()), longest_short_row, start.data(), row_of.data(), slices.data(),
            segments.data(), pattern_of.data(),      patterns.data(),   near.data(),  far.data(),    block};
  }
};

// The values start unset. values.hpp and transpose.hpp fill them.
template <class Value>
struct Layout : Slicing {
  Array<Value> value;

  explicit Layout(Slicing &&slicing) : Slicing(std::move(slicing)), value(entries()) {}

  SlicesOf<Value> view_with_values() const { return {view(), value.data()}; }
};

} // namespace skua

struct skua_layout : skua::Layout<skua_scalar> {
  using Layout::Layout;
};
