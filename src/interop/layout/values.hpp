// Moves a layout's values from and to an array in CSR order, whose type may be another.
#pragma once

#include "interop/layout/map_entries.hpp"

namespace skua {

template <class Value, class Given>
void set_values(Layout<Value> &A, const Given *values)
{
  Value *value = A.value.data();
  map_entries<Value>(
      A.view(), KOKKOS_LAMBDA(const Entry &entry) { return Value(values[entry.in_csr]); },
      KOKKOS_LAMBDA(const Entry &entry, Value loaded) { value[entry.position] = loaded; });
}

template <class Value, class Wanted>
void get_values(const Layout<Value> &A, Wanted *values)
{
  const Value *value = A.value.data();
  map_entries<Value>(
      A.view(), KOKKOS_LAMBDA(const Entry &entry) { return value[entry.position]; },
      KOKKOS_LAMBDA(const Entry &entry, Value loaded) { values[entry.in_csr] = Wanted(loaded); });
}

// values.cpp compiles this one for all its callers.
extern template void get_values(const Layout<Scalar> &, Scalar *);

} // namespace skua
