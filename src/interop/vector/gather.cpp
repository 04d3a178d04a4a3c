#include "interop/vector/gather.h"
#include "interop/runtime/launch.hpp"

using namespace skua;

namespace {

template <class T>
void move(const skua_moves m, bool add, const T *from, T *to)
{
  for_each(
      m.targets, KOKKOS_LAMBDA(int64_t i) {
        T value = add ? to[m.target[i]] : 0;
        for (int64_t k = m.start ? m.start[i] : i, end = m.start ? m.start[i + 1] : i + 1; k < end; k++) {
          const T moved = from[m.source ? m.source[k] : k];
          value         = add ? value + moved : moved;
        }
        to[m.target[i]] = value;
      });
}

} // namespace

skua_status skua_gather(skua_index n, const skua_index *index, const skua_scalar *from, skua_scalar *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[i] = from[index[i]]; });
  });
}

skua_status skua_move(const skua_moves *moves, bool add, const skua_scalar *from, skua_scalar *to)
{
  return guarded([&] { move(*moves, add, from, to); });
}

skua_status skua_move_indices(const skua_moves *moves, bool add, const skua_index *from, skua_index *to)
{
  return guarded([&] { move(*moves, add, from, to); });
}

skua_status skua_scale_at(skua_index n, const skua_index *index, skua_scalar factor, const skua_scalar *from, skua_scalar *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[index[i]] = factor * from[index[i]]; });
  });
}
