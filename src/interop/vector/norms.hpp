// The slow way to a 2-norm, for when the sum of squares is out of range.
#pragma once

#include "interop/runtime/vendor.hpp"

namespace skua {

// Takes two passes, and neither overflows nor underflows.
Real scaled_norm_2(Index n, const Scalar *x);

} // namespace skua
