#include "interop/runtime/runtime.h"
#include "interop/runtime/launch.hpp"
#include "interop/runtime/simulated_selection.h"

#include <cstdio>
#include <future>

using namespace skua;

Runtime skua::runtime;

namespace {

// The thread that starts the driver. It is apart from the Runtime, because its destructor waits for the thread.
struct WarmUp {
  std::future<void> thread;
} warm_up;

} // namespace

skua_selection skua_select(void)
{
  const Selection callers = runtime.selection ? vendor::selection() : 0;
  if (callers != runtime.selection) vendor::select(runtime.selection);
  return callers;
}

void skua_reselect(skua_selection callers)
{
  if (callers && callers != runtime.selection) vendor::select(callers);
}

OnOwnDevice::OnOwnDevice() noexcept : callers(skua_select()) {}

OnOwnDevice::~OnOwnDevice() { skua_reselect(callers); }

const char *skua_backend(void) { return Space::name(); }

bool skua_backend_is_gpu(void) { return vendor::gpu; }

void skua_warm_up(int place)
{
  if (!vendor::gpu || *runtime.device_name) return;
  (void)guarded(
      [&] { warm_up.thread = std::async(std::launch::async, [=] { vendor::open_device(place % greater(vendor::device_count(), 1)); }); });
  std::atexit(skua_end_warm_up); // for a program that never finalises PETSc
}

void skua_end_warm_up(void) { warm_up.thread = {}; }

skua_status skua_device_count(int *count)
{
  return guarded([&] { *count = vendor::device_count(); });
}

skua_status skua_device_identity(int device, skua_identity *identity)
{
  return guarded([&] {
    *identity = {};
    if (!vendor::identify(device, identity->bytes)) throw Failure(SKUA_DEVICE_FAILURE, "the driver does not identify the device");
  });
}

skua_status skua_start(int device, int threads)
{
  const Selection   callers = vendor::first_selection();
  const skua_status status  = guarded([&] {
    if (!*runtime.device_name) {
      const std::string name = vendor::open_device(device);
      runtime.stream         = vendor::create_stream();
      runtime.selection      = vendor::selection();
      std::snprintf(runtime.device_name, sizeof runtime.device_name, "%s", name.c_str());
    }
    fad::start_kokkos(device, threads);
    fad::space_on(runtime.stream); // it allocates, which a first launch should not have to
  });
  if (callers) vendor::select(callers);
  return status;
}

const char *skua_device_name(void) { return runtime.device_name; }

skua_status skua_flush(void) { return runtime.start_deferred ? guarded(flush) : SKUA_OK; }

skua_status skua_hand_over(void)
{
  return guarded([] {
    flush();
    if (runtime.selection) vendor::meet_default_streams();
  });
}

skua_status skua_stream(void **stream)
{
  return guarded([&] {
    flush();
    *stream = runtime.stream;
  });
}

skua_status skua_synchronize(void)
{
  return guarded([] {
    flush();
    vendor::wait();
    vendor::wait_for_default_streams();
  });
}

int64_t skua_launches(void) { return runtime.launches; }

skua_status skua_mark(void)
{
  return guarded([] {
    flush();
    vendor::record(runtime.mark);
  });
}

skua_status skua_wait_for_mark(void)
{
  return guarded([] {
    flush();
    vendor::wait_for(runtime.mark);
  });
}

#ifdef SKUA_SIMULATE_GPU
int  skua_simulated_device(void) { return int(vendor::selection()) - 1; }
void skua_select_simulated_device(int device) { vendor::select(Selection(device + 1)); }
#endif
