#pragma once

#include "interop/csr/arrange.hpp"
#include "interop/csr/pattern.h"

struct skua_pattern {
  skua::Arrangement       merged;     // but its items stay one for each listed entry
  skua::Array<skua_index> first_item; // of each entry, and the end; empty if no two share a place
  skua_index              split;      // where the list's second part starts

  skua_pattern(skua_index rows, skua_index columns, const skua::Places &places, skua_index first_part);

  void gather(const double *first_part, const double *second_part, bool add, double *value) const;
};
