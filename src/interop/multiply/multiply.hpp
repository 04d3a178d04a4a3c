// A layout times a vector. The layout stores Values, and the vectors and all arithmetic are of the type Number.
#pragma once

#include "interop/multiply/row_sums.hpp"
#include "interop/primitives/reduction.hpp"

namespace skua {

// What a row's thread does with its result t, in a register. These are the three steps of a smoother: residual, Jacobi, and update.
// A step that is not wanted has no `out`, and neither has one whose result the next overwrites.
template <class Number>
struct Epilogue {
  struct Linear { // t = own t + factor[0] in[0] + factor[1] in[1]
    Number        own = 1, factor[2] = {0, 0};
    const Number *in[2] = {nullptr, nullptr};
    Number       *out   = nullptr;
  };

  Linear        first, last;
  const Number *scale  = nullptr; // t = t scale, between the two
  Number       *scaled = nullptr;
};

// y = z + alpha A x, and then the epilogue.
template <class Number>
struct Multiply {
  Number           alpha = 1;
  const Number    *x = nullptr, *z = nullptr; // z may be y, or null for zero
  Number          *y     = nullptr;           // null if the epilogue overwrites it
  Epilogue<Number> then  = {};
  int              steps = 0; // 0 without an epilogue; else its last step that is in use, from 1 to 3
};

namespace multiplying {

template <class T>
struct Plain {
  using Number                  = T;
  using Factor                  = T;
  static constexpr bool gathers = true;

  T        alpha;
  const T *x, *z;
  T       *y;

  SKUA_INLINE T        factor(int64_t /*row*/, int64_t column) const { return x[column]; }
  SKUA_INLINE static T term(T value, T factor) { return value * factor; }
  SKUA_INLINE T        result(int64_t row, T sum) const { return z ? z[row] + alpha * sum : alpha * sum; }
  SKUA_INLINE void     finish(int64_t row, T sum) const { y[row] = result(row, sum); }
};

template <class T>
struct WithEpilogue : Plain<T> {
  Epilogue<T> then;

  SKUA_INLINE static T others(const typename Epilogue<T>::Linear &step, int64_t row)
  {
    return (step.in[0] ? step.factor[0] * step.in[0][row] : 0) + (step.in[1] ? step.factor[1] * step.in[1][row] : 0);
  }

  // The loads come first, so that they wait together.
  SKUA_INLINE void finish(int64_t row, T sum) const
  {
    const T before = others(then.first, row), scale = then.scale ? then.scale[row] : 1, after = others(then.last, row);
    const T plain = this->result(row, sum), first = then.first.own * plain + before, scaled = first * scale;
    if (this->y) this->y[row] = plain;
    if (then.first.out) then.first.out[row] = first;
    if (then.scaled) then.scaled[row] = scaled;
    if (then.last.out) then.last.out[row] = then.last.own * scaled + after;
  }
};

template <class T>
struct WithDot : Plain<T> {
  Scalar *dot; // the thread's own

  SKUA_INLINE void finish(int64_t row, T sum) const
  {
    *dot += Scalar(this->x[row]) * sum;
    this->y[row] = sum;
  }
};

// On a GPU each warp leaves its share of x . y, for a second kernel to add.
template <class Value, class Number>
struct MultiplyAndDot {
  SlicesOf<Value> A;
  Plain<Number>   op;
  Scalar         *shares;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    Scalar dot = 0;
    row_sums::SumRows<Value, WithDot<Number>>{A, {op, &dot}, nullptr}.sum_short_rows(warp, Index(w));
    dot = warp.join_threads(dot, Sum<Scalar>());
    if (warp.thread == 0) shares[w] = dot;
  }
};

struct Share {
  const Scalar *shares;

  SKUA_INLINE Scalar operator()(int64_t w) const { return shares[w]; }
};

// On a CPU the multiply is the prologue of x . y, which then finds each tile of both in the cache.
template <class Value, class Number>
struct MultiplyTile {
  row_sums::SumRows<Value, Plain<Number>> rows;

  SKUA_INLINE void operator()(Warp warp, int64_t begin, int64_t end) const
  {
    static_assert(tile_length % warp_lanes == 0);
    for (int64_t first = begin; first < end; first += warp_lanes) rows.sum_short_rows(warp, Index(first / warp_lanes));
  }
};

template <class Number>
struct DotTerm {
  const Number *x, *y;

  SKUA_INLINE Scalar operator()(int64_t i) const { return Scalar(x[i]) * y[i]; }
};

} // namespace multiplying

// Rows without a slot are left alone: fill_empty_rows() does those, and an epilogue needs a layout that has none.
template <class Value, class Number>
void start_multiply(const Layout<Value> &A, const Multiply<Number> &m)
{
  const multiplying::Plain<Number> plain{m.alpha, m.x, m.z, m.y};
  if (m.steps) sum_rows(A, multiplying::WithEpilogue<Number>{plain, m.then});
  else sum_rows(A, plain);
}

// Whether this is a plain y = A x, of a square matrix with no blocks and no long rows.
template <class Number>
bool can_add_dot(const Slicing &A, const Multiply<Number> &m)
{
  return !m.steps && !m.z && m.alpha == 1 && A.rows == A.columns && A.block == 1 && A.finishes_every_row() && !A.segments.size();
}

// Starts such a multiply, and the reduction of x . y to a Scalar in slot 0.
template <class Value, class Number>
void start_multiply_and_dot(const Layout<Value> &layout, const Number *x, Number *y)
{
  using namespace multiplying;
  const SlicesOf<Value> A = layout.view_with_values();
  const Plain<Number>   plain{1, x, nullptr, y};
  if constexpr (vendor::gpu) {
    if (!layout.dot_shares.size()) layout.dot_shares = Array<Scalar>(A.warps());
    for_each_warp(A.warps(), MultiplyAndDot<Value, Number>{A, plain, layout.dot_shares.data()});
    start_reduction<Sum<Scalar>>(A.warps(), Share{layout.dot_shares.data()});
  } else start_reduction<Sum<Scalar>>(A.slots, DotTerm<Number>{x, y}, MultiplyTile<Value, Number>{{A, plain, nullptr}});
}

// These kernels are slow to compile, so multiply.cpp and multiply_floats.cpp do it once for vectors of PETSc's own type.
extern template void start_multiply(const Layout<float> &, const Multiply<Scalar> &);
extern template void start_multiply(const Layout<Scalar> &, const Multiply<Scalar> &);
extern template void start_multiply_and_dot(const Layout<Scalar> &, const Scalar *, Scalar *);

} // namespace skua
