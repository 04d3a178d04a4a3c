#include "interop/vector/blocks.h"
#include "interop/runtime/launch.hpp"

using namespace skua;

skua_status skua_multiply_blocks(skua_index n, skua_index size, bool transposed, const skua_scalar *blocks, const skua_scalar *x,
                                 skua_scalar *y)
{
  return guarded([&] {
    const Index down = transposed ? size : 1, across = transposed ? 1 : size;
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          const Index   within = Index(i) % size;
          const Scalar *row    = blocks + (i - within) * size + within * down;
          Scalar        sum    = 0;
          for (Index j = 0; j < size; j++) sum += row[j * across] * x[i - within + j];
          y[i] = sum;
        });
  });
}
