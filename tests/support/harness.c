#include "support/harness.h"

#include <float.h>

static char caught[2048];

void ExpectSuccess(int error, const char *file, int line)
{
  if (!error) return;
  print_error("error %d\n", error);
  _fail(file, line);
  abort();
}

static PetscErrorCode Catch(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                            PETSC_UNUSED const char *file, PetscErrorCode error, PetscErrorType type, const char *message,
                            PETSC_UNUSED void *context)
{
  if (type == PETSC_ERROR_INITIAL) snprintf(caught, sizeof(caught), "%s", message);
  return error;
}

void CatchErrors(void)
{
  caught[0] = '\0';
  OK(PetscPushErrorHandler(Catch, NULL));
}

void ExpectCaught(int error, const char *words, const char *file, int line)
{
  OK(PetscPopErrorHandler());
  if (error && strstr(caught, words)) return;
  print_error("expected an error with \"%s\", and got %d, \"%s\"\n", words, error, caught);
  _fail(file, line);
}

double Tolerance(double for_doubles)
{
  return BY_PRECISION(for_doubles, pow(for_doubles, log((double)FLT_EPSILON) / log(DBL_EPSILON)));
}

void InsertOptions(PetscOptions database, const char *options)
{
  char   name[128], value[32];
  double given;

  OK(PetscOptionsInsertString(database, options));
  for (const char *word = options; word && PetscDefined(USE_REAL_SINGLE); word = strchr(word + 1, ' ')) {
    if (sscanf(word, "%127s %lf", name, &given) != 2 || name[0] != '-' || !strstr(name, "tol") || given >= 1e-4) continue;
    OK(PetscSNPrintf(value, sizeof(value), "%e", fmin(Tolerance(given), 1e-3)));
    OK(PetscOptionsSetValue(database, name, value));
  }
}

/* Complex arithmetic has more than one right way to carry an infinity or a NaN. */
static bool AreAlikeUnbounded(double _Complex a, double _Complex b)
{
  return SKUA_COMPLEX ? !isfinite(cabs(a)) && !isfinite(cabs(b)) && (cimag(a) || cimag(b) || (isnan(creal(a)) && isnan(creal(b))))
                      : isnan(creal(a)) && isnan(creal(b));
}

void ExpectClose(double _Complex actual, double _Complex expected, double tolerance, double scale, const char *file, int line)
{
  if (actual == expected || AreAlikeUnbounded(actual, expected)) return;
  const double error = cabs(actual - expected);
  if (isfinite(error) && error <= Tolerance(tolerance) * fmax(scale, fmax(cabs(actual), cabs(expected)))) return;
  print_error("%.17g%+gi is not %.17g%+gi\n", creal(actual), cimag(actual), creal(expected), cimag(expected));
  _fail(file, line);
}

int Ranks(void)
{
  int size;

  OK(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  return size;
}

int Rank(void)
{
  int rank;

  OK(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  return rank;
}

double Hash(uint64_t seed, uint64_t i)
{
  uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15U + i;

  for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
  return ldexp((double)(bits >> 11), -53);
}

PetscScalar RandomScalar(uint64_t seed, uint64_t i)
{
  return SCALAR(2 * Hash(seed, i) - 1, 2 * Hash(~seed, i) - 1);
}

bool HasDrivers(void)
{
  return skua_settings.ranks_per_device > 1 && Ranks() > 1;
}

bool HandsRowsOver(void)
{
  PetscMPIInt rank;

  OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  return HasDrivers() && rank % skua_settings.ranks_per_device;
}
