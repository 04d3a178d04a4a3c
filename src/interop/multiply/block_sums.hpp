// row_sums.hpp for a layout of dense blocks. A lane takes a row of blocks, so it reads a column index and x once for all of its rows.
#pragma once

#include "interop/layout/layout.hpp"

namespace skua {

template <int Size, class Value, class RowSum>
struct SumBlockRows {
  // Only the largest block has loads enough to keep the memory busy by itself.
  static constexpr int depth = Size < 4 ? 2 : 1;

  struct Block {
    Position column;
    Value    value[Size * Size];
  };

  SlicesOf<Value> A;
  RowSum          op;

  SKUA_INLINE void operator()(Warp warp, int64_t slice) const
  {
    open_slice(A, warp, Index(slice), [&](Cursor &cursor, const auto &column, const auto & /*read*/) SKUA_INLINED {
      PerLane<typename RowSum::Number[Size]> sum = {};
      cursor.template walk<depth>(
          warp,
          [&](int lane, int k, Position p) {
            const Spread values = cursor.spread(k, p, Size);
            Block        block{column(lane, k, p) * Size, {}};
            SKUA_UNROLL
            for (int c = 0; c < Size * Size; c++) block.value[c] = A.value[values[c]];
            return block;
          },
          [](const Block &block) { return block; },
          [&](int lane, const Block &block) {
            SKUA_UNROLL
            for (int c = 0; c < Size * Size; c++)
              sum[lane][c / Size] +=
                  op.term(block.value[c], op.factor((cursor.first_slot + lane) * Size + c / Size, block.column + c % Size));
          });
      warp.each([&](int lane) {
        SKUA_UNROLL
        for (int r = 0; r < Size; r++)
          if (cursor.length[lane] >= 0) op.finish((cursor.first_slot + lane) * Size + r, sum[lane][r]);
      });
    });
  }
};

} // namespace skua
