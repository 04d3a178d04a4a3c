// The arrays of a layout. slices.hpp describes what they hold.
#pragma once

#include "interop/runtime/array.hpp"
#include "interop/layout/layout.h"
#include "interop/layout/slices.hpp"

struct skua_layout {
  skua_index                  rows = 0, columns = 0;
  int                         longest_short_row = 0, block = 1;
  skua::Array<skua_index>     start, row_of, patterns, far;
  skua::Array<skua::Slice>    slices;
  skua::Array<skua::Segment>  segments;
  skua::Array<uint16_t>       pattern_of, near;
  skua::Array<double>         value;
  skua::Array<skua_index>     split_rows;   // the first segment of each row that has several
  skua::Array<double>         segment_sums; // for those rows
  skua::Array<skua_index>     origin;       // of a transpose: each value's position in the original
  mutable skua::Array<double> dot_shares;   // one for each slice, once a multiply has come with a dot product

  skua_layout(const skua_csr &csr, skua_encoding encoding);

  skua_index   slots() const { return skua_index(start.size() - 1); }
  skua_index   entries() const { return skua_index(value.size()); }
  bool         finishes_every_row() const { return slots() * block == rows; }
  skua::Slices view() const
  {
    return {slots(),
            skua_index(segments.size()),
            longest_short_row,
            start.data(),
            row_of.data(),
            slices.data(),
            segments.data(),
            pattern_of.data(),
            patterns.data(),
            near.data(),
            far.data(),
            value.data(),
            block};
  }
};

namespace skua {

// In CSR order.
void get_values(const skua_layout &A, double *values);

} // namespace skua
