#include "interop/runtime/runtime.h"
#include "interop/primitives/reduction.hpp"

#include <future>
#include <skua/fad/space.hpp>

using namespace skua;

int64_t skua::launch_count = 0;

namespace {

std::string       device_name;
vendor::Event     mark;
std::future<void> warming;

} // namespace

const char *skua_backend(void) { return Space::name(); }

bool skua_backend_is_gpu(void) { return vendor::gpu; }

void skua_warm_up(int place)
{
  if (!vendor::gpu || !device_name.empty()) return;
  (void)guarded(
      [&] { warming = std::async(std::launch::async, [=] { vendor::select_device(place % greater(vendor::device_count(), 1)); }); });
  std::atexit(skua_end_warm_up); // for a program that never finalises PETSc
}

void skua_end_warm_up(void) { warming = {}; }

skua_status skua_device_count(int *count)
{
  skua_end_warm_up();
  return guarded([&] { *count = vendor::device_count(); });
}

skua_status skua_start(int device, int threads)
{
  return guarded([&] {
    if (device_name.empty()) device_name = vendor::select_device(device);
    fad::start_kokkos(device, threads);
    reduction::reserve();
  });
}

const char *skua_device_name(void) { return device_name.c_str(); }

skua_status skua_stream(void **stream)
{
  return guarded([&] {
    flush();
    *stream = vendor::stream();
  });
}

skua_status skua_synchronize(void)
{
  return guarded([] {
    flush();
    vendor::wait();
  });
}

int64_t skua_launches(void) { return launch_count; }

skua_status skua_mark(void)
{
  return guarded([] {
    flush();
    mark.record();
  });
}

skua_status skua_wait_for_mark(void)
{
  return guarded([] {
    flush();
    mark.wait();
  });
}
