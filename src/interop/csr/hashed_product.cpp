// A warp makes one row of A B, in a hash table of its columns. It takes the row's terms a_ik b_kj in order, one for each thread, whatever
// the lengths of B's rows. Threads that hold the same column then add one after another, so no sum depends on a race.
//
// All rows start with a small table, since that lets the most warps run. Those that outgrow it are listed, and start again with a larger one.
#include "interop/csr/hashed_product.h"
#include "interop/csr/rows.hpp"
#include "interop/runtime/scratch.hpp"

using namespace skua;

namespace {

constexpr Index vacant = -1;

// Of the number of slots. A table is at most half full when the threads bring their next terms, so it has room for those.
constexpr int least_bits = warp_threads > 32 ? 7 : 6, first_bits = 8, more_bits = 2;

struct Term {
  Index  column; // vacant if the thread has none
  Scalar value;
};

// Calls use(term) with the terms of a row, until that returns false. Returns whether it never did.
template <bool Numeric, class Use>
SKUA_INLINE bool for_each_term(const skua_csr &A, const skua_csr &B, Warp warp, Index row, const Use &use)
{
  for (Index first = A.start[row], left = A.start[row + 1] - first; left > 0; first += warp_threads, left -= warp_threads) {
    // Each thread holds an entry of A, whose terms are the warp's up to `through`.
    const bool   holds = warp.thread < left;
    const Index  k = holds ? A.column[first + warp.thread] : 0, begin = holds ? B.start[k] : 0, end = holds ? B.start[k + 1] : 0;
    const Scalar factor  = Numeric && holds ? A.value[first + warp.thread] : 0;
    const Index  through = warp.scan_threads(end - begin), terms = warp.shuffle(through, warp_threads - 1);

    const auto load = [&](Index t, Scalar &a) {
      int holder = 0;
      SKUA_UNROLL
      for (int step = warp_threads / 2; step > 0; step /= 2) holder += warp.shuffle(through, holder + step - 1) <= t ? step : 0;
      const Index p = t + warp.shuffle(end - through, holder);
      if constexpr (Numeric) a = warp.shuffle(factor, holder);
      return t < terms ? Term{B.column[p], Numeric ? B.value[p] : 0} : Term{vacant, 0};
    };

    // The next terms are on their way while these are used.
    Scalar a    = 0;
    Term   next = load(warp.thread, a);
    for (Index done = 0; done < terms; done += warp_threads) {
      const Term term = {next.column, a * next.value};
      if (terms - done > warp_threads) next = load(done + warp_threads + warp.thread, a);
      if (!use(term)) return false;
    }
  }
  return true;
}

struct Table {
  Index *key;
  int    bits;

  SKUA_INLINE Index slots() const { return Index(1) << bits; }

  SKUA_INLINE void clear(Warp warp) const
  {
    vendor::sync_warp();
    for (Index slot = warp.thread; slot < slots(); slot += warp_threads) key[slot] = vacant;
    vendor::sync_warp();
  }

  // The column's slot. Of the threads that bring a new column, any one `opens` it.
  SKUA_INLINE Index insert(Index column, bool &opens) const
  {
    for (auto slot = Index(uint32_t(column) * 0x9e3779b1U >> (32 - bits));; slot = (slot + 1) & (slots() - 1)) {
      const Index found = vendor::claim(key + slot, vacant, column);
      opens             = found == vacant;
      if (opens || found == column) return slot;
    }
  }
};

struct CountRow {
  static constexpr int slot_bytes = sizeof(Index);

  skua_csr A, B;
  Index   *length;

  SKUA_INLINE bool operator()(Warp warp, Index row, char *memory, int bits) const
  {
    const Table table{reinterpret_cast<Index *>(memory), bits};
    Index       count = 0;
    table.clear(warp);
    const bool fitted = for_each_term<false>(A, B, warp, row, [&](const Term &term) {
      bool opens = false;
      if (term.column != vacant) table.insert(term.column, opens);
      count += vendor::count_bits(vendor::ballot(opens));
      return count <= table.slots() / 2;
    });
    if (warp.thread == 0) length[row] = count;
    return fitted;
  }
};

struct FillRow {
  static constexpr int slot_bytes = sizeof(Scalar) + sizeof(Index) + sizeof(Index) / 2;

  skua_csr A, B, C;
  Index   *misfit;

  // The threads that have a term for this slot.
  SKUA_INLINE static uint64_t peers(bool has_term, Index slot, int bits)
  {
    uint64_t same = vendor::ballot(has_term);
    if constexpr (vendor::gpu)
      for (int b = 0; b < bits; b++) {
        const bool     set   = slot >> b & 1;
        const uint64_t votes = vendor::ballot(set);
        same &= set ? votes : ~votes;
      }
    return same;
  }

  SKUA_INLINE bool operator()(Warp warp, Index row, char *memory, int most_bits) const
  {
    const Index first = C.start[row], length = C.start[row + 1] - first;
    int         bits  = least_bits;
    while (length > Index(1) << (bits - 1)) bits++;
    if (bits > most_bits) return false;

    auto *const    sum = reinterpret_cast<Scalar *>(memory);
    const Table    table{reinterpret_cast<Index *>(sum + (Index(1) << bits)), bits};
    Index *const   slot_of = table.key + table.slots(); // each entry's
    const uint64_t before  = (uint64_t(1) << warp.thread) - 1;
    Index          count   = 0;
    table.clear(warp);
    for_each_term<true>(A, B, warp, row, [&](const Term &term) {
      const bool     has_term = term.column != vacant;
      bool           opens    = false;
      const Index    slot     = has_term ? table.insert(term.column, opens) : 0;
      const uint64_t same     = peers(has_term, slot, bits);
      const int      turn     = has_term ? vendor::count_bits(same & before) : -1;
      const bool     is_new   = (vendor::ballot(opens) & same) && turn == 0;
      const uint64_t new_ones = vendor::ballot(is_new);
      const Index    entry    = count + vendor::count_bits(new_ones & before);
      count += vendor::count_bits(new_ones);
      if (count > length) return false;
      if (is_new) slot_of[entry] = slot;
      if (turn == 0) sum[slot] = is_new ? term.value : sum[slot] + term.value;
      vendor::sync_warp();
      for (int t = 1; vendor::ballot(turn >= t); t++) {
        if (turn == t) sum[slot] += term.value;
        vendor::sync_warp();
      }
      return true;
    });
    if (count != length) *misfit = 1;
    else
      for (Index entry = warp.thread; entry < length; entry += warp_threads) {
        C.column[first + entry] = table.key[slot_of[entry]];
        C.value[first + entry]  = sum[slot_of[entry]];
      }
    return true;
  }
};

template <class Work>
struct Attempt {
  Work         work;
  int          bits;
  const Index *rows; // null for all
  Index       *outgrown, *outgrown_count;

  SKUA_INLINE void operator()(Warp warp, int64_t i, char *memory) const
  {
    const Index row = rows ? rows[i] : Index(i);
    if (!work(warp, row, memory, bits) && warp.thread == 0) outgrown[Kokkos::atomic_fetch_add(outgrown_count, Index(1))] = row;
  }
};

// Calls work(warp, row, memory, bits) for each row, with ever larger tables until it returns true.
template <class Work>
void for_each_row_with_table(Index rows, const Work &work)
{
  Array<Index> listed;
  for (int bits = first_bits; rows; bits += more_bits) {
    Array<Index> outgrown(rows), count = Array<Index>::zeros(1);
    for_each_warp_with_scratch(rows, int64_t(Work::slot_bytes) << bits,
                               Attempt<Work>{work, bits, listed.data(), outgrown.data(), count.data()});
    rows   = read_back(count.data());
    listed = std::move(outgrown);
  }
}

} // namespace

skua_status skua_hashed_product_count(const skua_csr *A, const skua_csr *B, skua_index *start, int64_t *entries)
{
  return guarded([&] {
    for_each_row_with_table(A->rows, CountRow{*A, *B, start});
    *entries = counts_to_wide_offsets(A->rows, start);
  });
}

skua_status skua_hashed_product_fill(const skua_csr *A, const skua_csr *B, const skua_index *start, skua_index entries, skua_csr *C,
                                     bool *fits)
{
  return guarded([&] {
    Csr        product(A->rows, B->columns);
    const auto misfit = Array<Index>::zeros(1);
    product.start     = Array<Index>::copy_of(start, int64_t(A->rows) + 1);
    for_each_row_with_table(A->rows, FillRow{*A, *B, product.allocate(entries), misfit.data()});
    *fits = !read_back(misfit.data());
    if (*fits) *C = product.disown();
  });
}
