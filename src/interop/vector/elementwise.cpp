#include "interop/fusion/deferred.hpp"
#include "interop/runtime/launch.hpp"

using namespace skua;

skua_status skua_elementwise(skua_index n, const skua_operation *operation)
{
  return guarded([&] { defer(n, *operation); });
}

skua_status skua_swap(skua_index n, double *x, double *y)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          const double from_x = x[i], from_y = y[i];
          x[i] = from_y;
          y[i] = from_x;
        });
  });
}

skua_status skua_fill_strided(skua_index n, skua_index stride, double value, double *x)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { x[i * stride] = value; });
  });
}
