/* Where complex scalars differ: conjugates in dots and transposes, and symmetric against Hermitian. */
#include "direct/directs.h"
#include "support/solves.h"

typedef enum { HERMITIAN, SYMMETRIC, GENERAL } Symmetry;

static const Shape grid = {STENCIL, 841, 841, 29};

/* Each turns the couplings of a symmetric, diagonally dominant matrix, which stays so. */
static bool MakeHermitian(PetscInt row, PetscInt column, PetscScalar *value)
{
  if (row != column) *value *= SCALAR(0.8, row < column ? 0.6 : -0.6);
  return true;
}

static bool MakeSymmetric(PetscInt row, PetscInt column, PetscScalar *value)
{
  *value *= row == column ? SCALAR(1, 0.3) : SCALAR(0.96, -0.28);
  return true;
}

static bool MakeGeneral(PetscInt row, PetscInt column, PetscScalar *value)
{
  *value *= row == column ? SCALAR(1, 0.3) : row < column ? SCALAR(0.8, 0.6) : SCALAR(0.96, 0.28);
  return true;
}

static Mat NewComplexMat(Symmetry symmetry, MatType type)
{
  const EntryMap maps[] = {MakeHermitian, MakeSymmetric, MakeGeneral};

  if (!SKUA_COMPLEX) skip();
  Mat real = NewMat(MATAIJ, grid, 1), A = MapEntries(real, maps[symmetry]);
  if (symmetry != GENERAL) OK(MatSetOption(A, symmetry == HERMITIAN ? MAT_HERMITIAN : MAT_SYMMETRIC, PETSC_TRUE));
  if (strcmp(type, MATAIJ) != 0) OK(MatConvert(A, type, MAT_INPLACE_MATRIX, &A));
  if (symmetry == HERMITIAN) OK(MatSetOption(A, MAT_HERMITIAN, PETSC_TRUE)); /* which mpisbaij needs to hear again */
  OK(MatDestroy(&real));
  return A;
}

static const struct {
  Symmetry    symmetry;
  MatType     format;
  const char *options;
} cases[] = {
    {HERMITIAN, MATAIJ, "-ksp_type cg -pc_type jacobi"},
    {HERMITIAN, MATAIJ, "-ksp_type cg -ksp_cg_single_reduction -pc_type sor"},
    {HERMITIAN, MATAIJ, "-ksp_type groppcg -pc_type jacobi"},
    {HERMITIAN, MATAIJ, "-ksp_type minres -pc_type jacobi"},
    {HERMITIAN, MATAIJ, "-ksp_type chebyshev -pc_type jacobi -ksp_chebyshev_eigenvalues 0.05,2"},
    {HERMITIAN, MATSBAIJ, "-ksp_type cg -pc_type jacobi"},
    {SYMMETRIC, MATAIJ, "-ksp_type gmres -pc_type bjacobi -sub_pc_type icc -sub_pc_factor_levels 1"},
    {SYMMETRIC, MATSBAIJ, "-ksp_type gmres -pc_type bjacobi -sub_pc_type icc"},
    {SYMMETRIC, MATSBAIJ, "-ksp_type bicg -pc_type jacobi"},
    {GENERAL, MATAIJ, "-ksp_type gmres -pc_type bjacobi"},
    {GENERAL, MATAIJ, "-ksp_type gmres -ksp_gmres_restart 50 -pc_type none"},
    {GENERAL, MATAIJ, "-ksp_type bcgs -pc_type sor -pc_sor_omega 1.1"},
    {GENERAL, MATAIJ, "-ksp_type gcr -pc_type pbjacobi"},
    {GENERAL, MATAIJ, "-ksp_type bicg -pc_type asm"},
    {GENERAL, MATAIJ, "-ksp_type lsqr -pc_type none"},
    {GENERAL, MATBAIJ, "-ksp_type bicg -pc_type bjacobi"},
};

TEST(complex_solves_under_the_switch_take_petscs_iterations_and_copy_nothing)
{
  FOR_EACH (c, cases) {
    Mat A = NewComplexMat(c->symmetry, c->format);

    AssertSameSwitchedSolve(A, c->options);
    KSP                ksp  = NewSolver(A, c->options);
    const SkuaCounters cost = CostOfAnIteration(ksp);
    if (cost.to_device.copies || cost.to_host.copies || cost.host_multiplies) fail_msg("the host has work with %s", c->options);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(complex_solves_with_skuas_types_take_petscs_iterations)
{
  if (HasDrivers()) skip();
  FOR_EACH (c, cases) {
    if (strcmp(c->format, MATAIJ) != 0) continue;
    Mat A[SIDES] = {NewComplexMat(c->symmetry, MATAIJ), NewComplexMat(c->symmetry, MATAIJSKUA)};

    AssertSameSolve(A, c->options);
    DestroyMatTwins(A);
  }
}

TEST(complex_direct_solves_are_exact_both_ways)
{
  NeedCudss();
  for (Symmetry symmetry = HERMITIAN; symmetry <= GENERAL; symmetry++) {
    Mat A   = NewComplexMat(symmetry, MATAIJ);
    KSP ksp = NewSolver(A, symmetry == SYMMETRIC ? "-ksp_type preonly -pc_type cholesky -pc_factor_mat_solver_type skua"
                                                 : "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type skua");

    for (int transposed = 0; transposed < 2; transposed++) assert_true(ErrorOfASolve(ksp, transposed) < 1e-14);
    assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(complex_matrices_have_petscs_conjugates_and_parts)
{
  PetscErrorCode (*const edits[])(Mat) = {MatConjugate, MatRealPart, MatImaginaryPart};

  if (HasDrivers()) skip();
  FOR_EACH (edit, edits) {
    Mat A[SIDES] = {NewComplexMat(GENERAL, MATAIJ), NewComplexMat(GENERAL, MATAIJSKUA)}, H[SIDES];
    Vec x[SIDES], y[SIDES], z[SIDES];

    RandomTwins(grid.rows, 1, x);
    RandomTwins(grid.rows, 2, y);
    RandomTwins(grid.rows, 3, z);
    ON_BOTH (s) OK(MatMultHermitianTranspose(A[s], x[s], y[s]));
    ON_BOTH (s) OK(MatMultHermitianTransposeAdd(A[s], y[s], z[s], z[s]));
    ASSERT_TWINS(z);
    ON_BOTH (s) OK(MatHermitianTranspose(A[s], MAT_INITIAL_MATRIX, &H[s]));
    ASSERT_SAME_ACTION(H);
    ASSERT_SAME_ACTION(A);
    ON_BOTH (s) OK((*edit)(A[s]));
    ASSERT_SAME_ACTION(A);
    DestroyTwins(x);
    DestroyTwins(y);
    DestroyTwins(z);
    DestroyMatTwins(H);
    DestroyMatTwins(A);
  }
}

TEST(complex_gamg_is_not_substituted_and_skuamg_is_refused)
{
  Mat A = NewComplexMat(GENERAL, MATAIJ);
  PC  pc;

  skua_settings.substitute = PETSC_TRUE;
  AssertSameSwitchedSolve(A, "-ksp_type gmres -pc_type gamg");
  OK(PCCreate(PETSC_COMM_WORLD, &pc));
  FAILS_WITH("skuamg needs real scalars", PCSetType(pc, PCSKUAMG));
  OK(PCDestroy(&pc));
  OK(MatDestroy(&A));
}
