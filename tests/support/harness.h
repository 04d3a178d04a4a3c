/* CMocka under PETSc and MPI. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <complex.h>
#include <skua.h>

#include "group/group.h"

/* Defines a test, which main() finds by itself. */
#define TEST(name) \
  static void                              name(void **state); \
  __attribute__((constructor)) static void enlist_##name(void) \
  { \
    EnlistTest((struct CMUnitTest)cmocka_unit_test(name)); \
  } \
  static void name(PETSC_UNUSED void **state)

void EnlistTest(struct CMUnitTest test);

#define OK(...) ExpectSuccess((__VA_ARGS__), __FILE__, __LINE__)
void ExpectSuccess(int error, const char *file, int line);

/* The call must fail, with `words` in its message. */
#define FAILS_WITH(words, ...) (CatchErrors(), ExpectCaught((__VA_ARGS__), words, __FILE__, __LINE__))
void CatchErrors(void);
void ExpectCaught(int error, const char *words, const char *file, int line);

/* A tolerance that is written for doubles. In single precision it asks for the same share of the digits. */
double Tolerance(double for_doubles);

/* PetscOptionsInsertString(), with each tolerance that singles cannot reach passed through Tolerance(). */
void InsertOptions(PetscOptions database, const char *options);

/* A value for doubles or for singles. */
#define BY_PRECISION(for_doubles, for_singles) (PetscDefined(USE_REAL_SINGLE) ? (for_singles) : (for_doubles))

/* The imaginary part is dropped where scalars are real. */
#if SKUA_COMPLEX
  #define SCALAR(real, imaginary) ((real) + (imaginary)*I)
#else
  #define SCALAR(real, imaginary) ((PetscScalar)(real))
#endif

/* Equal to Tolerance(tolerance) times the larger magnitude. Two NaNs are equal, and so are like infinities. */
#define ASSERT_CLOSE(actual, expected, tolerance) ExpectClose(actual, expected, tolerance, 0, __FILE__, __LINE__)
void ExpectClose(double _Complex actual, double _Complex expected, double tolerance, double scale, const char *file, int line);

#define FOR_EACH(item, array) for (const __typeof__((array)[0]) *item = (array); item < (array) + PETSC_STATIC_ARRAY_LENGTH(array); item++)

/* For a test that is about size or repeated bits, and would take minutes there. */
#ifdef __SANITIZE_ADDRESS__
  #define SKIP_UNDER_SANITIZERS() skip()
#else
  #define SKIP_UNDER_SANITIZERS() (void)0
#endif

/* For what a complex or a single-precision PETSc, or Skua's core for one, lacks. */
#define NEED_REAL_SCALARS() (SKUA_COMPLEX ? skip() : (void)0)
#define NEED_DOUBLES()      (PetscDefined(USE_REAL_SINGLE) ? skip() : (void)0)
#define IS_LACKING(options) (SKUA_COMPLEX && strstr(options, PCSKUAMG))

int Ranks(void);
int Rank(void);

/* Under -skua_ranks_per_device: whether the switch hands solves to drivers, and whether this rank is not one of those. */
bool HasDrivers(void);
bool HandsRowsOver(void);

/* In [0, 1), the same on every rank. */
double Hash(uint64_t seed, uint64_t i);

/* The same, with each part in [-1, 1). */
PetscScalar RandomScalar(uint64_t seed, uint64_t i);
