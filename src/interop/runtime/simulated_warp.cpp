#include "interop/runtime/simulated_warp.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <ucontext.h>

using namespace skua;
using simulated_warp::threads;

namespace {

constexpr size_t stack_bytes = 1 << 17;

using Place = void *[5]; // what __builtin_setjmp() saves. swapcontext() would make a system call at every turn.

struct State {
  const std::function<void(int)> *body;
  std::array<int, threads>        offered, exchanged;
  int                             running = 0, returned = 0;
  int                             direction = 1; // it alternates, so that no kernel can rely on one
  Place                           caller, paused[threads];
  char                            stacks[threads][stack_bytes + 64]; // a cache line more, or their tops would share a cache set
};

thread_local std::unique_ptr<State> state;

// Volatile, or the compiler would see which registers jump() touches, and keep values in the others.
void (*const volatile resume)(Place) = [](Place place) { __builtin_longjmp(place, 1); };

__attribute__((noinline)) void jump(Place from, Place to)
{
  if (!__builtin_setjmp(from)) resume(to);
}

// The last thread of a round begins the next.
void end_turn(State &warp)
{
  const int own = warp.running, next = own + warp.direction;
  if (0 <= next && next < threads) return jump(warp.paused[own], warp.paused[warp.running = next]);
  warp.direction = -warp.direction;
  warp.exchanged = warp.offered;
  if (warp.returned) jump(warp.paused[own], warp.caller);
}

[[noreturn]] void serve()
{
  State &warp = *state;
  jump(warp.paused[warp.running], warp.caller);
  for (;;) {
    (*warp.body)(warp.running);
    warp.returned++;
    end_turn(warp);
  }
}

__attribute__((noinline)) void create_thread(State &warp, int thread)
{
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {warp.stacks[thread], 0, stack_bytes};
  makecontext(&context, serve, 0);
  warp.running = thread;
  if (!__builtin_setjmp(warp.caller)) setcontext(&context);
}

} // namespace

void simulated_warp::run(const std::function<void(int)> &body)
{
  if (!state) {
    state = std::make_unique<State>();
    for (int thread = threads - 1; thread >= 0; thread--) create_thread(*state, thread);
  }
  State &warp   = *state;
  warp.body     = &body;
  warp.returned = 0;
  jump(warp.caller, warp.paused[warp.running]);
  if (warp.returned == threads) return;
  std::fprintf(stderr, "skua: %d threads of a warp left a kernel while the others waited for them\n", warp.returned);
  std::abort();
}

const std::array<int, threads> &simulated_warp::exchange(int word)
{
  State &warp                = *state;
  warp.offered[warp.running] = word;
  end_turn(warp);
  return warp.exchanged;
}
