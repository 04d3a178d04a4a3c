// Visits every entry of a layout, with its row, its column and its place in CSR. All that reads or edits values goes through this.
#pragma once

#include "interop/layout/layout.hpp"

namespace skua {

struct Entry {
  Index  slot, row, column;
  Index  position;    // in the layout's values
  Index  in_csr;      // in CSR's
  Spread values = {}; // if it stands for a block
};

template <class Value, class Load, class Use>
struct MapEntries {
  Slices A;
  Load   load;
  Use    use;

  struct Loaded {
    Entry entry;
    Value value;
  };

  SKUA_INLINE Loaded fetch(const Entry &entry) const { return {entry, load(entry)}; }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    if (w < A.segment_count) {
      const Segment segment = A.segments[w];
      const Index  *columns = A.segment_columns(segment);
      const Index   row = A.row(segment.slot), to_csr = A.start[segment.slot] + segment.skipped - segment.position;
      return warp.sweep<slice_depth>(
          segment.position, A.segment_end(segment),
          [&](int64_t p) {
            return fetch({segment.slot, row, columns[p], Index(p), Index(p) + to_csr});
          },
          [&](int, int64_t, const Loaded &loaded) { use(loaded.entry, loaded.value); });
    }
    open_slice(A, warp, Index(w - A.segment_count), [&](Cursor &cursor, const auto &column, const auto & /*read*/) {
      PerLane<Index> row, start;
      warp.each([&](int lane) {
        row[lane]   = A.row(cursor.slot(A, lane));
        start[lane] = A.start[cursor.slot(A, lane)];
      });
      cursor.walk(
          warp,
          [&](int lane, int k, Position p) {
            return Entry{Index(cursor.first_slot + lane),    row[lane],
                         Index(column(lane, k, p)),          Index(p),
                         k < 0 ? Index(p) : start[lane] + k, cursor.spread(k, p, A.block)};
          },
          [&](const Entry &entry) { return fetch(entry); }, [&](int, const Loaded &loaded) { use(loaded.entry, loaded.value); });
    });
  }
};

struct LoadNothing {
  SKUA_INLINE bool operator()(const Entry & /*entry*/) const { return false; }
};

// Turns a visit to a block into visits to its entries.
template <class Load, class Use>
struct SpreadOverBlock {
  Slices A;
  Load   load;
  Use    use;

  SKUA_INLINE void operator()(const Entry &whole, bool /*nothing*/) const
  {
    const int   b     = A.block;
    const Index first = A.start[whole.slot], row_length = A.length(whole.slot) * b;
    for (int r = 0; r < b; r++)
      for (int c = 0; c < b; c++) {
        const Entry entry{whole.slot, whole.row * b + r, whole.column * b + c, Index(whole.values[r * b + c]),
                          first * b * b + r * row_length + (whole.in_csr - first) * b + c};
        use(entry, load(entry));
      }
  }
};

// Calls use(entry, load(entry)) for every entry, in no order. Several loads come before their uses, unless there are blocks.
template <class Value, class Load, class Use>
void map_entries(const Slices &A, const Load &load, const Use &use)
{
  if (A.block == 1) for_each_warp(A.warps(), MapEntries<Value, Load, Use>{A, load, use});
  else for_each_warp(A.warps(), MapEntries<bool, LoadNothing, SpreadOverBlock<Load, Use>>{A, {}, {A, load, use}});
}

template <class Visit>
struct JustVisit {
  Visit visit;

  SKUA_INLINE void operator()(const Entry &entry, bool /*nothing*/) const { visit(entry); }
};

template <class Visit>
void for_each_entry(const Slices &A, const Visit &visit)
{
  map_entries<bool>(A, LoadNothing{}, JustVisit<Visit>{visit});
}

} // namespace skua
