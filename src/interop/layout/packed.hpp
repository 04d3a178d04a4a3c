// What packed.h describes.
#pragma once

#include "interop/layout/layout.hpp"
#include "interop/layout/packed.h"

#include <variant>

struct skua_packed {
  std::variant<skua::Layout<float>, skua::Layout<skua_scalar>> layout;
  skua_real                                                    unit; // 1 for doubles
};
