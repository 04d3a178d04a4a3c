#include "interop/layout/fingerprint.h"
#include "interop/layout/values.hpp"
#include "interop/primitives/reduction.hpp"

#include <future>
#include <vector>

using namespace skua;

namespace {

// One to one in the value's bits, so a single changed value always shows.
SKUA_INLINE uint64_t hash(int64_t i, Scalar value)
{
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits ^ bits >> 32 ^ uint64_t(i + 1) * 0x9e3779b97f4a7c15U) * 0xd6e8feb86659fd93U;
  return bits ^ bits >> 29;
}

} // namespace

skua_status skua_layout_fingerprint(const skua_layout *A, uint64_t *fingerprint)
{
  return guarded([&] {
    const Array<Scalar> ordered(A->entries());
    Scalar             *values = ordered.data();
    get_values(*A, values);
    *fingerprint = reduce<Sum<uint64_t>>(
        A->entries(), KOKKOS_LAMBDA(int64_t i) { return hash(i, values[i]); });
  });
}

uint64_t skua_host_fingerprint(skua_index n, const skua_scalar *values, int threads)
{
  constexpr int64_t least_share = 1 << 19; // entries; starting a thread takes as long as hashing a tenth of them

  const int64_t shares   = greater<int64_t>(1, lesser<int64_t>(threads, n / least_share));
  const auto    of_share = [=](int64_t share) {
    uint64_t sum = 0;
    for (int64_t i = n * share / shares, end = n * (share + 1) / shares; i < end; i++) {
      if (i % 8 == 0) __builtin_prefetch(values + i + 512); // a page ahead, where the CPU's own prefetcher stops
      sum += hash(i, values[i]);
    }
    return sum;
  };
  std::vector<std::future<uint64_t>> others;
  // Where no thread can be had, the share is deferred to this one.
  for (int64_t share = 1; share < shares; share++)
    others.push_back(std::async(std::launch::async | std::launch::deferred, of_share, share));
  uint64_t sum = of_share(0);
  for (auto &other : others) sum += other.get();
  return sum;
}
