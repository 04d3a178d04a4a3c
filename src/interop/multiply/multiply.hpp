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
  const Number *scale    = nullptr; // t = t scale, between the two
  Number       *scaled   = nullptr;
  bool          corrects = false; // see correction_of()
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

// What adds alpha B x to a multiply that has run, for some B with the same rows. Every step is linear in t, so each result that was stored
// changes by a multiple of the new term. The multiply must not have overwritten its `scale`.
template <class Number>
Multiply<Number> correction_of(Multiply<Number> m, const Number *x)
{
  m.x                   = x;
  m.z                   = m.y;
  m.then.corrects       = true;
  Number **const outs[] = {&m.y, &m.then.first.out, &m.then.scaled, &m.then.last.out};
  for (int k = 0; k < 4; k++)
    for (int later = k + 1; later < 4; later++)
      if (*outs[k] == *outs[later]) *outs[k] = nullptr;
  return m;
}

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

  SKUA_INLINE void correct(int64_t row, T sum) const
  {
    const T plain = this->alpha * sum, first = then.first.own * plain, scaled = then.scale ? first * then.scale[row] : first;
    if (this->y) this->y[row] += plain;
    if (then.first.out) then.first.out[row] += first;
    if (then.scaled) then.scaled[row] += scaled;
    if (then.last.out) then.last.out[row] += then.last.own * scaled;
  }

  // The loads come first, so that they wait together. A correction shares this kernel, because each takes long to compile.
  SKUA_INLINE void finish(int64_t row, T sum) const
  {
    if (then.corrects) return correct(row, sum);
    const T before = others(then.first, row), scale = then.scale ? then.scale[row] : 1, after = others(then.last, row);
    const T plain = this->result(row, sum), first = then.first.own * plain + before, scaled = first * scale;
    if (this->y) this->y[row] = plain;
    if (then.first.out) then.first.out[row] = first;
    if (then.scaled) then.scaled[row] = scaled;
    if (then.last.out) then.last.out[row] = then.last.own * scaled + after;
  }
};

// WithEpilogue::finish() for a CPU's slice, with each branch taken once.
template <class T>
SKUA_INLINE void finish_slice(const WithEpilogue<T> &op, Warp warp, int64_t first, const PerLane<T> &sum)
{
  const Epilogue<T> &then = op.then;
  if (then.corrects) return warp.each([&](int lane) { op.correct(first + lane, sum[lane]); });

  PerLane<T> plain = {}, middle = {}, scaled, last = {};
  const auto add = [&](PerLane<T> &to, T factor, const T *array) SKUA_INLINED {
    if (array) warp.each([&](int lane) { to[lane] += factor * array[first + lane]; });
  };
  const auto store = [&](T *array, const PerLane<T> &from) SKUA_INLINED {
    if (array) memcpy(array + first, from.held, sizeof from);
  };
  add(plain, 1, op.z);
  for (int k = 0; k < 2; k++) add(middle, then.first.factor[k], then.first.in[k]);
  for (int k = 0; k < 2; k++) add(last, then.last.factor[k], then.last.in[k]);
  warp.each([&](int lane) { plain[lane] += op.alpha * sum[lane]; });
  warp.each([&](int lane) { scaled[lane] = middle[lane] += then.first.own * plain[lane]; });
  if (then.scale) warp.each([&](int lane) { scaled[lane] *= then.scale[first + lane]; });
  warp.each([&](int lane) { last[lane] += then.last.own * scaled[lane]; });
  store(op.y, plain);
  store(then.first.out, middle);
  store(then.scaled, scaled);
  store(then.last.out, last);
}

template <class T>
struct WithDot : Plain<T> {
  const T *other; // what A x is multiplied with
  Scalar  *dot;   // the thread's own

  SKUA_INLINE void finish(int64_t row, T sum) const
  {
    *dot += conjugate(Scalar(other[row])) * sum;
    this->y[row] = this->z ? this->z[row] + sum : sum;
  }
};

// Each warp leaves its share of conj(other) . A x, for a second kernel to add.
template <class Value, class Number>
struct MultiplyAndDot {
  SlicesOf<Value> A;
  Plain<Number>   op;
  const Number   *other;
  Scalar         *shares;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    Scalar dot = 0;
    row_sums::SumRows<Value, WithDot<Number>>{A, {op, other, &dot}, nullptr}.sum_short_rows(warp, Index(w));
    dot = warp.join_threads(dot, Sum<Scalar>());
    if (warp.thread == 0) shares[w] = dot;
  }
};

// On one CPU the multiply is the prologue of x . y, which then finds each tile of both in the cache.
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

  SKUA_INLINE Scalar operator()(int64_t i) const { return conjugate(Scalar(x[i])) * y[i]; }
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

// Whether each row is summed by its slice's warp, which can then keep a share of a dot product.
inline bool can_share_dot(const Slicing &A) { return A.block == 1 && !A.is_plain && !A.segments.size(); }

// Whether this is a plain y = A x, of such a matrix that is square.
template <class Number>
bool can_add_dot(const Slicing &A, const Multiply<Number> &m)
{
  return !m.steps && !m.z && m.alpha == 1 && A.rows == A.columns && A.finishes_every_row() && can_share_dot(A);
}

// Starts y = z + A x, and leaves the shares of conj(other) . A x in the layout.
template <class Value, class Number>
void start_multiply_and_shares(const Layout<Value> &layout, const Multiply<Number> &m, const Number *other)
{
  const SlicesOf<Value> A = layout.view_with_values();
  if (!layout.dot_shares.size()) layout.dot_shares = Array<Scalar>(A.warps());
  for_each_warp(A.warps(), multiplying::MultiplyAndDot<Value, Number>{A, {1, m.x, m.z, m.y}, other, layout.dot_shares.data()});
}

// Starts the reduction of A's shares, and B's unless it is null, to a Scalar in slot 0.
void start_adding_shares(const Slicing &A, const Slicing *B);

// Starts y = A x, and the reduction of conj(x) . y to a Scalar in slot 0.
template <class Value, class Number>
void start_multiply_and_dot(const Layout<Value> &layout, const Number *x, Number *y)
{
  using namespace multiplying;
  if constexpr (vendor::gpu) {
    start_multiply_and_shares(layout, Multiply<Number>{1, x, nullptr, y}, x);
    start_adding_shares(layout, nullptr);
  } else {
    const SlicesOf<Value> A = layout.view_with_values();
    start_reduction<Sum<Scalar>>(A.slots, DotTerm<Number>{x, y}, MultiplyTile<Value, Number>{{A, {1, x, nullptr, y}, nullptr}});
  }
}

// These kernels are slow to compile, so multiply.cpp and multiply_floats.cpp do it once for vectors of PETSc's own type.
extern template void start_multiply(const Layout<Narrow> &, const Multiply<Scalar> &);
extern template void start_multiply(const Layout<Scalar> &, const Multiply<Scalar> &);
extern template void start_multiply_and_shares(const Layout<Scalar> &, const Multiply<Scalar> &, const Scalar *);
extern template void start_multiply_and_dot(const Layout<Scalar> &, const Scalar *, Scalar *);

} // namespace skua
