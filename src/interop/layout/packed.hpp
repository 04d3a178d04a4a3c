// What packed.h describes.
#pragma once

#include "interop/layout/layout.hpp"
#include "interop/layout/packed.h"

#include <variant>

struct skua_packed {
  using Whole  = skua::Layout<skua::Scalar>;
  using Narrow = skua::Layout<skua::Narrow>;

  std::conditional_t<std::is_same_v<Narrow, Whole>, std::variant<Whole>, std::variant<Narrow, Whole>> layout;

  skua_real unit; // 1 for values that are stored as given
};
