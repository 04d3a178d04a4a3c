// What the kernels of the dense and the sparse basis share.
#pragma once

#include "interop/grid/basis.h"
#include "interop/runtime/warp.hpp"

#include <skua/shapes.h>

namespace skua {

// Outputs that a surrogate's kernel keeps in registers.
constexpr int outputs_at_once = 4;

// Coordinate j of a point, moved from the box to the rule's own domain.
SKUA_INLINE skua_real canonical(const skua_points &points, int64_t point, Index j)
{
  return skua_canonical(points.axis + j, points.coordinate[point * points.dimension + j]);
}

// Points first, first + 1, ..., and at most `most` of them.
inline skua_points some_points(const skua_points &points, int64_t first, int64_t most)
{
  return {points.dimension, Index(lesser(most, points.count - first)), points.axis, points.coordinate + first * points.dimension};
}

} // namespace skua
