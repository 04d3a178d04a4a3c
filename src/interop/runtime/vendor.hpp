// All that Skua needs of CUDA and HIP beyond Kokkos, each with a portable branch. vendor_ipc.hpp has the part for several processes.
#pragma once

#include "interop/runtime/failure.hpp"
#include "interop/runtime/simulated_warp.hpp"

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <unistd.h>

// The sanitizers instrument every inlined and unrolled copy of a kernel, and each variant of it. A build for them has none of those.
#ifdef __SANITIZE_ADDRESS__
  #define SKUA_INLINE KOKKOS_INLINE_FUNCTION
#else
  #define SKUA_INLINE KOKKOS_FORCEINLINE_FUNCTION
#endif

#if defined(KOKKOS_ENABLE_CUDA)
  #define SKUA_VENDOR(name) cuda##name
#elif defined(KOKKOS_ENABLE_HIP)
  #define SKUA_VENDOR(name) hip##name
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
  #define SKUA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
  #define SKUA_UNROLL
#else
  #define SKUA_UNROLL _Pragma("GCC unroll 16")
#endif

// Distributions build for the oldest x86, whose vectors hold two numbers. The loader picks the variant for the CPU at hand.
#if !defined(SKUA_VENDOR) && defined(__x86_64__) && !defined(__AVX2__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__SANITIZE_ADDRESS__)
  #define SKUA_FOR_EACH_CPU __attribute__((flatten, target_clones("default", "arch=x86-64-v3")))
#else
  #define SKUA_FOR_EACH_CPU KOKKOS_FORCEINLINE_FUNCTION
#endif

// Goes after a large lambda's parameters. Without it GCC keeps the lambda out of line, where it is compiled for the oldest x86 alone.
#if defined(SKUA_VENDOR) || defined(__SANITIZE_ADDRESS__)
  #define SKUA_INLINED
#else
  #define SKUA_INLINED __attribute__((always_inline))
#endif

namespace skua {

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

// The threads that have the same word as this one. The words are below 2^bits.
SKUA_INLINE uint64_t match(unsigned word, [[maybe_unused]] int bits)
{
#if defined(__CUDA_ARCH__)
  return __match_any_sync(~0U, word);
#else
  uint64_t same = ballot(true);
  for (int b = 0; b < bits; b++) {
         const bool     set   = word >> b & 1;
         const uint64_t votes = ballot(set);
         same &= set ? votes : ~votes;
  }
  return same;
#endif
}

// A load whose line the L2 cache should give up first, so that an array that is read once leaves room for one that is read at random.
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

SKUA_INLINE skua_complex read_passing(const skua_complex *address) { return {read_passing(&address->re), read_passing(&address->im)}; }

// For a number that one warp writes while others read it: these go past the multiprocessor's own cache.
template <class T>
SKUA_INLINE T read_shared(const T *address)
{
#ifdef __CUDA_ARCH__
  T value;
  if constexpr (sizeof(T) == 8) asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(address) : "memory");
  else asm volatile("ld.relaxed.gpu.global.f32 %0, [%1];" : "=f"(value) : "l"(address) : "memory");
  return value;
#else
  return *static_cast<const volatile T *>(address);
#endif
}

template <class T>
SKUA_INLINE void write_shared(T *address, T value)
{
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 8) asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(address), "d"(value) : "memory");
  else asm volatile("st.relaxed.gpu.global.f32 [%0], %1;" ::"l"(address), "f"(value) : "memory");
#else
  *static_cast<volatile T *>(address) = value;
#endif
}

// A reader may see one part before the other.
SKUA_INLINE skua_complex read_shared(const skua_complex *address) { return {read_shared(&address->re), read_shared(&address->im)}; }

SKUA_INLINE void write_shared(skua_complex *address, skua_complex value)
{
  write_shared(&address->re, value.re);
  write_shared(&address->im, value.im);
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

// Sets a word that only this warp uses to `wanted` if it is `vacant`, and gives what it was.
template <class T>
SKUA_INLINE T claim(T *word, T vacant, T wanted)
{
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  using Bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  return T(atomicCAS(reinterpret_cast<Bits *>(word), Bits(vacant), Bits(wanted)));
#else
  const T found = *word;
  if (found == vacant) *word = wanted;
  return found;
#endif
}

// Lets the compiler use the instructions for shared memory, where it cannot see that an address lies there.
SKUA_INLINE void assume_shared([[maybe_unused]] const void *address)
{
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(address));
#endif
}

// For an array that a CPU reads in pieces too short for its own prefetcher. The distance covers the latency of memory.
template <class T>
SKUA_INLINE void prefetch_ahead([[maybe_unused]] const T *address)
{
#ifndef SKUA_VENDOR
  __builtin_prefetch(address + 2048 / sizeof(T));
#endif
}

// Has a CPU compute these sums side by side. A compiler vectorises backwards from consecutive stores, so this makes some.
template <class T, int N>
SKUA_INLINE void vectorise([[maybe_unused]] T (&sums)[N])
{
#ifndef SKUA_VENDOR
  T stored[N];
  SKUA_UNROLL
  for (int k = 0; k < N; k++) stored[k] = sums[k];
  asm("" : "+m"(stored));
  SKUA_UNROLL
  for (int k = 0; k < N; k++) sums[k] = stored[k];
#endif
}

// ---- On the host. All but the choice of a device needs Skua's to be selected, which guarded() sees to.

#if defined(KOKKOS_ENABLE_CUDA)
constexpr int  warp_threads  = 32;
constexpr auto out_of_memory = cudaErrorMemoryAllocation;
using Properties             = cudaDeviceProp;
inline cudaStream_t legacy_stream() { return cudaStreamLegacy; }
inline cudaError_t  allocate_mapped(void **memory, size_t bytes) { return cudaMallocHost(memory, bytes); }
inline cudaError_t  free_mapped(void *memory) { return cudaFreeHost(memory); }

// CUDA's runtime reports device 0 for a thread that has chosen none, and selecting that again would start a second card. The driver's
// contexts tell the two apart. Its functions are looked up, so that Skua loads without a driver. They give zero for success.
template <class Function>
Function *from_driver(const char *name)
{
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver ? reinterpret_cast<Function *>(dlsym(driver, name)) : nullptr;
}

inline Selection selection()
{
  static auto *const get_current = from_driver<int(void **)>("cuCtxGetCurrent");
  void              *context     = nullptr;
  return get_current && get_current(&context) == 0 ? reinterpret_cast<Selection>(context) : 0;
}

inline void select(Selection chosen)
{
  static auto *const set_current = from_driver<int(void *)>("cuCtxSetCurrent");
  if (set_current) set_current(reinterpret_cast<void *>(chosen)); // after a failure the next call fails too
}

// What the program chose before Skua's start.
inline Selection first_selection() { return selection(); }

// The UUID. Only this version of the call tells the MIG slices of one card apart.
inline bool identify(int device, char *identity)
{
  static auto *const get_uuid = from_driver<int(char *, int)>("cuDeviceGetUuid_v2");
  return get_uuid && get_uuid(identity, device) == 0;
}
#elif defined(KOKKOS_ENABLE_HIP)
  #if KOKKOS_VERSION >= 40000
constexpr int  warp_threads  = Kokkos::Impl::HIPTraits::WarpSize; // 32 on a Radeon from gfx1030 on
  #else
constexpr int warp_threads = 64; // on every card that this Kokkos knows
  #endif
constexpr auto out_of_memory = hipErrorOutOfMemory;
using Properties             = hipDeviceProp_t;
inline hipStream_t legacy_stream() { return nullptr; }
inline hipError_t  allocate_mapped(void **memory, size_t bytes) { return hipHostMalloc(memory, bytes, hipHostMallocCoherent); }
inline hipError_t  free_mapped(void *memory) { return hipHostFree(memory); }

inline Selection selection()
{
  int device = 0;
  return hipGetDevice(&device) == hipSuccess ? Selection(device) + 1 : 0;
}

inline void select(Selection chosen) { (void)hipSetDevice(int(chosen - 1)); }

// HIP reports device 0 for a thread that has chosen none, so before Skua's start that counts as no choice.
inline Selection first_selection() { return selection() > 1 ? selection() : 0; }

inline bool identify(int device, char *identity) { return hipDeviceGetPCIBusId(identity, 16, device) == hipSuccess; }
#else
constexpr int warp_threads = simulated ? simulated_warp::threads : 1;

// A simulated GPU has a selection too, so that tests can make another. A real CPU's stays zero.
inline thread_local Selection simulated_selection = 0;

inline Selection selection() { return simulated_selection; }
inline void      select(Selection chosen) { simulated_selection = chosen; }
inline Selection first_selection() { return selection(); }
inline bool      identify(int /*device*/, char      */*identity*/) { return true; }
#endif

constexpr bool gpu = warp_threads > 1, has_shared_memory = gpu && !simulated;

#ifdef SKUA_VENDOR

inline SKUA_VENDOR(Stream_t) stream() { return static_cast<SKUA_VENDOR(Stream_t)>(runtime.stream); }

// Clears the error too, or the next call would report it again.
inline bool succeeded(SKUA_VENDOR(Error_t) error)
{
  if (error != SKUA_VENDOR(Success)) (void)SKUA_VENDOR(GetLastError)();
  return error == SKUA_VENDOR(Success);
}

inline void check(SKUA_VENDOR(Error_t) error)
{
  if (!succeeded(error))
    throw Failure(error == out_of_memory ? SKUA_OUT_OF_MEMORY : SKUA_DEVICE_FAILURE, SKUA_VENDOR(GetErrorString)(error));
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

// Selects the card, and gives its name. Fails if this build has no code for it, where Kokkos would abort.
inline std::string open_device(int device)
{
  Properties properties;
  SKUA_VENDOR(FuncAttributes) attributes;
  check(SKUA_VENDOR(SetDevice)(device));
  check(SKUA_VENDOR(GetDeviceProperties)(&properties, device));
  const std::string name  = properties.name;
  const auto        found = SKUA_VENDOR(FuncGetAttributes)(&attributes, reinterpret_cast<const void *>(probe<0>));
  if (found == out_of_memory) check(found);
  if (!succeeded(found) || properties.warpSize != warp_threads) throw Failure(SKUA_WRONG_DEVICE, "this build has no code for the " + name);
  return name;
}

// A blocking stream: the driver keeps it in order with the legacy default stream.
inline void *create_stream()
{
  SKUA_VENDOR(Stream_t) created = nullptr;
  check(SKUA_VENDOR(StreamCreate)(&created));
  return created;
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

// The driver's pool hands memory out in the stream's order, with no wait and in a few microseconds. Gives null if there is none.
inline void *create_pool()
{
  SKUA_VENDOR(MemPoolProps) properties = {};
  SKUA_VENDOR(MemPool_t) pool          = nullptr;
  properties.allocType                 = SKUA_VENDOR(MemAllocationTypePinned);
  properties.location.type             = SKUA_VENDOR(MemLocationTypeDevice);
  check(SKUA_VENDOR(GetDevice)(&properties.location.id));
  return succeeded(SKUA_VENDOR(MemPoolCreate)(&pool, &properties)) ? pool : nullptr;
}

// Otherwise the pool gives its free memory back at each wait for the stream.
inline void let_pool_keep(void *pool, bool keep)
{
  uint64_t bytes = keep ? UINT64_MAX : 0;
  succeeded(SKUA_VENDOR(MemPoolSetAttribute)(static_cast<SKUA_VENDOR(MemPool_t)>(pool), SKUA_VENDOR(MemPoolAttrReleaseThreshold), &bytes));
}

inline void *allocate_from(void *pool, size_t bytes)
{
  void *memory = nullptr;
  return succeeded(SKUA_VENDOR(MallocFromPoolAsync)(&memory, bytes, static_cast<SKUA_VENDOR(MemPool_t)>(pool), stream())) ? memory
                                                                                                                          : nullptr;
}

inline void release_to_pool(void *memory) { succeeded(SKUA_VENDOR(FreeAsync)(memory, stream())); }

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

// Marks the present end of a stream with an event, which is created if it is null.
inline void record(void *&event, SKUA_VENDOR(Stream_t) on = stream())
{
  auto own = static_cast<SKUA_VENDOR(Event_t)>(event);
  if (!own) check(SKUA_VENDOR(EventCreateWithFlags)(&own, SKUA_VENDOR(EventDisableTiming)));
  event = own;
  check(SKUA_VENDOR(EventRecord)(own, on));
}

inline void wait_for(void *event)
{
  if (event) check(SKUA_VENDOR(EventSynchronize)(static_cast<SKUA_VENDOR(Event_t)>(event)));
}

// A per-thread default stream is in order with the legacy stream, but not with Skua's. Any work on the legacy stream waits for both, and
// both then wait for it, so an event there joins them. That is forbidden during a capture, which no default stream can be part of.
inline void meet_default_streams()
{
  auto capture = SKUA_VENDOR(StreamCaptureStatusNone);
  check(SKUA_VENDOR(StreamIsCapturing)(stream(), &capture));
  if (capture == SKUA_VENDOR(StreamCaptureStatusNone)) record(runtime.barrier, legacy_stream());
}

inline void wait_for_default_streams() { check(SKUA_VENDOR(StreamSynchronize)(legacy_stream())); }

#else

// Where a card's driver would work on the wrong device, the simulation ends the program.
inline void check_selection()
{
  if (!simulated || selection() == runtime.selection || !runtime.selection) return;
  std::fputs("skua: the device was used while the program's was selected\n", stderr);
  std::abort();
}

inline std::string open_device(int device)
{
  if (simulated) select(Selection(device) + 1);
  return "CPU";
}

inline void *allocate(size_t bytes)
{
  check_selection();
  return std::malloc(bytes);
}

inline void release(void *memory)
{
  check_selection();
  std::free(memory);
}

inline void start_copy(void *to, const void *from, size_t bytes)
{
  check_selection();
  std::memcpy(to, from, bytes);
}

inline void start_fill(void *to, int byte, size_t bytes)
{
  check_selection();
  std::memset(to, byte, bytes);
}

inline bool lock(void * /*memory*/, size_t /*bytes*/)
{
  check_selection();
  return true;
}

inline int    device_count() { return 1; }
inline void  *create_pool() { return nullptr; }
inline void   let_pool_keep(void   */*pool*/, bool /*keep*/) {}
inline void  *allocate_from(void  */*pool*/, size_t bytes) { return allocate(bytes); }
inline void   release_to_pool(void *memory) { release(memory); }
inline void  *create_stream() { return nullptr; }
inline size_t free_bytes() { return size_t(sysconf(_SC_AVPHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE)); }
inline void  *allocate_host(size_t bytes) { return allocate(bytes); }
inline void   release_host(void *memory) { release(memory); }
inline void   unlock(void   */*memory*/) { check_selection(); }
inline void   check_launch() { check_selection(); }
inline void   wait() { check_selection(); }
inline bool   idle() { return true; }
inline void   record(void   *&/*event*/) { check_selection(); }
inline void   wait_for(void   */*event*/) {}
inline void   meet_default_streams() { check_selection(); }
inline void   wait_for_default_streams() { check_selection(); }

static_assert(Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible, "Skua runs on Kokkos's CUDA, HIP and CPU back ends");

#endif

} // namespace vendor
} // namespace skua
