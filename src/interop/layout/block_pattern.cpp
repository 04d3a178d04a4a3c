#include "interop/layout/block_pattern.hpp"
#include "interop/primitives/reduction.hpp"

using namespace skua;

namespace {

// Whether a row differs from the first of its node, or its columns do not come in whole blocks.
struct BreaksBlocks {
  skua_csr csr;
  int      size;

  SKUA_INLINE bool operator()(int64_t row) const
  {
    const int64_t first  = row - row % size;
    const Index   length = csr.start[row + 1] - csr.start[row], *own = csr.column + csr.start[row], *model = csr.column + csr.start[first];
    if (length % size || length != csr.start[first + 1] - csr.start[first]) return true;
    for (Index k = 0; k < length; k += size)
      for (int c = 0; c < size; c++)
        if (own[k + c] != model[k] - model[k] % size + c) return true;
    return false;
  }
};

BlockPattern compress(const skua_csr &csr, int size)
{
  const Index  nodes = csr.rows / size;
  BlockPattern blocks{size, Array<Index>(nodes + 1), Array<Index>(csr.entries / size / size)};
  Index       *start = blocks.start.data(), *column = blocks.column.data();
  for_each(
      nodes + 1, KOKKOS_LAMBDA(int64_t node) {
        const Index begin = csr.start[node * size], length = node < nodes ? csr.start[node * size + 1] - begin : 0;
        start[node] = begin / size / size;
        for (Index k = 0; k < length / size; k++) column[begin / size / size + k] = csr.column[begin + k * size] / size;
      });
  return blocks;
}

} // namespace

BlockPattern skua::find_blocks(const skua_csr &csr)
{
  for (int size = largest_block; size > 1; size--)
    if (csr.rows % size == 0 && csr.columns % size == 0 && csr.entries % (size * size) == 0 &&
        find_first(csr.rows, BreaksBlocks{csr, size}) < 0)
      return compress(csr, size);
  return {};
}
