// A warp makes a row of A B in a hash table of its columns. It takes the row's terms a_ik b_kj in order, one for each thread, whatever the
// lengths of B's rows. Threads that hold the same column then add one after another, so no sum depends on a race.
//
// Short rows would leave most threads idle. So a warp takes a run of them as one, with the row's place in the run as part of each key.
//
// All rows start with a small table, since that lets the most warps run. Those that outgrow it are listed, and start again with a larger
// one.
#include "interop/csr/hashed_product.h"
#include "interop/csr/rows.hpp"
#include "interop/runtime/scratch.hpp"

using namespace skua;

namespace {

constexpr Index vacant = -1;

// A table has 2^bits slots. It is at most half full when the threads bring their next terms, so it has room for those.
constexpr int first_bits = 8;

using Threads = std::conditional_t<(warp_threads > 32), uint64_t, uint32_t>; // a bit for each

SKUA_INLINE Threads threads_with(bool vote) { return Threads(vendor::ballot(vote)); }

// Consecutive rows. An entry's key is its column, followed by `bits` for its row's place among them.
struct Run {
  Index first, rows;
  int   bits;

  SKUA_INLINE Index place_of(Index key) const { return key & ((Index(1) << bits) - 1); }

  // The place of the row that has entry p of a matrix.
  SKUA_INLINE int find(const Index *start, Index p) const
  {
    int place = 0;
    for (int step = 1 << bits >> 1; step; step /= 2) place += place + step < rows && start[first + place + step] <= p ? step : 0;
    return place;
  }
};

struct Term {
  Index  key; // vacant if the thread has none
  Scalar value;
};

struct Loaded {
  Index  column;
  int    place;
  Scalar value;
};

// Calls use(term) with the terms of a run, until that returns false. Returns whether it never did.
template <bool Numeric, class Use>
SKUA_INLINE bool for_each_term(const skua_csr &A, const skua_csr &B, Warp warp, Run run, const Use &use)
{
  for (Index p = A.start[run.first], left = A.start[run.first + run.rows] - p; left > 0; p += warp_threads, left -= warp_threads) {
    // Each thread holds an entry of A, whose terms are the warp's up to `through`.
    const bool   holds = warp.thread < left;
    const Index  k = holds ? A.column[p + warp.thread] : 0, begin = holds ? B.start[k] : 0, end = holds ? B.start[k + 1] : 0;
    const Scalar factor  = Numeric && holds ? A.value[p + warp.thread] : 0;
    const int    place   = run.find(A.start, p + warp.thread);
    const Index  through = warp.scan_threads(end - begin), terms = warp.shuffle(through, warp_threads - 1);

    const auto load = [&](Index t, Scalar &a) {
      int holder = 0;
      SKUA_UNROLL
      for (int step = warp_threads / 2; step > 0; step /= 2) holder += warp.shuffle(through, holder + step - 1) <= t ? step : 0;
      const Index q         = t + warp.shuffle(end - through, holder);
      const int   its_place = run.bits ? warp.shuffle(place, holder) : 0;
      if constexpr (Numeric) a = warp.shuffle(factor, holder);
      return t < terms ? Loaded{B.column[q], its_place, Numeric ? B.value[q] : 0} : Loaded{vacant, 0, 0};
    };

    // The next terms are on their way while these are used.
    Scalar a    = 0;
    Loaded next = load(warp.thread, a);
    for (Index done = 0; done < terms; done += warp_threads) {
      const Term term = {next.column == vacant ? Index(vacant) : next.column << run.bits | next.place, a * next.value};
      if (terms - done > warp_threads) next = load(done + warp_threads + warp.thread, a);
      if (!use(term)) return false;
    }
  }
  return true;
}

// It has 2^Bits slots or, if Bits is 0, 2^given_bits. The first table's size is a constant, which unrolls its loops.
template <int Bits>
struct KeyTable {
  Index *key;
  int    given_bits;

  SKUA_INLINE int   bits() const { return Bits ? Bits : given_bits; }
  SKUA_INLINE Index slots() const { return Index(1) << bits(); }

  SKUA_INLINE void clear(Warp warp) const
  {
    vendor::sync_warp();
    for (Index slot = 0; slot < slots(); slot += warp_threads) key[slot + warp.thread] = vacant;
    vendor::sync_warp();
  }

  // The key's slot. Of the threads that bring a new key, any one `opens` it.
  SKUA_INLINE Index insert(Index wanted, bool &opens) const
  {
    for (auto slot = Index(uint32_t(wanted) * 0x9e3779b1U >> (32 - bits()));; slot = (slot + 1) & (slots() - 1)) {
      const Index found = vendor::claim(key + slot, Index(vacant), wanted);
      opens             = found == vacant;
      if (opens || found == wanted) return slot;
    }
  }
};

struct CountRun {
  static constexpr int slot_bytes = sizeof(Index), more_bits = 2;

  skua_csr A, B;
  Index   *length;

  template <int Bits>
  SKUA_INLINE bool run_with(Warp warp, Run run, char *memory, int bits) const
  {
    const KeyTable<Bits> table{reinterpret_cast<Index *>(memory), bits};
    Index                count = 0, own = 0; // a thread counts the row that has its number as its place
    table.clear(warp);
    const bool fitted = for_each_term<false>(A, B, warp, run, [&](const Term &term) {
      bool opens = false;
      if (term.key != vacant) table.insert(term.key, opens);
      Threads openers = threads_with(opens);
      count += vendor::count_bits(openers);
      for (int b = 0; b < run.bits; b++) openers &= threads_with(term.key >> b & 1) ^ (warp.thread >> b & 1 ? 0 : ~Threads(0));
      own += vendor::count_bits(openers);
      return count <= table.slots() / 2;
    });
    if (warp.thread < run.rows) length[run.first + warp.thread] = own;
    return fitted;
  }
};

struct FillRun {
  static constexpr int slot_bytes = sizeof(Scalar) + sizeof(Index) + sizeof(Index) / 2, more_bits = 1;

  skua_csr A, B, C;
  Index   *misfit;

  template <int Bits>
  SKUA_INLINE bool run_with(Warp warp, Run run, char *memory, int bits) const
  {
    auto *const          sum = reinterpret_cast<Scalar *>(memory);
    const KeyTable<Bits> table{reinterpret_cast<Index *>(sum + KeyTable<Bits>{nullptr, bits}.slots()), bits};
    const Index          first = C.start[run.first], length = C.start[run.first + run.rows] - first;
    if (length > table.slots() / 2) return false;

    Index *const  slot_of = table.key + table.slots(); // each entry's
    const Threads before  = (Threads(1) << warp.thread) - 1;
    Index         count   = 0;
    table.clear(warp);
    for_each_term<true>(A, B, warp, run, [&](const Term &term) {
      const bool    has_term = term.key != vacant;
      bool          opens    = false;
      const Index   slot     = has_term ? table.insert(term.key, opens) : 0;
      const Threads same     = threads_with(has_term) & (vendor::gpu ? Threads(vendor::match(unsigned(slot), table.bits())) : 1);
      const int     turn     = has_term ? vendor::count_bits(same & before) : -1;
      const bool    is_new   = (threads_with(opens) & same) && turn == 0;
      const Threads new_ones = threads_with(is_new);
      const Index   entry    = count + vendor::count_bits(new_ones & before);
      count += vendor::count_bits(new_ones);
      if (count > length) return false;
      if (is_new) slot_of[entry] = slot;
      if (turn == 0) sum[slot] = is_new ? term.value : sum[slot] + term.value;
      vendor::sync_warp();
      for (int t = 1; threads_with(turn >= t); t++) {
        if (turn == t) sum[slot] += term.value;
        vendor::sync_warp();
      }
      return true;
    });
    if (count != length) *misfit = 1;
    for (Index entry = warp.thread; entry < length && count == length; entry += warp_threads) {
      const Index slot = slot_of[entry], key = table.key[slot], p = first + entry, row = run.first + run.place_of(key);
      C.column[p] = key >> run.bits;
      C.value[p]  = sum[slot];
      if (run.bits && (p < C.start[row] || p >= C.start[row + 1])) *misfit = 1;
    }
    return true;
  }
};

struct Outgrown {
  Index *row, *count;

  SKUA_INLINE void add(Warp warp, Run run) const
  {
    if (warp.thread < run.rows) row[Kokkos::atomic_fetch_add(count, Index(1))] = run.first + warp.thread;
  }
};

template <class Work>
struct FirstAttempt {
  Work     work;
  int      run_bits;
  Outgrown outgrown;

  SKUA_INLINE void operator()(Warp warp, int64_t i, char *memory) const
  {
    const int   bits  = vendor::gpu ? run_bits : 0;
    const Index first = Index(i) << bits;
    const Run   run{first, lesser(Index(1) << bits, work.A.rows - first), bits};
    if (!work.template run_with<first_bits>(warp, run, memory, first_bits)) outgrown.add(warp, run);
  }
};

template <class Work>
struct LaterAttempt {
  Work         work;
  int          bits;
  const Index *rows;
  Outgrown     outgrown;

  SKUA_INLINE void operator()(Warp warp, int64_t i, char *memory) const
  {
    const Run run{rows[i], 1, 0};
    if (!work.template run_with<0>(warp, run, memory, bits)) outgrown.add(warp, run);
  }
};

// Runs are as long as leaves room in the first table, if each row has `length` entries. They also leave enough warps to fill a GPU.
int choose_run_bits(const skua_csr &A, const skua_csr &B, double length)
{
  constexpr int    most_bits = 3, ample_runs = vendor::simulated ? 64 : 16384;
  constexpr double room = 0.35 * (1 << first_bits); // less than half, since lengths vary

  int bits = 0;
  while (vendor::gpu && bits < most_bits && length * (2 << bits) <= room && A.rows >> bits > 2 * ample_runs &&
         B.columns <= std::numeric_limits<Index>::max() >> (bits + 1))
    bits++;
  return bits;
}

// Does the work for each row, with ever larger tables until it fits.
template <class Work>
void for_each_row_with_table(const Work &work, int run_bits)
{
  Array<Index> listed;
  Index        rows = work.A.rows;
  for (int bits = first_bits; rows; bits += Work::more_bits) {
    Array<Index>   next(rows), count = Array<Index>::zeros(1);
    const Outgrown outgrown{next.data(), count.data()};
    const int64_t  bytes = int64_t(Work::slot_bytes) << bits;
    if (bits == first_bits)
      for_each_warp_with_scratch(divide_up(rows, Index(1) << run_bits), bytes, FirstAttempt<Work>{work, run_bits, outgrown});
    else for_each_warp_with_scratch(rows, bytes, LaterAttempt<Work>{work, bits, listed.data(), outgrown});
    rows   = read_back(count.data());
    listed = std::move(next);
  }
}

double mean_length(const skua_csr &A) { return double(A.entries) / double(greater<Index>(A.rows, 1)); }

} // namespace

// Before the count, a row is taken to have an entry for every other term.
skua_status skua_hashed_product_count(const skua_csr *A, const skua_csr *B, skua_index *start, int64_t *entries)
{
  return guarded([&] {
    for_each_row_with_table(CountRun{*A, *B, start}, choose_run_bits(*A, *B, mean_length(*A) * mean_length(*B) / 2));
    *entries = counts_to_wide_offsets(A->rows, start);
  });
}

skua_status skua_hashed_product_fill(const skua_csr *A, const skua_csr *B, const skua_index *start, skua_index entries, skua_csr *C,
                                     bool *fits)
{
  return guarded([&] {
    Csr        product(A->rows, B->columns);
    const auto misfit     = Array<Index>::zeros(1);
    product.start         = Array<Index>::copy_of(start, int64_t(A->rows) + 1);
    const skua_csr result = product.allocate(entries);
    for_each_row_with_table(FillRun{*A, *B, result, misfit.data()}, choose_run_bits(*A, *B, mean_length(result)));
    *fits = !read_back(misfit.data());
    if (*fits) *C = product.disown();
  });
}
