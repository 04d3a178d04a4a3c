// When a diagonal entry or a pivot is only rounding error.
#pragma once

#include "interop/runtime/warp.hpp"

namespace skua {

// The rows of a singular matrix sum to an error or two each, and a product adds a few more. `mass` is as level.h has it.
SKUA_INLINE bool is_noise(Scalar diagonal, Real mass) { return magnitude(diagonal) <= 8 * epsilon * magnitude(mass); }

} // namespace skua
