// The scalar and its partition, from a C++ program that starts and ends a Kokkos of its own beside Skua's.
#include <skua.h>
#include <skua/fad/partition.hpp>

#include <csetjmp>
#include <cstdarg>
#include <vector>

extern "C" {
#include <cmocka.h>
}

using namespace skua::fad;

#define ASSERT_NEAR(actual, expected) \
  _assert_true(std::fabs((actual) - (expected)) <= 90 * PETSC_MACHINE_EPSILON * std::fmax(1, std::fabs(expected)), #actual, __FILE__, \
               __LINE__)

// The same text is evaluated on plain numbers, for the value.
#define CHECK(expression, by_x, by_y) \
  do { \
    const auto f      = []([[maybe_unused]] auto x, [[maybe_unused]] auto y) { return expression; }; \
    const T    result = f(T::variable(x, 2, 0), T::variable(y, 2, 1)); \
    ASSERT_NEAR(result.value(), f(x, y)); \
    ASSERT_NEAR(result.derivative(0), by_x); \
    ASSERT_NEAR(result.derivative(1), by_y); \
  } while (0)

template <class T>
void arithmetic_has_its_closed_form(void ** /*state*/)
{
  const skua_scalar x = 0.6, y = -1.7;

  CHECK(+x - y + 3 - (2 - x) + (1 + y) * 2, 2, 1);
  CHECK(-x * y, -y, -x);
  CHECK(x / y, 1 / y, -x / (y * y));
  CHECK(3 / x + y / 4, -3 / (x * x), 0.25);
  CHECK((x += y, x -= 2, x *= 3, x /= y, x), 3 / y, -3 * (x - 2) / (y * y));
  CHECK((x -= y, x += 2, x /= 4, x), 0.25, -0.25);
  CHECK(x *= x, 2 * x, 0);
  CHECK(x /= x, 0, 0);
  CHECK(x = x * y + x, y + 1, x);
  CHECK((x = 5, x * y), 0, 5);
  CHECK(decltype(x)(2) * x + decltype(x)(7), 2, 0);

  const T a = T::variable(1, 2, 0), b = T::variable(2, 2, 1);
  assert_true(a < b && a <= 1 && 2 >= b && b > a && a == 1 && a != b && !(b < a) && !(0 == a));
}

template <class T>
void functions_have_their_closed_form(void ** /*state*/)
{
  const skua_scalar x = 0.6, y = 1.7, r2 = x * x + y * y;

  CHECK(sqrt(x) + cbrt(y), 0.5 * pow(x, -0.5), pow(y, -2.0 / 3) / 3);
  CHECK(exp(x) + exp2(y), exp(x), pow(2, y) * log(2));
  CHECK(expm1(x) + log1p(y), exp(x), 1 / (1 + y));
  CHECK(log(x) + log2(y), 1 / x, 1 / y / log(2));
  CHECK(log10(x) + tan(y), 1 / x / log(10), pow(cos(y), -2));
  CHECK(sin(x) + cos(y), cos(x), -sin(y));
  CHECK(asin(x) + atan(y), 1.25, 1 / (1 + y * y));
  CHECK(acos(x) + asinh(y), -1.25, 1 / sqrt(y * y + 1));
  CHECK(sinh(x) + cosh(y), cosh(x), sinh(y));
  CHECK(tanh(x) + acosh(y), 1 - tanh(x) * tanh(x), 1 / sqrt(y * y - 1));
  CHECK(atanh(x) + erf(y), 1 / 0.64, 2 / sqrt(M_PI) * exp(-y * y));
  CHECK(erfc(x) + fabs(-y), -2 / sqrt(M_PI) * exp(-x * x), 1);
  CHECK(floor(x) + ceil(y), 0, 0);
  CHECK(pow(x, y), y * pow(x, y - 1), pow(x, y) * log(x));
  CHECK(pow(x, 3) + pow(2, y), 3 * x * x, pow(2, y) * log(2));
  CHECK(atan2(x, y), y / r2, -x / r2);
  CHECK(atan2(x, 1.7) + atan2(0.6, y), y / r2, -x / r2);
  CHECK(hypot(x, y), x / sqrt(r2), y / sqrt(r2));
  CHECK(fmin(x, y) + 2 * fmax(x, y), 1, 2);
  CHECK(fmax(x, 1) + fmin(2, y), 0, 1);
}

template <class T>
void kinks_and_roots_of_zero_stay_finite(void ** /*state*/)
{
  const skua_scalar x = 0, y = 0;

  CHECK(pow(x, 2), 0, 0);
  CHECK(pow(x - 1, 2), -2, 0);
  CHECK(pow(x - 1, decltype(x)(2)), -2, 0);
  CHECK(pow(x, 0), 0, 0);
  CHECK(sqrt(x * x + y * y), 0, 0);
  CHECK(sqrt(decltype(x)(0)) + y, 0, 1);
  CHECK(hypot(x, y), 0, 0);
  CHECK(fabs(x), 1, 0);
  CHECK(fmin(x, y), 1, 0);
  CHECK(fmax(y, x), 0, 1);
}

static_assert(std::is_same_v<Local<Fixed<24>, 8>, Fixed<3>> && std::is_same_v<Local<Fixed<33>, 8>, Bounded<5>>);
static_assert(std::is_same_v<Local<const Bounded<32>, 8>, const Bounded<4>> && std::is_same_v<Local<Dynamic, 4>, Bounded<strip_width>>);
static_assert(std::is_same_v<Local<const skua_scalar, 8>, const skua_scalar>);

constexpr int scalars = 70;

// y_i = sin(x_i) x_(i+1) + w_i x_(i+2), where the w are plain numbers.
template <class T, int Stride>
struct Mix {
  Array<const T>           x;
  Array<const skua_scalar> w;
  Array<T>                 y;

  KOKKOS_INLINE_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type &team) const
  {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, Stride), [&](int lane) {
      for (int strip = 0, i = team.league_rank(); strip < strips<Stride>(x); strip++) {
        const Share<Stride> share{lane, strip};
        share.store(y, i, sin(share.load(x, i)) * share.load(x, (i + 1) % scalars) + share.load(w, i) * share.load(x, (i + 2) % scalars));
      }
    });
  }
};

skua_scalar value_of(int i)
{
  return 0.1 * i - 2;
}

// Gives the values, then the derivatives. Scalar i is variable i mod n.
template <class T, int Stride>
std::vector<skua_scalar> mix(int n)
{
  std::vector<skua_scalar> values(scalars), result(scalars * size_t(n + 1));
  std::vector<PetscInt>    variable(scalars), constant(scalars, -1);
  SkuaFadArray             arrays[3];
  skua_scalar             *numbers[3];

  for (int i = 0; i < scalars; i++) values[i] = value_of(i), variable[i] = i % n;
  for (int k = 0; k < 3; k++) {
    assert_false(SkuaFadArrayCreate(scalars, k == 1 ? 0 : n, &arrays[k]));
    assert_false(SkuaFadArraySeed(arrays[k], values.data(), k ? constant.data() : variable.data()));
    assert_false(SkuaFadArrayGetDeviceArray(arrays[k], &numbers[k]));
  }
  int lanes = 1; // real ones on a GPU; a CPU loops over them
  while (lanes < Stride && lanes < 32) lanes *= 2;
  Kokkos::parallel_for(Kokkos::TeamPolicy<>(scalars, 1, lanes), Mix<T, Stride>{{numbers[0], n}, {numbers[1], 0}, {numbers[2], n}});
  Kokkos::fence();
  assert_false(SkuaFadArrayGetValues(arrays[2], result.data(), result.data() + scalars));
  for (SkuaFadArray &array : arrays) assert_false(SkuaFadArrayDestroy(&array));
  return result;
}

template <class T, int... Strides>
void check_strides(int n)
{
  const std::vector<skua_scalar> whole = mix<T, 1>(n);
  for (int i = 0; i < scalars; i++) {
    const int j = (i + 1) % scalars, l = (i + 2) % scalars;
    ASSERT_NEAR(whole[i], sin(value_of(i)) * value_of(j) + value_of(i) * value_of(l));
    for (int k = 0; k < n; k++)
      ASSERT_NEAR(whole[scalars + i * n + k],
                  (i % n == k) * cos(value_of(i)) * value_of(j) + (j % n == k) * sin(value_of(i)) + (l % n == k) * value_of(i));
  }
  for (const std::vector<skua_scalar> &shared : {mix<T, Strides>(n)...})
    for (size_t k = 0; k < whole.size(); k++) ASSERT_NEAR(shared[k], whole[k]);
}

template <class T>
void check_every_stride(int n)
{
  check_strides<T, 2, 3, 4, 8, 32, 64>(n);
}

template <int... N>
void every_stride_gives_the_result_of_stride_one(void ** /*state*/)
{
  (check_every_stride<Fixed<N>>(N), ...);
  (check_every_stride<Bounded<65>>(N), ...);
  (check_every_stride<Dynamic>(N), ...);
}

int main(int argc, char **argv)
{
  const CMUnitTest tests[] = {
      cmocka_unit_test(arithmetic_has_its_closed_form<Fixed<2>>),
      cmocka_unit_test(arithmetic_has_its_closed_form<Bounded<3>>),
      cmocka_unit_test(arithmetic_has_its_closed_form<Dynamic>),
      cmocka_unit_test(functions_have_their_closed_form<Fixed<2>>),
      cmocka_unit_test(functions_have_their_closed_form<Bounded<3>>),
      cmocka_unit_test(functions_have_their_closed_form<Dynamic>),
      cmocka_unit_test(kinks_and_roots_of_zero_stay_finite<Fixed<2>>),
      cmocka_unit_test(kinks_and_roots_of_zero_stay_finite<Bounded<3>>),
      cmocka_unit_test(kinks_and_roots_of_zero_stay_finite<Dynamic>),
      {"every_stride_gives_the_result_of_stride_one", every_stride_gives_the_result_of_stride_one<1, 31, 32, 33, 65>, nullptr, nullptr,
       nullptr},
  };

  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(SkuaInitializePackage());
  Kokkos::initialize();
  const int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
  Kokkos::finalize();
  PetscCall(SkuaSynchronize());
  PetscCall(PetscFinalize());
  return failed != 0;
}
