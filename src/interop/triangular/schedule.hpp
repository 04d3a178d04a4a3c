// The order of a triangular solve.
//
// A row's level is one more than that of the earlier rows that it shares an entry with, in either triangle. So the same levels serve
// L, U and their transposes, forwards or backwards. Rows get their places level by level, and a slice is as many places as a warp
// takes at once. Each level begins a new slice, so no row waits for one in its own warp.
#pragma once

#include "interop/triangular/triangles.h"
#include "interop/runtime/warp.hpp"

#include <vector>

namespace skua {

// Entries that a thread waits for at the same time.
constexpr int entries_in_flight = 4;

} // namespace skua

struct skua_schedule {
  using Index = skua::Index;

  skua_schedule_summary summary{};
  bool                  upper_only  = false;
  int                   row_threads = 1; // that share a row
  Index                 places      = 0; // some are empty
  Index                 widest      = 0; // level, in slices

  std::vector<Index> level_end; // the place after each level's last row

  // For each row of the ordering. The last three are empty where the ordering has none.
  std::vector<Index> place, row, column, block;
};
