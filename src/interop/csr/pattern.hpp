// What pattern.h describes, for any type of value.
#pragma once

#include "interop/csr/arrange.hpp"
#include "interop/csr/pattern.h"

struct skua_pattern {
  skua::Arrangement       merged;     // one column for each distinct place, and one item for each entry of the list unless that is in order
  skua::Array<skua_index> first_item; // of each entry, and the end; empty if no two share a place
  skua_index              split = 0;  // where the list's second part starts

  skua_pattern() = default;
  skua_pattern(skua_index rows, skua_index columns, const skua::Places &places, skua_index first_part);
};

namespace skua {

template <class Value>
void gather_values(const skua_pattern &pattern, const Value *first_part, const Value *second_part, bool add, Value *value)
{
  const Index *item = pattern.merged.item.data(), *first = pattern.first_item.data(), split = pattern.split;
  for_each(
      pattern.merged.column.size(), KOKKOS_LAMBDA(int64_t entry) {
        const auto listed = [&](int64_t p) {
          const int64_t i = item ? item[p] : p;
          // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only an empty part is NULL
          return i < split ? first_part[i] : second_part[i - split];
        };
        int64_t p   = first ? first[entry] : entry;
        Value   sum = listed(p);
        while (first && ++p < first[entry + 1]) sum += listed(p);
        value[entry] = add ? value[entry] + sum : sum;
      });
}

} // namespace skua
