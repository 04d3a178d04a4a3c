// The part of vendor.hpp that lets the processes of a node write to each other's devices. A CPU's processes share host memory instead.
#pragma once

#include "interop/runtime/vendor.hpp"

#include <atomic>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace skua::vendor {

// What another process needs to open an allocation.
struct Handle {
  char bytes[64];
};

struct Exported {
  void  *memory     = nullptr; // null if there is no room
  bool   has_handle = false;
  Handle handle     = {};
};

// Makes this thread's writes visible to other devices before its later ones.
SKUA_INLINE void fence_system()
{
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  __threadfence_system();
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

// start_wait() holds the stream's later work back until the flag is at least `least`, and gives false if the device cannot do that.
// No kernel spins meanwhile, so a process that shares the card gets its turn.
#if defined(KOKKOS_ENABLE_CUDA)
inline void *allocate_for_peers(size_t bytes) { return allocate(bytes); }

inline bool start_wait(uint64_t *flag, uint64_t least)
{
  constexpr unsigned at_least   = 0; // CU_STREAM_WAIT_VALUE_GEQ
  static auto *const wait_value = from_driver<int(void *, uint64_t *, uint64_t, unsigned)>("cuStreamWaitValue64_v2");
  return wait_value && wait_value(runtime.stream, flag, least, at_least) == 0;
}
#elif defined(KOKKOS_ENABLE_HIP)
// An AMD GPU sees another's writes to ordinary memory only between kernels, which is too late for a flag.
inline void *allocate_for_peers(size_t bytes)
{
  void *memory = nullptr;
  return succeeded(hipExtMallocWithFlags(&memory, bytes, hipDeviceMallocFinegrained)) ? memory : nullptr;
}

inline bool start_wait(uint64_t *flag, uint64_t least)
{
  return succeeded(hipStreamWaitValue64(stream(), flag, least, hipStreamWaitValueGte, UINT64_MAX));
}
#else
inline bool start_wait(uint64_t *flag, uint64_t least)
{
  constexpr int eager_polls = 1024; // after about a microsecond, the other process may need this core
  for (int64_t polls = 0; __atomic_load_n(flag, __ATOMIC_ACQUIRE) < least; polls++)
    if (polls >= eager_polls) sched_yield();
  return true;
}
#endif

#ifdef SKUA_VENDOR

static_assert(sizeof(SKUA_VENDOR(IpcMemHandle_t)) == sizeof(Handle));

inline Exported allocate_exported(size_t bytes)
{
  SKUA_VENDOR(IpcMemHandle_t) handle = {};
  Exported block;
  block.memory     = allocate_for_peers(bytes);
  block.has_handle = block.memory && succeeded(SKUA_VENDOR(IpcGetMemHandle)(&handle, block.memory));
  std::memcpy(&block.handle, &handle, sizeof handle);
  return block;
}

// Gives null if this device cannot reach the other.
inline void *open_exported(const Handle &given)
{
  SKUA_VENDOR(IpcMemHandle_t) handle;
  void *memory = nullptr;
  std::memcpy(&handle, &given, sizeof handle);
  return succeeded(SKUA_VENDOR(IpcOpenMemHandle)(&memory, handle, SKUA_VENDOR(IpcMemLazyEnablePeerAccess))) ? memory : nullptr;
}

inline bool capturing()
{
  auto capture = SKUA_VENDOR(StreamCaptureStatusNone);
  check(SKUA_VENDOR(StreamIsCapturing)(stream(), &capture));
  return capture != SKUA_VENDOR(StreamCaptureStatusNone);
}

#else

// A file with no name, so that a run that is killed leaves nothing behind. Others open it through its owner's descriptor.
struct SharedFile {
  char path[40];
  dev_t device;
  ino_t inode;
};
static_assert(sizeof(SharedFile) <= sizeof(Handle));

inline void *map_shared(int descriptor, size_t bytes)
{
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

inline Exported allocate_exported(size_t bytes)
{
  check_selection();
  Exported block;
  struct stat status;
  const int descriptor = memfd_create("skua", MFD_CLOEXEC);
  if (descriptor < 0) return block;
  if (ftruncate(descriptor, off_t(bytes)) || fstat(descriptor, &status) || !(block.memory = map_shared(descriptor, bytes))) {
    close(descriptor);
    return block;
  }
  SharedFile file = {"", status.st_dev, status.st_ino};
  std::snprintf(file.path, sizeof file.path, "/proc/%d/fd/%d", int(getpid()), descriptor);
  std::memcpy(&block.handle, &file, sizeof file);
  block.has_handle = true;
  return block;
}

// In another container the path may name some other file, which must not be opened.
inline void *open_exported(const Handle &handle)
{
  check_selection();
  SharedFile file;
  struct stat status;
  std::memcpy(&file, &handle, sizeof file);
  if (stat(file.path, &status) || status.st_dev != file.device || status.st_ino != file.inode) return nullptr;
  const int descriptor = open(file.path, O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  void *memory = map_shared(descriptor, size_t(status.st_size));
  close(descriptor);
  return memory;
}

inline bool capturing() { return false; }

#endif

} // namespace skua::vendor
