#include "support/harness.h"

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

void ExpectClose(double actual, double expected, double tolerance, double scale, const char *file, int line)
{
  if (actual == expected || (isnan(actual) && isnan(expected))) return;
  if (isfinite(actual - expected) && fabs(actual - expected) <= tolerance * fmax(scale, fmax(fabs(actual), fabs(expected)))) return;
  print_error("%.17g is not %.17g\n", actual, expected);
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
