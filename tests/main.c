/* Runs every TEST() on all ranks, or those that match -only PATTERN. */
#include "support/harness.h"

#include <fnmatch.h>

enum { MOST_TESTS = 512 };

static struct CMUnitTest tests[MOST_TESTS];
static size_t            count;

static SkuaSettings from_options;

static int RestoreSettings(PETSC_UNUSED void **state)
{
  skua_settings = from_options;
  return 0;
}

void EnlistTest(struct CMUnitTest test)
{
  if (count == MOST_TESTS) abort();
  test.teardown_func = RestoreSettings;
  tests[count++]     = test;
}

int main(int argc, char **argv)
{
  char   pattern[256] = "*";
  size_t chosen       = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(SkuaInitializePackage());
  PetscCall(SkuaDeviceStart());
  from_options = skua_settings;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", pattern, sizeof(pattern), NULL));
  for (size_t i = 0; i < count; i++)
    if (!fnmatch(pattern, tests[i].name, 0)) tests[chosen++] = tests[i];
  PetscCheck(chosen, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "No test matches %s", pattern);

  /* A rank that went on to the next test alone would leave the others waiting. */
  if (Ranks() > 1) setenv("CMOCKA_TEST_ABORT", "1", 1);
  if (Rank() > 0 && !freopen("/dev/null", "w", stdout)) return 1;
  const int failed = _cmocka_run_group_tests("skua", tests, chosen, NULL, NULL);
  PetscCall(PetscFinalize());
  return failed != 0;
}
