#include "interop/vector/elementwise.h"
#include "interop/runtime/launch.hpp"

using namespace skua;

skua_status skua_swap(skua_index n, skua_scalar *x, skua_scalar *y)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          const Scalar from_x = x[i], from_y = y[i];
          x[i] = from_y;
          y[i] = from_x;
        });
  });
}

skua_status skua_fill_strided(skua_index n, skua_index stride, skua_scalar value, skua_scalar *x)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { x[i * stride] = value; });
  });
}
