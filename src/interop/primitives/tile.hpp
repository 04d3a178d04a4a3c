// How a warp goes through a vector: a tile at a time. Element-wise operations and reductions share these, so that they can share a kernel.
#pragma once

#include "interop/runtime/warp.hpp"

namespace skua {

// Entries in flight for each thread and array: 32 bytes fill a GPU's memory pipeline, and 64 a CPU's vector units.
constexpr int stream_depth = (vendor::gpu ? 32 : 64) / sizeof(Scalar);

// One sweep of a warp on a GPU. On a CPU, enough to pay for choosing each operation's formula, while a batch's arrays still fit the L1
// cache.
constexpr int64_t tile_length = vendor::gpu ? warp_threads * stream_depth : 512;

} // namespace skua
