#include "interop/runtime/failure.hpp"

#include <cstdio>

namespace {

skua_status keep(skua_status status, const char *what) noexcept
{
  std::snprintf(skua::runtime.failure, sizeof skua::runtime.failure, "%s", what);
  return status;
}

} // namespace

skua_status skua::caught() noexcept
{
  try {
    throw;
  } catch (const Failure &failure) {
    return keep(failure.status, failure.what());
  } catch (const std::bad_alloc &) {
    return keep(SKUA_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception &error) {
    return keep(SKUA_DEVICE_FAILURE, error.what());
  } catch (...) {
    return keep(SKUA_DEVICE_FAILURE, "an unknown exception");
  }
}

const char *skua_failure_message(void) { return skua::runtime.failure; }
