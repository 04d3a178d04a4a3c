#include "interop/gather.h"
#include "interop/launch.hpp"

using namespace skua;

skua_status skua_gather(skua_index n, const skua_index *index, const double *from, double *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[i] = from[index[i]]; });
  });
}

skua_status skua_add_runs(skua_index n, const skua_index *target, const skua_index *start, const double *from, double *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          double sum = to[target[i]];
          for (Index k = start[i]; k < start[i + 1]; k++) sum += from[k];
          to[target[i]] = sum;
        });
  });
}

skua_status skua_scale_at(skua_index n, const skua_index *index, double factor, const double *from, double *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[index[i]] = factor * from[index[i]]; });
  });
}

skua_status skua_indices_to_reals(skua_index n, const skua_index *from, double *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[i] = double(from[i]); });
  });
}

skua_status skua_reals_to_indices(skua_index n, const double *from, skua_index *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[i] = Index(from[i]); });
  });
}
