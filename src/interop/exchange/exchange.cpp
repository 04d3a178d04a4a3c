#include "interop/exchange/exchange.h"
#include "interop/runtime/array.hpp"
#include "interop/runtime/vendor_ipc.hpp"

#include <memory>
#include <vector>

using namespace skua;

namespace skua::exchanging {

// A GPU's thread loads this many entries at once. A shorter piece takes them one by one, so more would slow a small halo down.
constexpr int   piece_depth  = 4;
constexpr Index piece_length = vendor::gpu ? piece_depth * warp_threads : 1024;

// What one warp moves: some of one neighbour's entries.
struct Piece {
  Scalar *out, *in;
  Index   second; // from each of those to its second buffer, or 0
  Index   first;  // the number on this side of the neighbour's first entry
  Index   begin, end;
};

template <class T>
struct Pack {
  const Piece     *pieces;
  int64_t          piece_count;
  const Index     *place;
  const T         *array;
  uint64_t         number;
  uint64_t *const *flags;
  int              flag_count;
  unsigned        *finished; // warps; zero between kernels

  // The last warp to finish sets the flags.
  SKUA_INLINE void signal() const
  {
    if (piece_count > 1) {
      if (Kokkos::atomic_fetch_add(finished, 1U) + 1 < piece_count) return;
      *finished = 0;
      vendor::fence_system();
    }
    for (int f = 0; f < flag_count; f++) *static_cast<volatile uint64_t *>(flags[f]) = number;
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    if (w < piece_count) {
      const Piece piece = pieces[w];
      T          *out   = reinterpret_cast<T *>(piece.out + (number % 2 ? piece.second : 0));
      warp.sweep<piece_depth>(
          piece.begin, piece.end, [&](int64_t i) { return array[place ? place[piece.first + i] : piece.first + i]; },
          [&](int, int64_t i, T value) { out[i] = value; });
    }
    if (!flag_count) return;
    vendor::sync_warp();
    vendor::fence_system();
    if (warp.thread == 0) signal();
  }
};

template <class T>
struct Unpack {
  const Piece *pieces;
  const Index *place;
  T           *array;
  uint64_t     number;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const Piece piece = pieces[w];
    const T    *in    = reinterpret_cast<const T *>(piece.in + (number % 2 ? piece.second : 0));
    warp.sweep<piece_depth>(
        piece.begin, piece.end, [&](int64_t i) { return in[i]; },
        [&](int, int64_t i, T value) { array[place ? place[piece.first + i] : piece.first + i] = value; });
  }
};

template <class T>
Array<T> upload(const std::vector<T> &host)
{
  Array<T> array(int64_t(host.size()));
  if (array.size()) copy(array.data(), host.data(), array.bytes());
  return array;
}

Array<Piece> cut_pieces(int neighbours, const skua_link *links, int side)
{
  std::vector<Piece> pieces;
  Index              first = 0;
  for (const skua_link *link = links; link < links + neighbours; first += link->count[side], link++) {
    const Index second = link->in_flag ? greater(link->count[0], link->count[1]) : 0, count = link->count[side];
    for (int64_t begin = 0; begin < count; begin += piece_length)
      pieces.push_back({link->out, link->in, second, first, Index(begin), Index(lesser<int64_t>(count, begin + piece_length))});
  }
  return upload(pieces);
}

} // namespace skua::exchanging

struct skua_exchange {
  Array<exchanging::Piece> pieces[2];
  Array<uint64_t *>        out_flags;
  std::vector<uint64_t *>  in_flags;
  Array<unsigned>          finished;
  uint64_t                 number = 0; // of the latest exchange

  template <class T>
  void pack(skua_side side, const Index *place, const T *array)
  {
    // A graph would replay this exchange's number, and none of its messages.
    if (vendor::capturing()) throw Failure(SKUA_DEVICE_FAILURE, "an exchange between ranks cannot be captured in a graph");
    const int64_t count = pieces[side].size();
    const int     flags = int(out_flags.size());
    flush(); // it may finish the exchange before
    for_each_warp(greater<int64_t>(count, flags > 0),
                  exchanging::Pack<T>{pieces[side].data(), count, place, array, number + 1, out_flags.data(), flags, finished.data()});
    number++;
  }

  template <class T>
  void unpack(skua_side side, const Index *place, T *array) const
  {
    flush();
    for (uint64_t *flag : in_flags)
      if (!vendor::start_wait(flag, number)) throw Failure(SKUA_DEVICE_FAILURE, "the stream could not wait for another rank");
    for_each_warp(pieces[side].size(), exchanging::Unpack<T>{pieces[side].data(), place, array, number});
  }
};

skua_status skua_exchange_create(int neighbours, const skua_link links[], skua_exchange **exchange)
{
  return guarded([&] {
    auto                    made = std::make_unique<skua_exchange>();
    std::vector<uint64_t *> out_flags;
    for (int k = 0; k < neighbours; k++) {
      if (!links[k].in_flag) continue;
      out_flags.push_back(links[k].out_flag);
      made->in_flags.push_back(links[k].in_flag);
    }
    for (int side = 0; side < 2; side++) made->pieces[side] = exchanging::cut_pieces(neighbours, links, side);
    made->out_flags = exchanging::upload(out_flags);
    made->finished  = Array<unsigned>::zeros(!out_flags.empty());
    *exchange       = made.release();
  });
}

void skua_exchange_destroy(skua_exchange **exchange) { delete std::exchange(*exchange, nullptr); }

skua_status skua_exchange_pack(skua_exchange *exchange, skua_side side, bool indices, const skua_index *place, const void *array)
{
  return guarded([&] {
    if (indices) exchange->pack(side, place, static_cast<const Index *>(array));
    else exchange->pack(side, place, static_cast<const Scalar *>(array));
  });
}

skua_status skua_exchange_unpack(const skua_exchange *exchange, skua_side side, bool indices, const skua_index *place, void *array)
{
  return guarded([&] {
    if (indices) exchange->unpack(side, place, static_cast<Index *>(array));
    else exchange->unpack(side, place, static_cast<Scalar *>(array));
  });
}
