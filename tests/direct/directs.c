#include "direct/directs.h"

char real_cudss[PETSC_MAX_PATH_LEN];

void NeedCudss(void)
{
  PetscBool found;

  OK(PetscStrncpy(skua_settings.cudss, skua_backend_is_gpu() ? real_cudss : FAKE_CUDSS, sizeof(skua_settings.cudss)));
  fake_cudss = (FakeCudss){.analyses = 0};
  OK(SkuaCudssOpen(&found));
  if (!found && skua_backend_is_gpu()) skip();
  assert_true(found);
  Switch(SKUA);
}

void NeedFakeCudss(void)
{
  if (skua_backend_is_gpu()) skip();
  NeedCudss();
}

const char *OwnLU(void)
{
  return Ranks() > 1 ? "-ksp_type preonly -pc_type redundant" : "-ksp_type preonly -pc_type lu";
}

FakeCudss FakeCounts(void)
{
  FakeCudss counts = fake_cudss;

  OK(MPI_Bcast(&counts, sizeof(counts), MPI_BYTE, 0, PETSC_COMM_WORLD));
  return counts;
}

SkuaObstacleKind WhyOnHost(KSP ksp)
{
  SkuaObstacleKind kind;

  OK(SkuaPCGetDirectObstacle(ksp->pc, &kind));
  return kind;
}

double BackwardError(Mat A, bool transposed, Vec b, Vec x)
{
  PetscReal of_A, of_b, of_x, of_r;
  Mat       aij;
  Vec       r;

  OK(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &aij));
  OK(VecDuplicate(b, &r));
  OK((transposed ? MatMultTranspose : MatMult)(aij, x, r));
  OK(VecAXPY(r, -1, b));
  OK(MatNorm(aij, transposed ? NORM_1 : NORM_INFINITY, &of_A));
  OK(VecNorm(b, NORM_INFINITY, &of_b));
  OK(VecNorm(x, NORM_INFINITY, &of_x));
  OK(VecNorm(r, NORM_INFINITY, &of_r));
  OK(VecDestroy(&r));
  OK(MatDestroy(&aij));
  return isfinite(of_x) ? of_r / (of_A * of_x + of_b) : INFINITY;
}

double ErrorOfASolve(KSP ksp, bool transposed)
{
  const Mat A = ksp->pc->mat;
  Vec       b, x;

  OK(MatCreateVecs(A, &x, &b));
  Randomize(b, 7);
  OK((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
  const double error = ksp->reason > 0 ? BackwardError(A, transposed, b, x) : INFINITY;
  OK(VecDestroy(&b));
  OK(VecDestroy(&x));
  return error;
}

void SetEntries(Mat A, const PetscScalar entries[])
{
  for (PetscInt i = A->rmap->rstart; i < A->rmap->rend; i++)
    for (PetscInt j = 0; j < A->cmap->N; j++) OK(MatSetValue(A, i, j, entries[i * A->cmap->N + j], INSERT_VALUES));
  Assemble(A);
}

Mat MatOf(PetscInt rows, const PetscScalar entries[])
{
  Mat A;

  OK(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, rows, NULL, rows, NULL, &A));
  SetEntries(A, entries);
  return A;
}

bool HasPackage(Mat A, MatSolverType package, MatFactorType type)
{
  PetscBool available;

  OK(MatGetFactorAvailable(A, package, type, &available));
  return available;
}
