// All that Skua needs of CUDA and HIP beyond Kokkos, each with a portable branch.
#pragma once

#include "interop/runtime/failure.hpp"
#include "interop/runtime/simulated_warp.hpp"

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

#define SKUA_INLINE KOKKOS_FORCEINLINE_FUNCTION

#if defined(KOKKOS_ENABLE_CUDA)
  #define SKUA_VENDOR(name) cuda##name
#elif defined(KOKKOS_ENABLE_HIP)
  #define SKUA_VENDOR(name) hip##name
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
  #define SKUA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
  #define SKUA_UNROLL
#else
  #define SKUA_UNROLL _Pragma("GCC unroll 16")
#endif

// Distributions build for the oldest x86, whose vectors hold two numbers. The loader picks the variant for the CPU at hand.
#if !defined(SKUA_VENDOR) && defined(__x86_64__) && !defined(__AVX2__) && !defined(__clang__) && __GNUC__ >= 12
  #define SKUA_FOR_EACH_CPU __attribute__((flatten, target_clones("default", "arch=x86-64-v3")))
#else
  #define SKUA_FOR_EACH_CPU KOKKOS_FORCEINLINE_FUNCTION
#endif

// After a large lambda's parameters. GCC would leave it out of those variants, compiled for the oldest.
#ifdef SKUA_VENDOR
  #define SKUA_INLINED
#else
  #define SKUA_INLINED __attribute__((always_inline))
#endif

namespace skua {

using Index = skua_index;
using Space = Kokkos::DefaultExecutionSpace;

namespace vendor {

#ifdef SKUA_SIMULATE_GPU
constexpr bool simulated = true;
#else
constexpr bool       simulated = false;
#endif

// ---- Inside kernels

#if defined(__CUDA_ARCH__)
SKUA_INLINE uint64_t ballot(bool vote) { return __ballot_sync(~0U, vote); }
SKUA_INLINE int      count_bits(uint64_t mask) { return __popc(unsigned(mask)); }
SKUA_INLINE int      shuffle(int word, int lane) { return __shfl_sync(~0U, word, lane); }
#elif defined(__HIP_DEVICE_COMPILE__)
SKUA_INLINE uint64_t ballot(bool vote) { return __ballot(vote); }
SKUA_INLINE int      count_bits(uint64_t mask) { return int(__popcll(mask)); }
SKUA_INLINE int      shuffle(int word, int lane) { return __shfl(word, lane); }
#elif defined(SKUA_SIMULATE_GPU)
inline int      count_bits(uint64_t mask) { return __builtin_popcountll(mask); }
inline int      shuffle(int word, int lane) { return simulated_warp::exchange(word).at(lane); }
inline uint64_t ballot(bool vote)
{
  uint64_t mask = 0, bit = 0;
  for (const uint64_t each : simulated_warp::exchange(vote)) mask |= each << bit++;
  return mask;
}
#else
SKUA_INLINE uint64_t ballot(bool vote) { return vote; }
SKUA_INLINE int      count_bits(uint64_t mask) { return __builtin_popcountll(mask); }
SKUA_INLINE int      shuffle(int word, int /*lane*/) { return word; }
#endif

// The least of the warp's words in one instruction, on the cards that have it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr bool  has_warp_min = true;
SKUA_INLINE int warp_min(int word) { return __reduce_min_sync(~0U, word); }
#else
constexpr bool       has_warp_min = false;
SKUA_INLINE int      warp_min(int word) { return word; }
#endif

// A load whose line the L2 cache should give up first, so that a stream leaves room for an array that is read at random.
template <class T>
SKUA_INLINE T read_passing(const T *address)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t> bits;
  uint64_t                                               policy;
  T                                                      value;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  if constexpr (sizeof(T) == 8) asm("ld.global.L2::cache_hint.b64 %0, [%1], %2;" : "=l"(bits) : "l"(address), "l"(policy));
  else asm("ld.global.L2::cache_hint.b32 %0, [%1], %2;" : "=r"(bits) : "l"(address), "l"(policy));
  memcpy(&value, &bits, sizeof value);
  return value;
#else
  return *address;
#endif
}

// For a number that one warp writes while others read it: these go past the multiprocessor's own cache.
SKUA_INLINE double read_shared(const double *address)
{
#ifdef __CUDA_ARCH__
  double value;
  asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(address) : "memory");
  return value;
#else
  return *static_cast<const volatile double *>(address);
#endif
}

SKUA_INLINE void write_shared(double *address, double value)
{
#ifdef __CUDA_ARCH__
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(address), "d"(value) : "memory");
#else
  *static_cast<volatile double *>(address) = value;
#endif
}

// Orders the warp's reads and writes. An AMD wavefront is always in step.
SKUA_INLINE void sync_warp()
{
#if defined(__CUDA_ARCH__)
  __syncwarp();
#elif defined(__HIP_DEVICE_COMPILE__)
  __threadfence_block();
#elif defined(SKUA_SIMULATE_GPU)
  simulated_warp::exchange(0);
#endif
}

// For a stream that a CPU reads in pieces too short for its own prefetcher. The distance covers the latency of memory.
SKUA_INLINE void prefetch_ahead([[maybe_unused]] const double *address)
{
#ifndef SKUA_VENDOR
  __builtin_prefetch(address + 256);
#endif
}

// Has a CPU compute these sums side by side. A compiler vectorises backwards from consecutive stores, so this makes some.
template <int N>
SKUA_INLINE void vectorise([[maybe_unused]] double (&sums)[N])
{
#ifndef SKUA_VENDOR
  double stored[N];
  SKUA_UNROLL
  for (int k = 0; k < N; k++) stored[k] = sums[k];
  asm("" : "+m"(stored));
  SKUA_UNROLL
  for (int k = 0; k < N; k++) sums[k] = stored[k];
#endif
}

// ---- On the host

#if defined(KOKKOS_ENABLE_CUDA)
constexpr int warp_threads = 32;
using Properties           = cudaDeviceProp;
inline cudaStream_t stream() { return Space().cuda_stream(); }
inline cudaError_t  allocate_mapped(void **memory, size_t bytes) { return cudaMallocHost(memory, bytes); }
inline cudaError_t  free_mapped(void *memory) { return cudaFreeHost(memory); }
#elif defined(KOKKOS_ENABLE_HIP)
constexpr int warp_threads = 64;
using Properties           = hipDeviceProp_t;
inline hipStream_t stream() { return Space().hip_stream(); }
inline hipError_t  allocate_mapped(void **memory, size_t bytes) { return hipHostMalloc(memory, bytes, hipHostMallocCoherent); }
inline hipError_t  free_mapped(void *memory) { return hipHostFree(memory); }
#else
constexpr int warp_threads = simulated ? simulated_warp::threads : 1;
inline void  *stream() { return nullptr; }
#endif

constexpr bool gpu = warp_threads > 1;

#ifdef SKUA_VENDOR

// Clears the error too, or the next call would report it again.
inline bool succeeded(SKUA_VENDOR(Error_t) error)
{
  if (error != SKUA_VENDOR(Success)) (void)SKUA_VENDOR(GetLastError)();
  return error == SKUA_VENDOR(Success);
}

inline void check(SKUA_VENDOR(Error_t) error)
{
  if (!succeeded(error)) throw Failure(SKUA_DEVICE_FAILURE, SKUA_VENDOR(GetErrorString)(error));
}

inline int device_count()
{
  int count = 0;
  check(SKUA_VENDOR(GetDeviceCount)(&count));
  return count;
}

template <int>
__global__ void probe()
{
}

// Gives the card's name. Fails if this build has no code for it, where Kokkos would abort.
inline std::string select_device(int device)
{
  Properties properties;
  SKUA_VENDOR(FuncAttributes) attributes;
  check(SKUA_VENDOR(SetDevice)(device));
  check(SKUA_VENDOR(GetDeviceProperties)(&properties, device));
  const std::string name = properties.name;
  if (properties.warpSize != warp_threads ||
      !succeeded(SKUA_VENDOR(FuncGetAttributes)(&attributes, reinterpret_cast<const void *>(probe<0>))))
    throw Failure(SKUA_DEVICE_FAILURE, "this build has no code for the " + name);
  return name;
}

inline size_t free_bytes()
{
  size_t available = 0, total = 0;
  check(SKUA_VENDOR(MemGetInfo)(&available, &total));
  return available;
}

inline void *allocate(size_t bytes)
{
  void *memory = nullptr;
  return succeeded(SKUA_VENDOR(Malloc)(&memory, bytes)) ? memory : nullptr;
}

inline void *allocate_host(size_t bytes)
{
  void *memory = nullptr;
  return succeeded(allocate_mapped(&memory, bytes)) ? memory : nullptr;
}

inline void release(void *memory) { succeeded(SKUA_VENDOR(Free)(memory)); }
inline void release_host(void *memory) { succeeded(free_mapped(memory)); }
inline void start_copy(void *to, const void *from, size_t bytes)
{
  check(SKUA_VENDOR(MemcpyAsync)(to, from, bytes, SKUA_VENDOR(MemcpyDefault), stream()));
}
inline void start_fill(void *to, int byte, size_t bytes) { check(SKUA_VENDOR(MemsetAsync)(to, byte, bytes, stream())); }
inline bool lock(void *memory, size_t bytes)
{
  return succeeded(SKUA_VENDOR(HostRegister)(memory, bytes, SKUA_VENDOR(HostRegisterDefault)));
}
inline void unlock(void *memory) { succeeded(SKUA_VENDOR(HostUnregister)(memory)); }
inline void check_launch() { check(SKUA_VENDOR(GetLastError)()); }
inline void wait() { check(SKUA_VENDOR(StreamSynchronize)(stream())); }

inline bool idle()
{
  const auto state = SKUA_VENDOR(StreamQuery)(stream());
  if (state == SKUA_VENDOR(ErrorNotReady)) return succeeded(state);
  check(state);
  return true;
}

// A place in the stream that the host can wait for.
class Event {
  SKUA_VENDOR(Event_t) event = nullptr;

public:
  void record()
  {
    if (!event) check(SKUA_VENDOR(EventCreateWithFlags)(&event, SKUA_VENDOR(EventDisableTiming)));
    check(SKUA_VENDOR(EventRecord)(event, stream()));
  }
  void wait() const
  {
    if (event) check(SKUA_VENDOR(EventSynchronize)(event));
  }
};

#else

inline int         device_count() { return 1; }
inline std::string select_device(int /*device*/) { return "CPU"; }
inline size_t      free_bytes() { return size_t(sysconf(_SC_AVPHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE)); }
inline void       *allocate(size_t bytes) { return std::malloc(bytes); }
inline void       *allocate_host(size_t bytes) { return std::malloc(bytes); }
inline void        release(void *memory) { std::free(memory); }
inline void        release_host(void *memory) { std::free(memory); }
inline void        start_copy(void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); }
inline void        start_fill(void *to, int byte, size_t bytes) { std::memset(to, byte, bytes); }
inline bool        lock(void        */*memory*/, size_t /*bytes*/) { return true; }
inline void        unlock(void        */*memory*/) {}
inline void        check_launch() {}
inline void        wait() {}
inline bool        idle() { return true; }

struct Event {
  void record() {}
  void wait() const {}
};

static_assert(Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible, "Skua runs on Kokkos's CUDA, HIP and CPU back ends");

#endif

} // namespace vendor
} // namespace skua
