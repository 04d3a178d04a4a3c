// Finds whether a matrix is made of small dense blocks, as one with several fields at each node is.
#pragma once

#include "interop/runtime/array.hpp"
#include "interop/csr/csr.h"

namespace skua {

// A lane holds a block's values in registers.
constexpr int largest_block = 4;

struct BlockPattern {
  int          size = 1; // of a block; 1 if there are none
  Array<Index> start, column;

  skua_csr csr(const skua_csr &whole) const
  {
    return {whole.rows / size, whole.columns / size, Index(column.size()), start.data(), column.data(), nullptr};
  }
};

// The largest size from 2 up that fits.
BlockPattern find_blocks(const skua_csr &csr);

} // namespace skua
