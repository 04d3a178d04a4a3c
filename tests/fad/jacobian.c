#include "fad/problems.h"
#include "fad/residuals.h"

#include <petsc/private/matimpl.h>
#include <petscdmda.h>

extern const SkuaKernel test_line, test_lookup, test_spring;

static const double step = BY_PRECISION(1e-5, 1e-2), shift = 2.5;

#define FOR_EACH_PROBLEM(problem, s) \
  for (int number_ = 0, s = PLAIN; number_ < SIDES * PROBLEMS && (problem = NewProblem(number_ / SIDES, s = number_ % SIDES), true); \
       number_++, DestroyProblem(&problem))

static Vec Like(Vec v)
{
  Vec w;

  OK(VecDuplicate(v, &w));
  return w;
}

/* (F(u + h v) - F(u - h v)) / 2h, where u_dot moves by `shift` times as much. */
static void Difference(const Problem *problem, Vec u_dot, Vec v, Vec result)
{
  Vec u = Like(problem->u), rate = Like(u), f = Like(u);

  OK(VecSet(result, 0));
  for (int sign = -1; sign <= 1; sign += 2) {
    OK(VecWAXPY(u, sign * step, v, problem->u));
    OK(VecWAXPY(rate, sign * step * shift, v, u_dot));
    OK(SkuaResidualSetTime(problem->residual, 0.3, rate, 0));
    OK(SkuaResidualComputeFunction(problem->residual, u, f));
    OK(VecAXPY(result, sign / (2 * step), f));
  }
  OK(VecDestroy(&u));
  OK(VecDestroy(&rate));
  OK(VecDestroy(&f));
}

TEST(the_jacobian_equals_finite_differences_in_the_frobenius_norm)
{
  Problem problem;

  FOR_EACH_PROBLEM (problem, s) {
    Vec       u_dot = Like(problem.u), unit = Like(u_dot), exact = Like(u_dot), differenced = Like(u_dot);
    PetscReal error = 0, norm;
    Mat       J;

    SetSmooth(u_dot, 0, 1, 4);
    OK(SkuaResidualCreateJacobian(problem.residual, &J));
    AssertType(J, s == SKUA ? MATSEQAIJSKUA : MATSEQAIJ, s == SKUA ? MATMPIAIJSKUA : MATMPIAIJ);
    OK(SkuaResidualSetTime(problem.residual, 0.3, u_dot, shift));
    OK(SkuaResidualComputeJacobian(problem.residual, problem.u, J));
    const PetscInt64 multiplies = skua_counters.device_multiplies;
    for (PetscInt column = 0; column < J->cmap->N; column++) {
      OK(VecSet(unit, 0));
      if (Rank() == 0) OK(VecSetValue(unit, column, 1, INSERT_VALUES));
      OK(VecAssemblyBegin(unit));
      OK(VecAssemblyEnd(unit));
      OK(MatMult(J, unit, exact));
      Difference(&problem, u_dot, unit, differenced);
      OK(VecAXPY(differenced, -1, exact));
      OK(VecNorm(differenced, NORM_2, &norm));
      error = hypot(error, norm);
    }
    assert_int_equal(skua_counters.device_multiplies - multiplies, s == SKUA ? J->cmap->N : 0);
    OK(MatNorm(J, NORM_FROBENIUS, &norm));
    if (!(error <= Tolerance(1e-6) * norm && norm > 1))
      fail_msg("problem %d: an error of %g in a norm of %g", number_ / SIDES, error, norm);
    OK(MatDestroy(&J));
    Vec *const all[] = {&u_dot, &unit, &exact, &differenced};
    FOR_EACH (v, all) OK(VecDestroy(*v));
  }
}

TEST(the_matrix_free_jacobian_equals_the_assembled_one)
{
  Problem problem;

  FOR_EACH_PROBLEM (problem, s) {
    Vec v = Like(problem.u), y[2] = {Like(v), Like(v)};
    Mat J[2];

    SetSmooth(v, 0, 1, 4 + s);
    OK(SkuaResidualSetTime(problem.residual, 0.3, v, shift));
    OK(SkuaResidualCreateJacobian(problem.residual, &J[0]));
    OK(SkuaResidualCreateMatrixFree(problem.residual, &J[1]));
    for (int k = 0; k < 2; k++) OK(SkuaResidualComputeJacobian(problem.residual, problem.u, J[k]));
    OK(SkuaResidualSetTime(problem.residual, 0, NULL, 0)); /* both stay where they were taken */
    OK(VecScale(problem.u, 0.5));
    Randomize(v, 3);
    for (int k = 0; k < 2; k++) OK(MatMult(J[k], v, y[k]));
    ASSERT_TWINS(y);
    DestroyMatTwins(J);
    DestroyTwins(y);
    OK(VecDestroy(&v));
  }
}

TEST(parameter_derivatives_equal_finite_differences)
{
  Problem problem;

  FOR_EACH_PROBLEM (problem, s) {
    Vec f[2] = {Like(problem.u), Like(problem.u)}, u_dot = Like(problem.u);

    SetSmooth(u_dot, 0, 1, s);
    OK(SkuaResidualSetTime(problem.residual, 0.3, u_dot, shift));
    for (PetscInt k = 0; k < problem.parameters; k++) {
      const double moves[] = {-step, 2 * step, -step};

      for (int m = 0; m < 3; m++) {
        problem.p[k] += moves[m];
        OK(SkuaResidualSetParameters(problem.residual, problem.parameters, problem.p));
        if (m < 2) OK(SkuaResidualComputeFunction(problem.residual, problem.u, f[m]));
      }
      OK(VecAXPBY(f[0], 1 / (2 * step), -1 / (2 * step), f[1]));
      OK(SkuaResidualComputeParameterDerivative(problem.residual, problem.u, k, f[1]));
      ASSERT_SAME_VEC(f[1], f[0], BY_PRECISION(1e-6, 1e-3));
    }
    FAILS_WITH("parameters, so no number 7", SkuaResidualComputeParameterDerivative(problem.residual, problem.u, 7, f[1]));
    OK(VecDestroy(&u_dot));
    DestroyTwins(f);
  }
}

TEST(evaluations_copy_only_ghosts_and_the_write_back)
{
  for (ProblemName name = 0; name < PROBLEMS; name++) {
    Problem problem = NewProblem(name, SKUA);
    Vec     f = Like(problem.u), y = Like(f);
    MatInfo info;
    Mat     J;

    OK(SkuaResidualCreateJacobian(problem.residual, &J));
    OK(MatGetInfo(J, MAT_LOCAL, &info));
    for (int round = 0; round < 2; round++) {
      const PetscInt64 before = CopiedBytes(), write_back = (PetscInt64)(skua_settings.separate * info.nz_used * sizeof(PetscScalar));

      OK(SkuaResidualComputeFunction(problem.residual, problem.u, f));
      OK(SkuaResidualApplyJacobian(problem.residual, problem.u, f, y));
      OK(SkuaResidualComputeJacobian(problem.residual, problem.u, J));
      if (round && Ranks() == 1) assert_int_equal(CopiedBytes() - before, write_back);
      if (round && name == BRATU)
        assert_in_range(CopiedBytes() - before - write_back, 0, sizeof(PetscScalar) * 7 * 2 * 2 * 17); /* 7 exchanges of two edges */
      assert_int_equal(UploadForMultiply(J) * round, 0);
    }
    OK(MatDestroy(&J));
    OK(VecDestroy(&f));
    OK(VecDestroy(&y));
    DestroyProblem(&problem);
  }
}

/* With u_i = i + 1 and an auxiliary field of 1. */
TEST(a_point_reads_the_neighbours_that_it_names)
{
  for (int periodic = 0; periodic < 2; periodic++) {
    Problem     problem = NewProblem(periodic ? PERIODIC_LINE : BOUNDED_LINE, SKUA);
    PetscScalar u[17], expected[17];
    PetscInt    own;
    Vec         ones;

    for (int i = 0; i < 17; i++) {
      u[i]        = i + 1;
      expected[i] = 2.0 * i;
      for (int j = i - 2; j <= i + 2; j++) expected[i] += periodic || (j >= 0 && j < 17) ? 0.7 * (10 + j - i) * ((j + 17) % 17 + 1) : 0;
    }
    Vec given = VecOf(VECSKUA, 17, u), wanted = VecOf(VECSTANDARD, 17, expected);
    OK(VecGetLocalSize(given, &own));
    OK(VecCreateMPI(PETSC_COMM_WORLD, 2 * own, PETSC_DETERMINE, &ones));
    OK(VecSet(ones, 1));
    OK(SkuaResidualSetAuxiliary(problem.residual, ones));
    OK(SkuaResidualSetTime(problem.residual, 2, NULL, 0));
    OK(SkuaResidualComputeFunction(problem.residual, given, problem.u));
    ASSERT_SAME_VEC(problem.u, wanted, 1e-14);
    Vec *const all[] = {&given, &wanted, &ones};
    FOR_EACH (v, all) OK(VecDestroy(*v));
    DestroyProblem(&problem);
  }
}

TEST(beyond_a_mirror_a_point_reads_what_the_dmda_puts_in_its_ghosts)
{
  Problem            problem = NewProblem(MIRRORED_LINE, SKUA);
  Vec                local, ones, f = Like(problem.u), expected = Like(f);
  PetscInt           first, own;
  const PetscScalar *u;
  PetscScalar       *e;

  OK(DMDAGetCorners(problem.dm, &first, NULL, NULL, &own, NULL, NULL));
  OK(VecCreateMPI(PETSC_COMM_WORLD, 2 * own, PETSC_DETERMINE, &ones));
  OK(VecSet(ones, 1));
  OK(SkuaResidualSetAuxiliary(problem.residual, ones));
  OK(SkuaResidualComputeFunction(problem.residual, problem.u, f));
  OK(DMCreateLocalVector(problem.dm, &local));
  OK(DMGlobalToLocal(problem.dm, problem.u, INSERT_VALUES, local));
  OK(DMDAVecGetArrayRead(problem.dm, local, (void *)&u));
  OK(DMDAVecGetArray(problem.dm, expected, (void *)&e));
  if (first == 0) assert_true(u[-1] == u[1] && u[-2] == u[2] && u[1] != 0);
  for (PetscInt i = first; i < first + own; i++) e[i] = 0.7 * (8 * u[i - 2] + 9 * u[i - 1] + 10 * u[i] + 11 * u[i + 1] + 12 * u[i + 2]);
  OK(DMDAVecRestoreArray(problem.dm, expected, (void *)&e));
  OK(DMDAVecRestoreArrayRead(problem.dm, local, (void *)&u));
  ASSERT_SAME_VEC(f, expected, 1e-14);
  Vec *const all[] = {&local, &ones, &f, &expected};
  FOR_EACH (v, all) OK(VecDestroy(*v));
  DestroyProblem(&problem);
}

TEST(a_residual_may_count_by_the_value_of_an_unknown)
{
  Vec u = VecOf(VECSKUA, 3, (PetscScalar[]){0.5, 1.25, 2.5}), y = Like(u),
      slopes_times_u = VecOf(VECSTANDARD, 3, (PetscScalar[]){0.5, 3.75, 12.5});
  SkuaResidual r;

  OK(SkuaResidualCreateElements(u, &test_lookup, Rank() ? 0 : 3, (PetscInt[]){0, 1, 2}, 0, NULL, &r));
  OK(SkuaResidualApplyJacobian(r, u, u, y));
  ASSERT_SAME_VEC(y, slopes_times_u, 0);
  OK(SkuaResidualDestroy(&r));
  Vec *const all[] = {&u, &y, &slopes_times_u};
  FOR_EACH (v, all) OK(VecDestroy(*v));
}

/* Springs of stiffness 2, 3 and 6 in a row, all on the last rank, share a stretch of 1 as 1/2, 1/3 and 1/6. */
TEST(elements_add_up_and_follow_new_dirichlet_values)
{
  const PetscInt    ends[] = {0, 1, 1, 2, 2, 3}, fixed[] = {0, 3, 1};
  const PetscScalar stiffness[] = {1, 2, 5}, values[] = {0, 1, 0}, solutions[][4] = {{0, 0.5, 5.0 / 6, 1}, {0, 0, 2.0 / 3, 1}};
  Vec               u = RandomVec(VECSKUA, 4, 1), ones = VecOf(VECSKUA, 4, (PetscScalar[]){1, 1, 1, 1});
  SkuaResidual      r;
  SNES              snes;

  OK(SkuaResidualCreateElements(u, &test_spring, Rank() == Ranks() - 1 ? 3 : 0, ends, 1, stiffness, &r));
  OK(SkuaResidualSetConstants(r, &(Weights){1}, sizeof(Weights)));
  OK(SkuaResidualSetAuxiliary(r, ones));
  OK(SNESCreate(PETSC_COMM_WORLD, &snes));
  OK(SkuaSNESSetResidual(snes, r));
  OK(SNESSetTolerances(snes, Tolerance(1e-13), Tolerance(1e-13), 0, PETSC_DEFAULT, PETSC_DEFAULT));
  for (int round = 0; round < 2; round++) {
    Vec expected = VecOf(VECSTANDARD, 4, solutions[round]);

    OK(SkuaResidualSetDirichlet(r, 2 + round, fixed, values));
    OK(SNESSolve(snes, NULL, u));
    ASSERT_SAME_VEC(u, expected, 1e-11);
    OK(VecDestroy(&expected));
  }
  OK(SNESDestroy(&snes));
  OK(SkuaResidualDestroy(&r));
  OK(VecDestroy(&u));
  OK(VecDestroy(&ones));
}

TEST(a_residual_from_the_first_release_runs_without_a_repair_kernel)
{
  SkuaKernel   kernels[2] = {test_spring, test_spring};
  Vec          diagonal[2];
  SkuaResidual r;
  Mat          J;

  NEED_DOUBLES(); /* which is all that release had */
  Vec u             = RandomVec(VECSKUA, 5, 1);
  kernels[1].abi    = 1;
  kernels[1].repair = NULL;
  for (int k = 0; k < 2; k++) {
    OK(SkuaResidualCreateElements(u, &kernels[k], Rank() == 0, (PetscInt[]){1, 3}, 1, (PetscScalar[]){3}, &r));
    OK(SkuaResidualSetAuxiliary(r, u));
    OK(SkuaResidualSetConstants(r, &(Weights){2}, sizeof(Weights)));
    OK(SkuaResidualCreateJacobian(r, &J));
    OK(SkuaResidualComputeJacobian(r, u, J));
    OK(VecDuplicate(u, &diagonal[k]));
    OK(MatGetDiagonal(J, diagonal[k]));
    OK(MatDestroy(&J));
    OK(SkuaResidualDestroy(&r));
  }
  PetscReal size;
  OK(VecNorm(diagonal[0], NORM_1, &size));
  assert_true(size > 0);
  ASSERT_SAME_VEC(diagonal[1], diagonal[0], 0);
  DestroyTwins(diagonal);
  OK(VecDestroy(&u));
}

TEST(a_residual_names_what_does_not_fit)
{
  Problem      grid  = NewProblem(CAVITY, SKUA);
  Vec          wrong = RandomVec(VECSKUA, 5, 1);
  SkuaResidual r;
  SNES         snes;

  FAILS_WITH("test_line is for 1 dimensions, 1 fields and a star stencil of width 2", SkuaResidualCreateDMDA(grid.dm, &test_line, &r));
  SkuaKernel later = test_spring;
  later.abi++;
  FAILS_WITH("Compile it again", SkuaResidualCreateElements(wrong, &later, 0, NULL, 0, NULL, &r));
  SkuaKernel wider   = test_spring;
  wider.scalar_bytes = 16;
  FAILS_WITH("compiled for 128-bit scalars", SkuaResidualCreateElements(wrong, &wider, 0, NULL, 0, NULL, &r));
  FAILS_WITH("is for elements", SkuaResidualCreateDMDA(grid.dm, &test_spring, &r));
  FAILS_WITH("Element 0 has unknown 9", SkuaResidualCreateElements(wrong, &test_spring, 1, (PetscInt[]){1, 9}, 0, NULL, &r));
  FAILS_WITH(BY_PRECISION("takes a struct of 8 bytes", "takes a struct of 4 bytes"),
             SkuaResidualSetConstants(grid.residual, grid.p, sizeof(grid.p)));
  FAILS_WITH("takes 3 parameters", SkuaResidualSetParameters(grid.residual, 1, grid.p));
  FAILS_WITH("The vector u has 5 entries", SkuaResidualComputeFunction(grid.residual, wrong, grid.u));
  FAILS_WITH("no whole number", SkuaResidualSetAuxiliary(grid.residual, wrong));
  OK(SNESCreate(PETSC_COMM_WORLD, &snes));
  FAILS_WITH("SNESSetDM", SkuaSNESSetResidual(snes, grid.residual));
  OK(SNESDestroy(&snes));
  OK(VecDestroy(&wrong));
  DestroyProblem(&grid);
}
