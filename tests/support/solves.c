#include "support/solves.h"

/* Under a prefix would not do: PETSc's inner objects read the global database. */
KSP NewSolver(Mat A, const char *options)
{
  PetscOptions own;
  KSP          ksp;

  OK(PetscOptionsCreate(&own));
  OK(PetscOptionsInsertString(own, "-mat_partitioning_type current")); /* others give each solver different subdomains */
  InsertOptions(own, options);
  OK(PetscOptionsPush(own));
  OK(KSPCreate(PETSC_COMM_WORLD, &ksp));
  if (A) OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetTolerances(ksp, Tolerance(1e-10), PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  OK(KSPSetFromOptions(ksp));
  OK(KSPSetApplicationContext(ksp, own));
  return ksp;
}

void DestroySolver(KSP *ksp)
{
  PetscOptions own;

  OK(KSPGetApplicationContext(*ksp, (void *)&own));
  OK(KSPDestroy(ksp));
  OK(PetscOptionsPop());
  OK(PetscOptionsDestroy(&own));
}

PetscInt Solve(KSP ksp, Vec *x)
{
  PetscInt iterations;
  Mat      A;
  Vec      b;

  OK(KSPGetOperators(ksp, &A, NULL));
  OK(MatCreateVecs(A, x, &b));
  Randomize(b, 5);
  OK(KSPSolve(ksp, b, *x));
  OK(KSPGetIterationNumber(ksp, &iterations));
  OK(VecDestroy(&b));
  return iterations;
}

static SkuaCounters Difference(SkuaCounters a, SkuaCounters b)
{
  return (SkuaCounters){{a.to_device.copies - b.to_device.copies, a.to_device.bytes - b.to_device.bytes},
                        {a.to_host.copies - b.to_host.copies, a.to_host.bytes - b.to_host.bytes},
                        a.device_multiplies - b.device_multiplies,
                        a.host_multiplies - b.host_multiplies,
                        a.vector_entries - b.vector_entries,
                        a.evaluations - b.evaluations};
}

static SkuaCounters CostOfASolve(KSP ksp, PetscInt iterations)
{
  const SkuaCounters before = skua_counters;
  Vec                x;

  skua_settings.verify = PETSC_FALSE;
  OK(KSPSetTolerances(ksp, 1e-30, 0, PETSC_DEFAULT, iterations));
  assert_int_equal(Solve(ksp, &x), iterations);
  OK(VecDestroy(&x));
  return Difference(skua_counters, before);
}

SkuaCounters CostOfAnIteration(KSP ksp)
{
  CostOfASolve(ksp, 4);
  const SkuaCounters shorter = CostOfASolve(ksp, 3);
  return Difference(CostOfASolve(ksp, 4), shorter);
}

void Switch(int side)
{
  skua_settings.switched_on = (PetscBool)(side == SKUA);
  skua_settings.verify      = skua_settings.switched_on;
  skua_settings.min_rows    = 0;
}

static SkuaCounters CompareSolves(Mat A[SIDES], const char *options)
{
  KSPConvergedReason reason;
  SkuaCounters       cost;
  PetscInt           iterations[SIDES];
  Vec                x[SIDES];

  ON_BOTH (s) {
    if (A[PLAIN] == A[SKUA]) Switch(s);
    const SkuaCounters before = skua_counters;
    KSP                ksp    = NewSolver(A[s], options);

    iterations[s] = Solve(ksp, &x[s]);
    cost          = Difference(skua_counters, before);
    OK(KSPGetConvergedReason(ksp, &reason));
    if (reason <= 0) fail_msg("no convergence with %s", options);
    DestroySolver(&ksp);
  }
  if (!cost.device_multiplies) fail_msg("no multiply on the device with %s", options);
  if (PetscAbsInt(iterations[SKUA] - iterations[PLAIN]) > BY_PRECISION(1, 2))
    fail_msg("%d iterations, not %d, with %s", (int)iterations[SKUA], (int)iterations[PLAIN], options);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-7);
  DestroyTwins(x);
  return cost;
}

void AssertSameSolve(Mat A[SIDES], const char *options)
{
  CompareSolves(A, options);
}

SkuaCounters AssertSameSwitchedSolve(Mat A, const char *options)
{
  return CompareSolves((Mat[]){A, A}, options);
}
