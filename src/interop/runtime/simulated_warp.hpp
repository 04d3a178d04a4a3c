// A GPU's warp on one CPU thread, so that tests without a GPU run the very code that a GPU does. Only SKUA_SIMULATE_GPU builds use it.
//
// Each of the warp's threads is a coroutine that runs until it needs the others. So one may be far ahead of another, as on a card.
#pragma once

#include <array>
#include <functional>

namespace skua::simulated_warp {

constexpr int threads = 32;

// Calls body(thread) for each. Aborts if some return while others wait for them, which on a card is undefined.
void run(const std::function<void(int)> &body);

// Waits for the other threads, and gives the word that each offered.
const std::array<int, threads> &exchange(int word);

} // namespace skua::simulated_warp
