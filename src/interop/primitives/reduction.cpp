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

// The size of each slot's result. A wait for less might end before the last word arrives, which the next result would take for its own.
int words_due[slots];

Workspace workspace(int64_t slot)
{
  constexpr int64_t groups = most_warps / group_size + 1, tree_words = (most_warps + groups) * value_words;
  static_assert(most_warps <= int64_t(group_size) * group_size);

  static const Workspace first = [] {
    Array<Word> partial(tree_words * slots);
    auto        arrived = Array<unsigned>::zeros(groups * slots);
    void       *result  = allocate_mapped(sizeof(Word) * slots * value_words);
    return Workspace{partial.disown(), arrived.disown(), static_cast<Word *>(result)};
  }();
  return {first.partial + slot * tree_words, first.arrived + slot * groups, first.result + slot * value_words};
}

} // namespace

Workspace reduction::prepare(int slot, int words)
{
  const Workspace space = workspace(slot);
  std::fill_n(space.result, words, not_yet);
  words_due[slot] = words;
  return space;
}

const Word *reduction::await(int slot)
{
  const Word          *result = workspace(slot).result;
  const volatile Word *polled = result;
  for (int w = 0; w < words_due[slot]; w++)
    for (int64_t polls = 1; polled[w] == not_yet; polls++)
      if (polls % polls_per_query == 0 && vendor::idle()) break;
  std::atomic_thread_fence(std::memory_order_acquire);
  return result;
}

void reduction::reserve() { workspace(0); }
