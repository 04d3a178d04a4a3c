#include "interop/layout/fingerprint.h"
#include "interop/layout/values.hpp"
#include "interop/primitives/reduction.hpp"

#include <atomic>
#include <future>

using namespace skua;

namespace {

// One to one in the value's bits, so a single changed real always shows.
SKUA_INLINE uint64_t hash(int64_t i, Real value)
{
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = (bits ^ bits >> 32 ^ uint64_t(i + 1) * 0x9e3779b97f4a7c15U) * 0xd6e8feb86659fd93U;
  return bits ^ bits >> 29;
}

[[maybe_unused]] SKUA_INLINE uint64_t hash(int64_t i, skua_complex value) { return hash(2 * i, value.re) + hash(2 * i + 1, value.im); }

// The sum of work() over `count` threads, which start each other in a tree. Where no thread can be had, the work is deferred to this one.
template <class Work>
uint64_t in_threads(int count, const Work &work)
{
  if (count <= 1) return work();
  auto           others = std::async(std::launch::async | std::launch::deferred, [&] { return in_threads(count / 2, work); });
  const uint64_t own    = in_threads(count - count / 2, work);
  return own + others.get();
}

} // namespace

skua_status skua_layout_has_values(const skua_layout *A, const skua_scalar *on_host, int threads, bool *same)
{
  return guarded([&] {
    *same = true;
    if (A->entries() == 0) return;
    const Burst         burst;
    const Array<Scalar> ordered(A->entries());
    Scalar             *values = ordered.data();
    get_values(*A, values);
    start_reduction<Sum<uint64_t>>(
        A->entries(), KOKKOS_LAMBDA(int64_t i) { return hash(i, values[i]); });
    const uint64_t of_host = skua_host_fingerprint(A->entries(), on_host, threads);
    *same                  = of_host == reduction::fetch<uint64_t>(reduction::await(0));
  });
}

// Threads take pieces as they come, since starting them all takes as long as a third of the work.
uint64_t skua_host_fingerprint(skua_index n, const skua_scalar *values, int threads)
{
  constexpr int64_t least_share = 1 << 19, piece = 1 << 16; // entries; starting a thread takes as long as hashing a tenth of a share

  std::atomic<int64_t> taken{0};
  const auto           work = [&] {
    uint64_t sum = 0;
    for (int64_t first = 0; (first = taken.fetch_add(piece)) < n;)
      for (int64_t i = first, end = lesser<int64_t>(n, first + piece); i < end; i++) {
        if (i % 8 == 0) __builtin_prefetch(values + i + 512); // a page ahead, where the CPU's own prefetcher stops
        sum += hash(i, values[i]);
      }
    return sum;
  };
  return in_threads(int(lesser<int64_t>(threads, n / least_share)), work);
}
