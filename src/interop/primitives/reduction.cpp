#include "interop/primitives/reduction.h"
#include "interop/primitives/reduction.hpp"
#include "interop/runtime/array.hpp"

#include <atomic>

using namespace skua;
using namespace skua::reduction;

namespace {

// A signalling NaN, which no arithmetic gives. Should a result equal it, the wait ends when the stream is idle.
constexpr Word not_yet = 0x7ff4'5c0a'5c0a'5c0a;

// Polls between two questions to the driver, which take microseconds but notice a failed kernel.
constexpr int polls_per_query = 1 << 17;

// For each slot.
constexpr int64_t groups = most_warps / group_size + 1, tree_words = (most_warps + groups) * value_words;
static_assert(most_warps <= int64_t(group_size) * group_size);

struct Reductions {
  Workspace first; // the other slots' follow it in each array

  // The size of each slot's result. The host must wait for all of it: a word that arrived late would be taken for the next result's.
  int words_due[slots];
} reductions;

Workspace workspace(int64_t slot)
{
  const Workspace &first = reductions.first;
  return {first.partial + slot * tree_words, first.arrived + slot * groups, first.result + slot * value_words};
}

} // namespace

Workspace reduction::prepare(int slot, int words)
{
  const Workspace space = workspace(slot);
  std::fill_n(space.result, words, not_yet);
  reductions.words_due[slot] = words;
  return space;
}

const Word *reduction::await(int slot)
{
  const Word          *result = workspace(slot).result;
  const volatile Word *polled = result;
  for (int w = 0; w < reductions.words_due[slot]; w++)
    for (int64_t polls = 1; polled[w] == not_yet; polls++)
      if (polls % polls_per_query == 0 && vendor::idle()) break;
  std::atomic_thread_fence(std::memory_order_acquire);
  return result;
}

skua_status skua_reserve_reductions(void)
{
  return guarded([] {
    if (reductions.first.result) return;
    Array<Word> partial(tree_words * slots);
    auto        arrived = Array<unsigned>::zeros(groups * slots);
    void       *result  = allocate_mapped(sizeof(Word) * slots * value_words);
    reductions.first    = {partial.disown(), arrived.disown(), static_cast<Word *>(result)};
  });
}

size_t skua_reduction_bytes(void) { return slots * (tree_words * sizeof(Word) + groups * sizeof(unsigned)); }
