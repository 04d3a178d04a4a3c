#include "interop/layout/dictionary.hpp"
#include "interop/primitives/scan.hpp"

using namespace skua;

namespace {

// A 3-D box stencil of width 2 has 125 patterns for each field. The table stays a quarter full, so probes are short.
constexpr int most_patterns = 1024, buckets = 4 * most_patterns;

struct PatternTable {
  skua_csr csr;
  Index   *owner;    // for each bucket, 1 + a row that has its pattern, or 0
  int     *distinct; // patterns so far

  SKUA_INLINE Index length(Index row) const { return csr.start[row + 1] - csr.start[row]; }
  SKUA_INLINE Index offset(Index row, Index k) const { return csr.column[csr.start[row] + k] - row; }
  SKUA_INLINE bool  overflowed() const { return *static_cast<volatile int *>(distinct) > most_patterns; }

  SKUA_INLINE int hash(Index row) const
  {
    uint32_t h = 1;
    for (Index k = 0; k < length(row); k++) h = (h ^ h >> 15 ^ uint32_t(offset(row, k))) * 0x9e3779b1U;
    return int((h >> 16) % buckets);
  }

  SKUA_INLINE bool same(Index a, Index b) const
  {
    bool equal = length(a) == length(b);
    for (Index k = 0; equal && k < length(a); k++) equal = offset(a, k) == offset(b, k);
    return equal;
  }

  // The bucket of the row's pattern; anything, once the table has overflowed.
  SKUA_INLINE int insert(Index row) const
  {
    if (overflowed()) return 0;
    for (int bucket = hash(row);; bucket = (bucket + 1) % buckets) {
      Index found = owner[bucket];
      if (!found) found = Kokkos::atomic_compare_exchange(owner + bucket, Index(0), Index(row + 1));
      if (!found) Kokkos::atomic_fetch_add(distinct, 1);
      if (!found || same(row, found - 1) || overflowed()) return bucket;
    }
  }
};

} // namespace

bool skua::encode_patterns(const skua_csr &csr, Index most_words, Slicing &layout)
{
  const auto         owners = Array<Index>::zeros(buckets);
  const auto         count  = Array<int>::zeros(1);
  const PatternTable table{csr, owners.data(), count.data()};
  Array<uint16_t>    pattern_of(csr.rows);
  uint16_t          *of_row   = pattern_of.data();
  int                distinct = 0;

  for_each(
      csr.rows, KOKKOS_LAMBDA(int64_t row) { of_row[row] = uint16_t(table.insert(Index(row))); });
  copy(&distinct, count.data(), sizeof distinct);
  if (distinct > most_patterns) return false;

  const Array<Index> places(buckets);
  Index             *place = places.data();
  const Index        words = scan<Index>(
      buckets, KOKKOS_LAMBDA(int64_t b) { return table.owner[b] ? 1 + table.length(table.owner[b] - 1) : 0; },
      KOKKOS_LAMBDA(int64_t b, Index before, Index) { place[b] = before; });
  if (words > lesser<Index>(most_words, UINT16_MAX)) return false;

  layout.patterns = Array<Index>(words);
  Index *patterns = layout.patterns.data();
  for_each(
      buckets, KOKKOS_LAMBDA(int64_t b) {
        const Index row = table.owner[b] - 1;
        if (row < 0) return;
        patterns[place[b]] = table.length(row);
        for (Index k = 0; k < table.length(row); k++) patterns[place[b] + 1 + k] = table.offset(row, k);
      });
  for_each(
      csr.rows, KOKKOS_LAMBDA(int64_t row) { of_row[row] = uint16_t(place[of_row[row]]); });
  layout.pattern_of = std::move(pattern_of);
  return true;
}
