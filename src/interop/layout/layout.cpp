// Builds a layout from CSR, on the device.
#include "interop/csr/rows.hpp"
#include "interop/layout/block_pattern.hpp"
#include "interop/layout/dictionary.hpp"
#include "interop/layout/values.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/primitives/scan.hpp"

#include <algorithm>
#include <memory>

using namespace skua;

namespace {

struct RowCensus {
  int64_t occupied, longest;

  using Value = RowCensus;
  SKUA_INLINE static RowCensus identity() { return {0, 0}; }
  SKUA_INLINE RowCensus operator()(RowCensus a, RowCensus b) const { return {a.occupied + b.occupied, greater(a.longest, b.longest)}; }
};

RowCensus take_census(const skua_csr &csr)
{
  const Index *start = csr.start;
  return reduce<RowCensus>(
      csr.rows, KOKKOS_LAMBDA(int64_t row) {
        return RowCensus{start[row + 1] > start[row], start[row + 1] - start[row]};
      });
}

// A short row gets one lane, and a long one whole warps. On a GPU a row is long in two cases. It is twice the mean and enough for a warp,
// so that the other lanes of its slice would wait for it. Or it is more than one thread's share of the matrix, so that the whole device
// would. A row shorter than a warp is never long, and one of hundreds always. A CPU has no lanes that wait.
int longest_short_row(Index entries, int64_t occupied)
{
  constexpr int64_t times_mean = 2, busy_threads = 1 << 16, least = 32, most = 256;
  if (!vendor::gpu) return most;
  const int64_t outlier = std::max(times_mean * entries / std::max<int64_t>(occupied, 1), 2 * least);
  return int(std::clamp(std::min(outlier, entries / busy_threads), least, most));
}

void assign_slots(const skua_csr &csr, Index occupied, Slicing &layout)
{
  if (occupied >= csr.rows - occupied) {
    layout.start = Array<Index>::copy_of(csr.start, csr.rows + 1);
    return;
  }
  layout.start  = Array<Index>(occupied + 1);
  layout.row_of = Array<Index>(occupied);
  Index *start = layout.start.data(), *row_of = layout.row_of.data();
  scan<Index>(
      csr.rows, KOKKOS_LAMBDA(int64_t row) { return Index(csr.start[row + 1] > csr.start[row]); },
      KOKKOS_LAMBDA(int64_t row, Index slot, Index has_entries) {
        if (!has_entries) return;
        start[slot]  = csr.start[row];
        row_of[slot] = Index(row);
      });
  copy(start + occupied, &csr.entries, sizeof(Index));
}

// Long rows fill the end of their slice.
SKUA_INLINE Index long_row_position(const Slices &A, Index slot)
{
  const Index end      = lesser(A.slots, (slot / warp_lanes + 1) * warp_lanes);
  Index       position = A.start[end];
  for (Index other = slot; other < end; other++) position -= A.is_short(other) ? 0 : A.length(other);
  return position;
}

void cut_long_rows(Slicing &layout)
{
  const Slices A   = layout.view();
  const auto parts = KOKKOS_LAMBDA(int64_t slot) { return A.is_short(Index(slot)) ? 0 : divide_up(A.length(Index(slot)), segment_length); };
  layout.segments  = Array<Segment>(reduce<Sum<int64_t>>(
      A.slots, KOKKOS_LAMBDA(int64_t slot) { return int64_t(parts(slot)); }));
  Segment *segments = layout.segments.data();
  scan<Index>(
      A.slots, parts, KOKKOS_LAMBDA(int64_t slot, Index first, Index count) {
        const Index position = count ? long_row_position(A, Index(slot)) : 0;
        for (Index s = 0; s < count; s++) segments[first + s] = {Index(slot), position + s * segment_length, s * segment_length};
      });

  const int64_t count  = layout.segments.size();
  const auto    splits = KOKKOS_LAMBDA(int64_t s) { return int64_t(segments[s].skipped == segment_length); }; // second segments
  layout.split_rows    = Array<Index>(reduce<Sum<int64_t>>(count, splits));
  if (layout.split_rows.size() == 0) return;
  layout.segment_sums = Array<Scalar>(count);
  Index *split_rows   = layout.split_rows.data();
  scan<int64_t>(
      count, splits, KOKKOS_LAMBDA(int64_t s, int64_t number, int64_t is_second) {
        if (is_second) split_rows[number] = Index(s - 1);
      });
}

// Sets each slice's start, and its base if its columns can be `near`.
void survey_slices(const skua_csr &csr, bool allow_near, Slicing &layout)
{
  const Slices A      = layout.view();
  Slice       *slices = layout.slices.data();
  for_each_warp(
      layout.slices.size(), KOKKOS_LAMBDA(Warp warp, int64_t s) {
        PerLane<Index> least, most;
        PerLane<int>   fits;
        warp.each([&](int lane) {
          const Index slot = lesser(Index(s) * warp_lanes + lane, A.slots - 1);
          least[lane]      = csr.columns;
          most[lane]       = 0;
          fits[lane]       = allow_near && A.is_short(slot);
          for (Index p = A.start[slot]; fits[lane] && p < A.start[slot + 1]; p++) {
            least[lane] = lesser(least[lane], csr.column[p]);
            most[lane]  = greater(most[lane], csr.column[p]);
          }
        });
        const Index base = warp.min(least), spread = warp.max(most) - base;
        const bool  near = warp.min(fits) && spread <= UINT16_MAX;
        if (warp.thread == 0) slices[s] = {A.start[s * warp_lanes], 0, near ? base : -1};
      });
}

void encode_columns(const skua_csr &csr, Slicing &layout)
{
  Slices      A            = layout.view();
  Slice      *slices       = layout.slices.data();
  const Index near_entries = scan<Index>(
      layout.slices.size(),
      KOKKOS_LAMBDA(int64_t s) {
        return slices[s].base < 0 ? 0 : A.start[lesser<int64_t>(A.slots, (s + 1) * warp_lanes)] - slices[s].start;
      },
      KOKKOS_LAMBDA(int64_t s, Index near_before, Index) {
        slices[s].shift = slices[s].base < 0 ? -near_before : near_before - slices[s].start;
      });

  layout.near    = Array<uint16_t>(near_entries);
  layout.far     = Array<Index>(csr.entries - near_entries);
  A              = layout.view();
  uint16_t *near = layout.near.data();
  Index    *far  = layout.far.data();
  // The entries' own columns are not there yet, and go unread.
  for_each_entry(
      A, KOKKOS_LAMBDA(const Entry &entry) {
        const Slice slice = slices[entry.slot / warp_lanes];
        if (slice.base < 0) far[entry.position + slice.shift] = csr.column[entry.in_csr];
        else near[entry.position + slice.shift] = uint16_t(csr.column[entry.in_csr] - slice.base);
      });
}

// A dictionary of a quarter as many words as entries takes half the memory of 16-bit offsets.
constexpr Index entries_per_dictionary_word = 4;

void slice_rows(const skua_csr &csr, RowCensus census, Slicing &layout)
{
  layout.longest_short_row = longest_short_row(csr.entries, census.occupied);
  assign_slots(csr, Index(census.occupied), layout);
  layout.slices = Array<Slice>(divide_up<Index>(layout.slots(), warp_lanes));
}

bool try_patterns(const skua_csr &csr, RowCensus census, skua_encoding encoding, Slicing &layout)
{
  const Index most_words = encoding == SKUA_ENCODE_BEST ? csr.entries / entries_per_dictionary_word : UINT16_MAX;
  if (census.longest > layout.longest_short_row || layout.slots() != csr.rows || !encode_patterns(csr, most_words, layout)) return false;
  survey_slices(csr, false, layout);
  return true;
}

// A row of blocks may be twice as long as a single row, because its lane has that much more in flight.
bool try_blocks(const skua_csr &whole, RowCensus census, Slicing &layout)
{
  if (census.longest > 2 * int64_t(largest_block) * layout.longest_short_row || layout.slots() != whole.rows) return false;
  const BlockPattern blocks   = find_blocks(whole);
  const skua_csr     csr      = blocks.csr(whole);
  const RowCensus    of_nodes = {census.occupied / blocks.size, census.longest / blocks.size};
  if (blocks.size == 1 || of_nodes.longest > 2 * int64_t(longest_short_row(csr.entries, of_nodes.occupied))) return false;
  slice_rows(csr, of_nodes, layout);
  layout.longest_short_row = int(of_nodes.longest);
  survey_slices(csr, true, layout);
  encode_columns(csr, layout);
  layout.block = blocks.size;
  return true;
}

// A slice gives each row one thread. Up to this many entries that does not fill a GPU, and a few threads a row are up to three times as
// fast.
constexpr Index most_entries_of_plain = 4 << 20;

// Counts each row's columns from its least. That costs as much as this many entries save.
constexpr Index entries_to_pay_for_base = 4;

void encode_plain_columns(const skua_csr csr, Slicing &layout)
{
  const bool needs_base = csr.columns > UINT16_MAX;
  if (!needs_base || csr.entries / entries_to_pay_for_base > csr.rows) {
    Array<Index>    bases(needs_base ? csr.rows : 0), too_far = Array<Index>::zeros(1);
    Array<uint16_t> offsets(csr.entries);
    Index          *base = bases.data(), *misfit = too_far.data();
    uint16_t       *near = offsets.data();
    for_each_row<writing>(
        csr, KOKKOS_LAMBDA(const Row &row) {
          Index least = base ? csr.columns : 0;
          if (base) row.each([&](Index p) { least = lesser(least, csr.column[p]); });
          least = row.join(least, [](Index a, Index b) { return lesser(a, b); });
          if (base && row.leads) base[row.index] = least;
          row.each([&](Index p) {
            near[p] = uint16_t(csr.column[p] - least);
            if (csr.column[p] - least > UINT16_MAX) *misfit = 1;
          });
        });
    if (!needs_base || !read_back(misfit)) {
      layout.base = std::move(bases);
      layout.near = std::move(offsets);
      return;
    }
  }
  layout.far = Array<Index>::copy_of(csr.column, csr.entries);
}

// Slices are still needed to skip empty rows, and to share out a huge one.
bool try_plain_rows(const skua_csr &csr, RowCensus census, Slicing &layout)
{
  if (csr.entries > most_entries_of_plain || census.longest > 4 * segment_length || 2 * census.occupied < csr.rows) return false;
  layout.is_plain = true;
  layout.slices   = {};
  encode_plain_columns(csr, layout);
  return true;
}

} // namespace

// Of the encodings that fit, the one with the fewest index bytes.
Slicing::Slicing(const skua_csr &csr, skua_encoding encoding, bool may_be_plain)
    : rows(csr.rows), columns(csr.columns), entry_count(csr.entries)
{
  const RowCensus census = take_census(csr);
  slice_rows(csr, census, *this);
  const bool done = (encoding <= SKUA_ENCODE_PATTERNS && try_patterns(csr, census, encoding, *this)) ||
                    (encoding <= SKUA_ENCODE_BLOCKS && csr.entries && try_blocks(csr, census, *this)) ||
                    (may_be_plain && try_plain_rows(csr, census, *this));
  if (!done) {
    if (census.longest > longest_short_row) cut_long_rows(*this);
    survey_slices(csr, encoding != SKUA_ENCODE_COLUMNS, *this);
    encode_columns(csr, *this);
  }
}

skua_status skua_layout_create(const skua_csr *csr, skua_encoding encoding, skua_layout **layout)
{
  return guarded([&] {
    auto result = std::make_unique<skua_layout>(Slicing(*csr, encoding));
    if (csr->value) set_values(*result, csr->value);
    *layout = result.release();
  });
}

// A multiply may still be waiting for it.
void skua_layout_destroy(skua_layout **layout)
{
  if (*layout) (void)guarded(flush);
  delete std::exchange(*layout, nullptr);
}

skua_layout_summary Slicing::summarize(size_t value_bytes) const
{
  const auto as_near = Index(near.size()) * block * block, as_far = Index(far.size()) * block * block;
  const auto sum = [](const auto &...arrays) { return (arrays.bytes() + ...); };
  return {rows,
          columns,
          entries(),
          entries() - as_near - as_far,
          as_near,
          as_far,
          Index(segments.size()),
          block,
          value_bytes +
              sum(start, row_of, patterns, far, base, slices, segments, pattern_of, near, split_rows, segment_sums, origin, dot_shares)};
}

skua_layout_summary skua_layout_summarize(const skua_layout *A) { return A->summarize(A->value.bytes()); }

skua_status skua_layout_set_values(skua_layout *layout, const skua_scalar *values)
{
  return guarded([&] { set_values(*layout, values); });
}
