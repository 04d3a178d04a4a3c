// A transposed multiply reads a layout of its own: scattering into y would need atomics, and the bits would vary.
#pragma once

#include "interop/layout/layout.hpp"

namespace skua {

// With its `origin`.
Slicing transposed(const Slicing &A, skua_encoding encoding);

// Gives A's values to a layout that was made from transposed(A).
template <class Value>
void refresh_transpose(const Layout<Value> &A, Layout<Value> &transpose)
{
  const Index *origin = transpose.origin.data();
  const Value *from   = A.value.data();
  Value       *to     = transpose.value.data();
  for_each(
      A.entries(), KOKKOS_LAMBDA(int64_t p) { to[p] = from[origin[p]]; });
}

} // namespace skua
