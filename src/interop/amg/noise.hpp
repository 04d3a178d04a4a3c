// When a diagonal entry or a pivot is only rounding error.
#pragma once

#include "interop/runtime/warp.hpp"

#include <cfloat>

namespace skua {

// The rows of a singular matrix sum to an error or two each, and a product adds a few more. `mass` is as level.h has it.
SKUA_INLINE bool is_noise(Scalar diagonal, Real mass) { return fabs(diagonal) <= 8 * DBL_EPSILON * fabs(mass); }

} // namespace skua
