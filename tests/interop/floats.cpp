// The layout, the multiply and the product with floats, beside plain loops.
#include "interop/csr/product.hpp"
#include "interop/layout/transpose.hpp"
#include "interop/layout/values.hpp"
#include "interop/multiply/multiply.hpp"
#include "interop/primitives/reduction.h"
#include "interop/runtime/runtime.h"

#include <csetjmp>
#include <cstdarg>
#include <map>
#include <vector>

extern "C" {
#include <cmocka.h>
}

using namespace skua;

namespace {

// In (-1, 1), and with more digits than a float holds.
double noise(int64_t i, int seed)
{
  return std::sin(0.7 * double(i) + seed);
}

template <class T>
std::vector<T> noise_vector(Index n, int seed)
{
  std::vector<T> v(n);
  for (Index i = 0; i < n; i++) v[i] = T(noise(i, seed));
  return v;
}

template <class T>
Array<T> to_device(const std::vector<T> &host)
{
  Array<T> device(int64_t(host.size()));
  copy(device.data(), host.data(), device.bytes());
  return device;
}

template <class T>
std::vector<T> to_host(const T *device, int64_t n)
{
  std::vector<T> host(n);
  copy(host.data(), device, size_t(n) * sizeof(T));
  return host;
}

// A sum in doubles, and how far rounding in T may take a kernel from it.
struct Exact {
  double sum = 0, magnitudes = 0;

  void add(double term)
  {
    sum += term;
    magnitudes += std::fabs(term);
  }

  template <class T>
  bool matches(T value) const
  {
    return std::fabs(value - sum) <= 32 * std::numeric_limits<T>::epsilon() * magnitudes;
  }
};

struct Matrix {
  Index               rows, columns;
  std::vector<Index>  start = {0}, column;
  std::vector<double> value;
  Array<Index>        device_start, device_column;

  // Row i has length(i) entries, whose columns place(i, k) rise.
  template <class Length, class Place>
  Matrix(Index m, Index n, const Length &length, const Place &place) : rows(m), columns(n)
  {
    for (Index i = 0; i < rows; i++) {
      for (Index k = 0; k < length(i); k++) column.push_back(place(i, k));
      start.push_back(Index(column.size()));
    }
    value         = noise_vector<double>(start.back(), 1);
    device_start  = to_device(start);
    device_column = to_device(column);
  }

  skua_csr pattern() const { return {rows, columns, start.back(), device_start.data(), device_column.data(), nullptr}; }

  Layout<float> layout() const
  {
    Layout<float> A(Slicing(pattern(), SKUA_ENCODE_BEST));
    set_values(A, to_device(value).data());
    return A;
  }

  // With the values rounded to floats.
  template <class Number>
  std::vector<Exact> times(const std::vector<Number> &x, bool transposed = false) const
  {
    std::vector<Exact> y(transposed ? columns : rows);
    for (Index i = 0; i < rows; i++)
      for (Index p = start[i]; p < start[i + 1]; p++)
        y[transposed ? column[p] : i].add(double(float(value[p])) * x[transposed ? i : column[p]]);
    return y;
  }
};

Matrix tridiagonal(Index n)
{
  return {n, n, [=](Index i) { return i == 0 || i == n - 1 ? 2 : 3; }, [](Index i, Index k) { return greater<Index>(i - 1, 0) + k; }};
}

Matrix of_blocks(Index size)
{
  return {70 * size, 701 * size, [=](Index i) { return size * (1 + i / size % 3); },
          [=](Index i, Index k) { return (i / size * 5 + k / size * 7) * size + k % size; }};
}

Matrix ragged(Index rows, Index columns, Index gap)
{
  return {rows, columns, [](Index i) { return 1 + i * 7 % 9; }, [=](Index i, Index k) { return i * 13 % 97 + k * gap; }};
}

// Row 3 is long, and row 40 takes several segments.
Matrix with_long_rows()
{
  return {67, 3001, [](Index i) { return i == 3 ? 300 : i == 40 ? 2500 : 2; }, [](Index i, Index k) { return i + k; }};
}

Matrix mostly_empty()
{
  return {101, 101, [](Index i) { return i % 5 ? 0 : 3; }, [](Index i, Index k) { return i / 2 + 2 * k; }};
}

template <class Number>
void assert_matches(const Array<Number> &device, const std::vector<Exact> &expected)
{
  const auto actual = to_host(device.data(), device.size());
  assert_int_equal(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); i++)
    if (!expected[i].matches(actual[i])) fail_msg("entry %zu is %.17g, not %.17g", i, double(actual[i]), expected[i].sum);
}

// y = z - 2 A x
template <class Number>
void check_multiply(const Matrix &matrix, const Layout<float> &A, bool transposed = false)
{
  const auto x = noise_vector<Number>(A.columns, 2), z = noise_vector<Number>(A.rows, 3);
  const auto xd = to_device(x), zd = to_device(z), yd = to_device(std::vector<Number>(A.rows, NAN));
  fill_empty_rows(A, zd.data(), yd.data());
  start_multiply(A, Multiply<Number>{-2, xd.data(), zd.data(), yd.data()});

  auto expected = matrix.times(x, transposed);
  for (Index i = 0; i < A.rows; i++) expected[i] = {z[i] - 2 * expected[i].sum, std::fabs(z[i]) + 2 * expected[i].magnitudes};
  assert_matches(yd, expected);
}

// Each matrix must also have the format that it stands for.
template <class Number>
void every_format_multiplies(void ** /*state*/)
{
  const auto check = [](const Matrix &matrix) {
    Layout<float> A = matrix.layout();
    check_multiply<Number>(matrix, A);
    return A;
  };
  assert_true(check(tridiagonal(301)).patterns.size() > 0);
  for (Index size = 2; size <= 4; size++) assert_int_equal(check(of_blocks(size)).block, size);
  assert_true(check(ragged(131, 211, 3)).near.size() > 0);
  assert_int_equal(check(ragged(131, 700001, 80000)).near.size(), 0);
  assert_int_equal(check(with_long_rows()).split_rows.size(), 1);
  assert_false(check(mostly_empty()).finishes_every_row());
}

void values_are_stored_as_floats(void ** /*state*/)
{
  for (const Matrix &matrix : {tridiagonal(301), of_blocks(3), with_long_rows()}) {
    const Layout<float> A = matrix.layout();
    const Array<double> read(A.entries());
    get_values(A, read.data());
    assert_int_equal(A.value.bytes(), 4 * matrix.value.size());
    const auto values = to_host(read.data(), read.size());
    for (size_t p = 0; p < values.size(); p++) assert_true(values[p] == float(matrix.value[p]));
  }
}

void a_transpose_multiplies(void ** /*state*/)
{
  const Matrix        matrix = ragged(131, 211, 3);
  const Layout<float> A      = matrix.layout();
  Layout<float>       transpose(transposed(A, SKUA_ENCODE_BEST));
  refresh_transpose(A, transpose);
  check_multiply<double>(matrix, transpose, true);
}

// y = x + d (b - A x), a step of Jacobi.
template <class Number>
void a_smoother_is_one_multiply(void ** /*state*/)
{
  const Matrix        matrix = tridiagonal(301);
  const Layout<float> A      = matrix.layout();
  const auto          x = noise_vector<Number>(A.rows, 2), b = noise_vector<Number>(A.rows, 3), d = noise_vector<Number>(A.rows, 4);
  const auto          xd = to_device(x), bd = to_device(b), dd = to_device(d);
  const Array<Number> yd(A.rows);
  Multiply<Number>    step{1, xd.data()};
  step.then  = {{-1, {1, 0}, {bd.data(), nullptr}}, {1, {1, 0}, {xd.data(), nullptr}, yd.data()}, dd.data()};
  step.steps = 3;
  start_multiply(A, step);

  auto expected = matrix.times(x);
  for (Index i = 0; i < A.rows; i++) expected[i] = {x[i] + d[i] * (b[i] - expected[i].sum), 2 + expected[i].magnitudes};
  assert_matches(yd, expected);
}

template <class Number>
void a_multiply_gives_its_dot_product(void ** /*state*/)
{
  const Matrix        matrix = tridiagonal(1301);
  const Layout<float> A      = matrix.layout();
  const auto          x      = noise_vector<Number>(A.rows, 2);
  const auto          xd     = to_device(x);
  const Array<Number> yd(A.rows);
  start_multiply_and_dot(A, xd.data(), yd.data());
  const auto dot = reduction::fetch<Scalar>(reduction::await(0));

  assert_matches(yd, matrix.times(x));
  const auto y = to_host(yd.data(), A.rows);
  Exact      expected;
  for (Index i = 0; i < A.rows; i++) expected.add(double(x[i]) * y[i]);
  assert_true(expected.matches(dot));
}

void check_product(const Matrix &A, const Matrix &B, bool rows_are_cut)
{
  const skua_csr left = A.pattern(), right = B.pattern();
  const auto     a = noise_vector<float>(left.entries, 5), b = noise_vector<float>(right.entries, 6);
  skua_product  *product = nullptr;
  assert_int_equal(skua_product_create(&left, &right, &product), SKUA_OK);
  assert_int_equal(product->joined != nullptr, rows_are_cut);
  const skua_csr     C = skua_product_csr(product, nullptr);
  const Array<float> values(C.entries);
  compute_product(*product, left, to_device(a).data(), right, to_device(b).data(), values.data());

  std::vector<Index> columns;
  std::vector<Exact> expected;
  for (Index i = 0; i < A.rows; i++) {
    std::map<Index, Exact> row;
    for (Index p = A.start[i]; p < A.start[i + 1]; p++)
      for (Index q = B.start[A.column[p]]; q < B.start[A.column[p] + 1]; q++) row[B.column[q]].add(double(a[p]) * b[q]);
    for (const auto &[column, sum] : row) {
      columns.push_back(column);
      expected.push_back(sum);
    }
  }
  assert_true(to_host(C.column, C.entries) == columns);
  assert_matches(values, expected);
  skua_product_destroy(&product);
}

void a_product_of_floats_is_that_of_a_plain_loop(void ** /*state*/)
{
  check_product(ragged(131, 211, 3), ragged(211, 300, 5), false);
  check_product(with_long_rows(), tridiagonal(3001), true);
}

} // namespace

int main()
{
  const CMUnitTest tests[] = {
      cmocka_unit_test(values_are_stored_as_floats),
      cmocka_unit_test(every_format_multiplies<double>),
      cmocka_unit_test(every_format_multiplies<float>),
      cmocka_unit_test(a_transpose_multiplies),
      cmocka_unit_test(a_smoother_is_one_multiply<double>),
      cmocka_unit_test(a_smoother_is_one_multiply<float>),
      cmocka_unit_test(a_multiply_gives_its_dot_product<double>),
      cmocka_unit_test(a_multiply_gives_its_dot_product<float>),
      cmocka_unit_test(a_product_of_floats_is_that_of_a_plain_loop),
  };

  if (skua_start(0, 2) != SKUA_OK || skua_reserve_reductions() != SKUA_OK) {
    print_error("%s\n", skua_failure_message());
    return 1;
  }
  return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
