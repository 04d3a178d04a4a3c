#include "support/solves.h"

#include <petscdmda.h>

enum { WIDTH = 48 };

static const Shape grid = {STENCIL, (PetscInt)WIDTH *WIDTH, (PetscInt)WIDTH *WIDTH, WIDTH};

static PetscInt CoarsestRows(KSP ksp)
{
  PetscInt rows;
  KSP      coarse;
  Mat      A;
  PC       pc;

  OK(KSPGetPC(ksp, &pc));
  OK(PCMGGetCoarseSolve(pc, &coarse));
  OK(KSPGetOperators(coarse, &A, NULL));
  OK(MatGetSize(A, &rows, NULL));
  return rows;
}

/* The coarsest right-hand side goes to the host and its solution comes back; ranks add halos, which are far less than a vector. */
static void AssertOnlyTheCoarsestLevelMoves(KSP ksp, PetscInt fine_rows)
{
  const SkuaCounters cost   = CostOfAnIteration(ksp);
  const PetscInt64   coarse = (PetscInt64)sizeof(PetscScalar) * CoarsestRows(ksp);

  assert_int_equal(cost.host_multiplies, 0);
  assert_true(cost.device_multiplies > 4);
  if (Ranks() == 1) assert_in_range(cost.to_host.bytes + cost.to_device.bytes, 0, 3 * coarse);
  else assert_in_range(cost.to_host.bytes, 0, sizeof(PetscScalar) * fine_rows);
}

TEST(gamg_takes_aijs_iterations_and_stays_on_the_device)
{
  const char *options = "-ksp_type cg -pc_type gamg -mg_levels_ksp_type chebyshev -mg_levels_pc_type jacobi";
  Mat         A[SIDES];

  MatTwins(grid, 1, A);
  AssertSameSolve(A, options);
  KSP ksp = NewSolver(A[SKUA], options);
  AssertOnlyTheCoarsestLevelMoves(ksp, grid.rows);
  DestroySolver(&ksp);
  DestroyMatTwins(A);
}

TEST(gamg_follows_new_values)
{
  PetscInt iterations[SIDES];
  Mat      A[SIDES];
  Vec      x[SIDES];

  MatTwins(grid, 1, A);
  ON_BOTH (s) {
    KSP ksp = NewSolver(A[s], "-ksp_type cg -pc_type gamg -pc_gamg_reuse_interpolation -mg_levels_pc_type jacobi");

    for (int round = 0; round < 3; round++) {
      if (round) OK(VecDestroy(&x[s]));
      OK(MatShift(A[s], 0.05));
      OK(MatScale(A[s], 3));
      iterations[s] = Solve(ksp, &x[s]);
    }
    DestroySolver(&ksp);
  }
  assert_int_equal(iterations[SKUA], iterations[PLAIN]);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
  DestroyTwins(x);
  DestroyMatTwins(A);
}

/* Diffusion of each field, and a weak, unsymmetric coupling between them. */
static PetscErrorCode FormFields(KSP ksp, PETSC_UNUSED Mat unused, Mat A, PETSC_UNUSED void *context)
{
  DMDALocalInfo g;
  DM            dm;

  PetscFunctionBeginUser;
  PetscCall(KSPGetDM(ksp, &dm));
  PetscCall(DMDAGetLocalInfo(dm, &g));
  for (PetscInt j = g.ys; j < g.ys + g.ym; j++)
    for (PetscInt i = g.xs; i < g.xs + g.xm; i++)
      for (PetscInt c = 0; c < g.dof; c++) {
        const PetscScalar h2 = 1.0 / (g.mx * g.my), value[] = {0, -1, -1, -1, -1, h2};
        MatStencil        at[] = {{0, j, i, c},     {0, j, i - 1, c}, {0, j, i + 1, c},
                                  {0, j - 1, i, c}, {0, j + 1, i, c}, {0, j, i, (c + 1) % g.dof}};

        for (int k = 1; k < 6; k++) {
          if (at[k].i < 0 || at[k].i >= g.mx || at[k].j < 0 || at[k].j >= g.my) continue;
          PetscCall(MatSetValuesStencil(A, 1, at, 1, &at[k], &value[k], ADD_VALUES));
          PetscCall(MatSetValuesStencil(A, 1, at, 1, at, &(PetscScalar){k < 5 ? 1 : 20 * h2}, ADD_VALUES));
        }
      }
  Assemble(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static KSP NewGridSolver(int side, PetscInt fields, const char *options)
{
  KSP ksp;
  DM  dm;

  OK(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 49, 49, PETSC_DECIDE, PETSC_DECIDE, fields, 1,
                  NULL, NULL, &dm));
  OK(DMSetMatType(dm, side == SKUA ? MATAIJSKUA : MATAIJ));
  OK(DMSetVecType(dm, side == SKUA ? VECSKUA : VECSTANDARD));
  OK(DMSetUp(dm));
  ksp = NewSolver(NULL, options);
  OK(KSPSetDM(ksp, dm));
  OK(KSPSetComputeOperators(ksp, FormFields, NULL));
  OK(KSPSetUp(ksp));
  OK(DMDestroy(&dm));
  return ksp;
}

TEST(geometric_multigrid_takes_aijs_iterations_with_any_number_of_fields)
{
  const char *const variants[] = {"-pc_type mg -pc_mg_levels 4 -mg_levels_pc_type jacobi",
                                  "-pc_type mg -pc_mg_levels 4 -mg_levels_pc_type pbjacobi -pc_mg_galerkin both"};

  for (PetscInt fields = 1; fields <= 3; fields += 2) {
    FOR_EACH (options, variants) {
      PetscInt iterations[SIDES];
      Vec      x[SIDES];

      ON_BOTH (s) {
        KSP ksp = NewGridSolver(s, fields, *options);

        iterations[s] = Solve(ksp, &x[s]);
        if (s == SKUA) AssertOnlyTheCoarsestLevelMoves(ksp, fields * 49 * 49);
        DestroySolver(&ksp);
      }
      assert_in_range(iterations[PLAIN], 2, 30);
      assert_int_equal(iterations[SKUA], iterations[PLAIN]);
      ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
      DestroyTwins(x);
    }
  }
}

TEST(point_block_jacobi_applies_petscs_inverses_on_the_device)
{
  for (PetscInt fields = 1; fields <= 9; fields += 4) {
    Vec x[SIDES], y[SIDES];

    ON_BOTH (s) {
      KSP ksp = NewGridSolver(s, fields, "-pc_type pbjacobi");
      Mat A;
      PC  pc;

      OK(KSPGetPC(ksp, &pc));
      OK(KSPGetOperators(ksp, &A, NULL));
      OK(MatCreateVecs(A, &x[s], &y[s]));
      Randomize(x[s], 1);
      MoveToDevice(x[s]);
      const PetscInt64 copies = Copies();
      OK(PCApply(pc, x[s], y[s]));
      OK(PCApplyTranspose(pc, y[s], x[s]));
      assert_int_equal(Copies(), copies);
      DestroySolver(&ksp);
    }
    ASSERT_TWINS(x);
    DestroyTwins(x);
    DestroyTwins(y);
  }
}
