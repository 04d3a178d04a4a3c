#include "interop/fad/dirichlet.h"
#include "interop/runtime/launch.hpp"

using namespace skua;

skua_status skua_impose_values(skua_index n, const skua_index *index, const skua_scalar *values, skua_real shift, skua_scalar *u,
                               skua_scalar *u_dot)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          if (u_dot && shift != 0) u_dot[index[i]] += shift * (values[i] - u[index[i]]);
          u[index[i]] = values[i];
        });
  });
}
