// Shares a scalar's derivatives out over the lanes of a team.
//
// With a stride of S, lane l holds the value and the derivatives l, l + S, l + 2S, ... Each lane then computes on its own, in
// registers. In an Array, one scalar's numbers lie together, so the lanes' loads and stores coalesce.
//
//   for (int strip = 0; strip < strips<Stride>(x); strip++) {
//     const Share<Stride> share{lane, strip};
//     share.store(y, i, sin(share.load(x, i)) * share.load(x, i + 1));
//   }
//
// Lane 0 stores the value, so an array that is written must not be one that other lanes still read.
#ifndef SKUA_FAD_PARTITION_HPP
#define SKUA_FAD_PARTITION_HPP

#include <skua/fad/functions.hpp>

#include <cstdint>
#include <type_traits>

namespace skua::fad {

// Derivatives that a lane takes at a time, if their number is known only at run time. More would leave the registers.
constexpr int strip_width = 8;

namespace detail {

template <class T, int Stride>
struct Local {
  using type = T; // a plain number
};

template <class T, int Stride>
struct Local<const T, Stride> {
  using type = const typename Local<T, Stride>::type;
};

template <int N, int Stride>
struct Local<Fixed<N>, Stride> {
  using type = std::conditional_t<N % Stride == 0, Fixed<(N + Stride - 1) / Stride>, Bounded<(N + Stride - 1) / Stride>>;
};

template <int N, int Stride>
struct Local<Bounded<N>, Stride> {
  using type = Bounded<(N + Stride - 1) / Stride>;
};

template <int Stride>
struct Local<Dynamic, Stride> {
  using type = Bounded<strip_width>;
};

} // namespace detail

// What a lane holds of a T.
template <class T, int Stride>
using Local = typename detail::Local<T, Stride>::type;

// Scalars of type T, perhaps const, in memory that someone else owns. Each is its value and then its derivatives, as in a SkuaFadArray.
template <class T>
struct Array {
  std::conditional_t<std::is_const_v<T>, const skua_scalar, skua_scalar> *numbers;
  int                                                                     derivatives; // of each; N for a Fixed<N>, and 0 for plain numbers

  // The numbers of scalar i.
  KOKKOS_FORCEINLINE_FUNCTION auto *operator[](int64_t i) const { return numbers + i * (derivatives + 1); }
};

// How many passes a lane needs for its share of each scalar: one, unless they are Dynamic.
template <int Stride, class T>
KOKKOS_FORCEINLINE_FUNCTION int strips(const Array<T> &array)
{
  constexpr int together = Stride * strip_width;
  return std::is_same_v<const T, const Dynamic> && array.derivatives > together ? (array.derivatives + together - 1) / together : 1;
}

// The part of each scalar that a lane in [0, Stride) works on, in a strip in [0, strips()). Lanes never wait for each other.
template <int Stride>
struct Share {
  int lane, strip = 0;

  // The derivative that is this lane's k-th.
  KOKKOS_FORCEINLINE_FUNCTION int component(int k) const { return lane + Stride * (strip * strip_width + k); }

  // How many derivatives of each of the array's scalars are in this share.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION int size(const Array<T> &array) const
  {
    const int left = array.derivatives > component(0) ? (array.derivatives - component(0) + Stride - 1) / Stride : 0;
    return std::is_same_v<const T, const Dynamic> && left > strip_width ? strip_width : left;
  }

  // A copy of scalar i's value and of this share of its derivatives.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Local<std::remove_const_t<T>, Stride> load(const Array<T> &array, int64_t i) const
  {
    using Result               = Local<std::remove_const_t<T>, Stride>;
    const skua_scalar *numbers = array[i];
    Result             result;
    if constexpr (std::is_arithmetic_v<T>) result = numbers[0];
    else result = Result(numbers[0], size(array), [&](int k) { return numbers[1 + component(k)]; });
    return result;
  }

  // Writes this share of scalar i's derivatives. The first strip of lane 0 also writes its value.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Array<T> &array, int64_t i, const Local<T, Stride> &local) const
  {
    skua_scalar *numbers = array[i];
    if constexpr (std::is_arithmetic_v<T>) {
      if (component(0) == 0) numbers[0] = local;
    } else {
      if (component(0) == 0) numbers[0] = local.value();
      for (int k = 0; k < size(array); k++) numbers[1 + component(k)] = local.derivative(k);
    }
  }
};

} // namespace skua::fad

#endif
