/* Runs every TEST() on all ranks, or those that match -only PATTERN. */
#include "direct/directs.h"
#include "halo/halo.h"
#include "interop/runtime/runtime.h"
#include "support/vectors.h"

#include <fnmatch.h>

enum { MOST_TESTS = 512 };

static struct CMUnitTest tests[MOST_TESTS];
static size_t            count;

static SkuaSettings  from_options;
static SkuaTransport transport_from_options;
static int64_t       launches_before;

static int BeginTest(PETSC_UNUSED void **state)
{
  launches_before  = skua_launches();
  vectors_compared = false;
  return 0;
}

/* A comparison in which the device did nothing would be one of PETSc with itself. */
static int EndTest(PETSC_UNUSED void **state)
{
  int launched = skua_launches() > launches_before;

  if (HasDrivers()) OK(MPI_Allreduce(MPI_IN_PLACE, &launched, 1, MPI_INT, MPI_LOR, PETSC_COMM_WORLD));
  skua_settings       = from_options;
  skua_best_transport = transport_from_options;
  if (vectors_compared && !launched) fail_msg("the test compares vectors, and launches no kernel");
  return 0;
}

void EnlistTest(struct CMUnitTest test)
{
  if (count == MOST_TESTS) abort();
  test.setup_func    = BeginTest;
  test.teardown_func = EndTest;
  tests[count++]     = test;
}

int main(int argc, char **argv)
{
  char      pattern[256] = "*";
  PetscBool unstarted;
  size_t    chosen = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsHasName(NULL, NULL, "-unstarted", &unstarted));
  if (!unstarted) PetscCall(SkuaDeviceStart());
  if (!skua_settings.ranks_per_device) skua_settings.ranks_per_device = 1; /* as on a CPU, also where ranks share a GPU */
  OK(PetscStrncpy(real_cudss, skua_settings.cudss, sizeof(real_cudss)));
  *skua_settings.cudss             = '\0';        /* until NeedCudss(), since many tests take LU for a solver that stays on the host */
  skua_settings.may_leave_to_petsc = PETSC_FALSE; /* or PETSc would be compared with itself */
  from_options                     = skua_settings;
  transport_from_options           = skua_best_transport;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", pattern, sizeof(pattern), NULL));
  for (size_t i = 0; i < count; i++)
    if (!fnmatch(pattern, tests[i].name, FNM_EXTMATCH)) tests[chosen++] = tests[i];
  PetscCheck(chosen, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "No test matches %s", pattern);

  /* A rank that went on to the next test alone would leave the others waiting. */
  if (Ranks() > 1) setenv("CMOCKA_TEST_ABORT", "1", 1);
  if (Rank() > 0 && !freopen("/dev/null", "w", stdout)) return 1;
  const int failed = _cmocka_run_group_tests("skua", tests, chosen, NULL, NULL);
  PetscCall(PetscFinalize());
  return failed != 0;
}
