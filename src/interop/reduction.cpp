#include "interop/reduction.hpp"
#include "interop/array.hpp"

#include <atomic>

using namespace skua;
using namespace skua::reduction;

namespace {

// A signalling NaN, which no arithmetic gives. Should a result equal it, the wait ends when the stream is idle.
constexpr Word not_yet = 0x7ff4'5c0a'5c0a'5c0a;

// Polls between two questions to the driver, which take microseconds but notice a failed kernel.
constexpr int polls_per_query = 1 << 17;

const Workspace &workspace()
{
  constexpr int64_t groups = most_warps / group_size + 1;
  static_assert(most_warps <= int64_t(group_size) * group_size);

  static const Workspace only = [] {
    Array<Word> partial((most_warps + groups) * value_words);
    auto        arrived = Array<unsigned>::zeros(groups);
    void       *result  = allocate_mapped(sizeof(Word) * slots * value_words);
    return Workspace{partial.disown(), arrived.disown(), static_cast<Word *>(result)};
  }();
  return only;
}

} // namespace

Workspace reduction::prepare(int slot, int words)
{
  Workspace space = workspace();
  space.result += int64_t(slot) * value_words;
  std::fill_n(space.result, words, not_yet);
  return space;
}

const Word *reduction::await(int slot, int words)
{
  const Word          *result = workspace().result + int64_t(slot) * value_words;
  const volatile Word *polled = result;
  for (int w = 0; w < words; w++)
    for (int64_t polls = 1; polled[w] == not_yet; polls++)
      if (polls % polls_per_query == 0 && vendor::idle()) break;
  std::atomic_thread_fence(std::memory_order_acquire);
  return result;
}

void reduction::reserve() { workspace(); }
