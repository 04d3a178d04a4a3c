#include "interop/batch.hpp"
#include "interop/launch.hpp"

#include <algorithm>

using namespace skua;

namespace {

Batch waiting;
Index waiting_length = 0;
bool  fusion_allowed = true;

// Entry i of every array belongs to one thread. That keeps the operations in order, unless two arrays overlap with an
// offset, as sub-vectors can.
bool overlaps_with_offset(const double *a, const double *b)
{
  const auto p = reinterpret_cast<uintptr_t>(a), q = reinterpret_cast<uintptr_t>(b);
  return a && b && p != q && greater(p, q) - lesser(p, q) < size_t(waiting_length) * sizeof(double);
}

bool clashes_with_waiting(const double *array)
{
  const auto overlaps = [&](const double *other) { return overlaps_with_offset(array, other); };
  return std::any_of(waiting.operations, waiting.operations + waiting.count, [&](const skua_operation &operation) {
    return overlaps(operation.out) || std::any_of(operation.in, operation.in + SKUA_MOST_INPUTS, overlaps);
  });
}

bool can_join(Index n, const double *const *arrays, int count)
{
  return n == waiting_length && std::none_of(arrays, arrays + count, clashes_with_waiting);
}

Batch take()
{
  const Batch batch = waiting;
  waiting.count     = 0;
  return batch;
}

} // namespace

void skua::flush()
{
  if (waiting.count == 0) return;
  const Batch   batch = take();
  const int64_t n     = waiting_length;
  for_each_warp(
      divide_up(n, tile_length),
      KOKKOS_LAMBDA(Warp warp, int64_t tile) { batch(warp, tile * tile_length, lesser(n, (tile + 1) * tile_length)); });
}

Batch skua::take_waiting(Index n, const double *const *arrays, int count)
{
  if (!can_join(n, arrays, count)) flush();
  return take();
}

void skua::defer(Index n, const skua_operation &operation)
{
  if (n == 0) return;
  if (!can_join(n, operation.in, SKUA_MOST_INPUTS) || clashes_with_waiting(operation.out)) flush();
  waiting_length                      = n;
  waiting.operations[waiting.count++] = operation;
  if (waiting.count == Batch::capacity || !fusion_allowed) flush();
}

skua_status skua_elementwise(skua_index n, const skua_operation *operation)
{
  return guarded([&] { defer(n, *operation); });
}

skua_status skua_flush(void) { return guarded(flush); }

void skua_allow_fusion(bool allow) { fusion_allowed = allow; }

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
