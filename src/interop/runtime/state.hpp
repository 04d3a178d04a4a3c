// What the runtime knows of this process's one device. The layers above keep their own state, each in one struct.
#pragma once

#include <cstdint>

namespace skua {

// Which GPU a thread's calls to the driver go to: a CUDA context, or 1 + a HIP device's number. Zero if the thread has chosen none.
using Selection = uintptr_t;

// It has no destructor, because other libraries' exit handlers may still free Skua's objects.
struct Runtime {
  char      device_name[256]; // empty before the start
  Selection selection;        // Skua's device
  void     *stream;           // null on a CPU
  void     *mark, *barrier;   // events, made at their first use
  int64_t   launches;
  char      failure[1024]; // the latest one's message

  // A layer that defers work leaves here the function that starts it. flush() calls that once.
  void (*start_deferred)();
};

extern Runtime runtime;

// Selects Skua's device while it lives, and then the one that the thread had. A thread that had none keeps Skua's, so a program that
// never chooses a GPU runs its own kernels where Skua's arrays are. It does nothing before the start.
class OnOwnDevice {
  Selection callers;

public:
  OnOwnDevice() noexcept;
  OnOwnDevice(const OnOwnDevice &) = delete;
  ~OnOwnDevice();
};

} // namespace skua
