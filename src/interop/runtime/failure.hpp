// Exceptions inside, status codes outside.
#pragma once

#include "interop/runtime/state.hpp"
#include "interop/runtime/status.h"

#include <stdexcept>
#include <string>

namespace skua {

struct Failure : std::runtime_error {
  skua_status status;
  Failure(skua_status s, const std::string &message) : std::runtime_error(message), status(s) {}
};

inline skua_index checked_index(int64_t count)
{
  if (count != skua_index(count)) throw Failure(SKUA_INDEX_OVERFLOW, "a count of " + std::to_string(count));
  return skua_index(count);
}

// Call in a catch block: keeps the exception's message, and gives its status.
skua_status caught() noexcept;

// The body of a function of the C interface: runs the work on Skua's device, and turns an exception into a status.
template <class Work>
skua_status guarded(Work &&work) noexcept
{
  const OnOwnDevice selected;
  try {
    work();
    return SKUA_OK;
  } catch (...) {
    return caught();
  }
}

} // namespace skua
