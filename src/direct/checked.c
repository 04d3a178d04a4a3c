/* cuDSS chooses its pivots before it sees the elimination, replaces those that turn out too small, and reports success. So a solution
   counts only once its residual has been seen. The error is the largest of the rows' shares, as residual.h defines them. */
#include "direct/checked.h"
#include "interop/csr/residual.h"
#include "interop/vector/norms.h"

/* Refinement ends sooner if a step does not halve the error. */
static const int most_refinements = 10;

/* An error within this factor of the goal passes, if refinement cannot lower it. */
static const PetscReal slack = 10;

/* The probe's solution is about as large as the matrix's condition number. Above the first number, it is corrected at least once. If that
   changes it by more than the second share, then rounding or a replaced pivot has decided it, and the matrix counts as singular. */
static const PetscReal suspect_size = 1 / PETSC_SQRT_MACHINE_EPSILON, most_correction = PetscDefined(USE_REAL_SINGLE) ? 1e-2 : 1e-3;

/* The errors that a stable factorisation leaves grow slowly with its fronts, and so with the rows. */
static PetscReal Goal(const SkuaCheckedLU *lu)
{
  return PETSC_MACHINE_EPSILON * PetscMax(2, sqrt(sqrt((double)lu->matrix.rows)));
}

void SkuaCheckedLUClear(SkuaCheckedLU *lu)
{
  SkuaCudssDestroy(&lu->factors);
  skua_csr_destroy(&lu->matrix);
  skua_csr_destroy(&lu->transpose);
  (void)SkuaFree(lu->residual);
  (void)SkuaFree(lu->correction);
}

#define ALLOCATE(n, pointer) SkuaDirectTryDevice(skua_malloc((size_t)(n) * sizeof(**(pointer)), (void **)(pointer)))

SkuaDirectOutcome SkuaCheckedLUAllocate(PetscInt rows, PetscInt64 entries, SkuaCheckedLU *lu)
{
  SkuaCheckedLUClear(lu);
  if (entries >= PETSC_MAX_INT) return SKUA_DIRECT_NO_ROOM;
  lu->matrix = (skua_csr){.rows = rows, .columns = rows, .entries = (PetscInt)entries};
  ALLOCATE(rows + 1, &lu->matrix.start);
  ALLOCATE(entries, &lu->matrix.column);
  ALLOCATE(entries, &lu->matrix.value);
  ALLOCATE(rows, &lu->residual);
  ALLOCATE(rows, &lu->correction);
  return SKUA_DIRECT_SOLVES;
}

static SkuaDirectOutcome CheckValues(const skua_csr *A)
{
  PetscReal largest;

  SkuaDirectTryDevice(skua_norm_max(A->entries, A->value, &largest));
  return !isfinite(largest) ? SKUA_DIRECT_NOT_FINITE : largest == 0 ? SKUA_DIRECT_SINGULAR : SKUA_DIRECT_SOLVES;
}

SkuaDirectOutcome SkuaCheckedLUAnalyze(int threads, SkuaCheckedLU *lu)
{
  SkuaCudssDestroy(&lu->factors);
  if (!lu->matrix.rows) return SKUA_DIRECT_SOLVES;
  SkuaDirectTry(CheckValues(&lu->matrix));
  return SkuaCudssAnalyze(&lu->matrix, threads, lu->residual, lu->correction, &lu->factors);
}

/* Leaves the residual in its array. */
static SkuaDirectOutcome Measure(SkuaCheckedLU *lu, PetscBool transposed, const PetscScalar *b, const PetscScalar *x, PetscReal *error)
{
  const PetscInt n = lu->matrix.rows;
  PetscReal      x_max, b_max;

  if (transposed && !lu->transpose.start) SkuaDirectTryDevice(skua_csr_transpose(&lu->matrix, &lu->transpose));
  SkuaDirectTryDevice(skua_norm_max(n, x, &x_max));
  SkuaDirectTryDevice(skua_norm_max(n, b, &b_max));
  SkuaDirectTryDevice(skua_csr_residual(transposed ? &lu->transpose : &lu->matrix, x, x_max, b, b_max, lu->residual, lu->correction));
  SkuaDirectTryDevice(skua_norm_max(n, lu->correction, error));
  skua_counters.device_multiplies++;
  return SKUA_DIRECT_SOLVES;
}

static SkuaDirectOutcome SolveAndRefine(SkuaCheckedLU *lu, PetscBool transposed, const PetscScalar *b, PetscScalar *x)
{
  const skua_operation correct = {SKUA_COMBINE_2, x, {x, lu->correction}, {1, 1}};
  PetscReal            error, before = INFINITY;

  SkuaDirectTry(SkuaCudssSolve(lu->factors, transposed, b, x));
  SkuaDirectTry(Measure(lu, transposed, b, x, &error));
  for (int step = 0; step < most_refinements && error > Goal(lu) && error < before / 2; step++) {
    before = error;
    SkuaDirectTry(SkuaCudssSolve(lu->factors, transposed, lu->residual, lu->correction));
    SkuaDirectTryDevice(skua_elementwise(lu->matrix.rows, &correct));
    SkuaDirectTry(Measure(lu, transposed, b, x, &error));
  }
  return error <= slack * Goal(lu) ? SKUA_DIRECT_SOLVES : SKUA_DIRECT_INACCURATE;
}

/* An infinity or a NaN in b is no fault of the factors, and shows in x as it would on the host. */
SkuaDirectOutcome SkuaCheckedLUSolve(SkuaCheckedLU *lu, PetscBool transposed, const PetscScalar *b, PetscScalar *x)
{
  PetscReal b_max;

  if (!lu->matrix.rows) return SKUA_DIRECT_SOLVES;
  const SkuaDirectOutcome outcome = SolveAndRefine(lu, transposed, b, x);
  if (outcome != SKUA_DIRECT_INACCURATE) return outcome;
  SkuaDirectTryDevice(skua_norm_max(lu->matrix.rows, b, &b_max));
  return isfinite(b_max) ? outcome : SKUA_DIRECT_SOLVES;
}

/* For a solution of the probe, whose residual is in its array. */
static SkuaDirectOutcome CheckRegularity(SkuaCheckedLU *lu, const PetscScalar *x)
{
  PetscReal size, change;

  SkuaDirectTryDevice(skua_norm_max(lu->matrix.rows, x, &size));
  if (size <= suspect_size) return SKUA_DIRECT_SOLVES;
  SkuaDirectTry(SkuaCudssSolve(lu->factors, PETSC_FALSE, lu->residual, lu->correction));
  SkuaDirectTryDevice(skua_norm_max(lu->matrix.rows, lu->correction, &change));
  return change <= most_correction * size ? SKUA_DIRECT_SOLVES : SKUA_DIRECT_SINGULAR;
}

/* Cholesky reads one triangle, so on any other matrix it would solve another system. */
static SkuaDirectOutcome CheckSymmetry(SkuaCheckedLU *lu, const PetscScalar *b, const PetscScalar *x)
{
  PetscReal error;

  SkuaDirectTry(Measure(lu, PETSC_TRUE, b, x, &error));
  skua_csr_destroy(&lu->transpose);
  return error <= 2 * slack * Goal(lu) ? SKUA_DIRECT_SOLVES : SKUA_DIRECT_UNSYMMETRIC;
}

/* The probe's arrays are taken before the factors', which leaves room for the b and x of later solves. */
SkuaDirectOutcome SkuaCheckedLUFactor(PetscBool symmetric, SkuaCheckedLU *lu)
{
  SKUA_SCOPED PetscScalar *b = NULL, *x = NULL;

  if (!lu->matrix.rows) return SKUA_DIRECT_SOLVES;
  skua_csr_destroy(&lu->transpose);
  ALLOCATE(lu->matrix.rows, &b);
  ALLOCATE(lu->matrix.rows, &x);
  SkuaDirectTry(CheckValues(&lu->matrix));
  SkuaDirectTry(SkuaCudssFactor(lu->factors));
  SkuaDirectTryDevice(skua_csr_probe(&lu->matrix, b));
  const SkuaDirectOutcome outcome = SolveAndRefine(lu, PETSC_FALSE, b, x);
  if (outcome <= SKUA_DIRECT_INACCURATE) SkuaDirectTry(CheckRegularity(lu, x));
  SkuaDirectTry(outcome);
  return symmetric ? CheckSymmetry(lu, b, x) : SKUA_DIRECT_SOLVES;
}
