#include "fad/meshes.h"
#include "fad/meshes/boundary_calls.h"
#include "fad/problems.h"
#include "fad/residuals.h"

extern const SkuaKernel test_diffusion, test_flux_1, test_flux_2, test_flux_3, test_rod, test_rod_load, test_spring, tutorial_17;

/* u_t - u_xx - u_yy = weight in quadratic elements, with Paraboloid() on all walls. */
static Problem NewHeat(Box box, double weight)
{
  Problem problem = {.dm = NewBox(box, SKUA)};

  SetFields(problem.dm, box, (Field[]){{1, 2}, {0, 0}}, 2);
  Hold(problem.dm, 0, -1, Paraboloid, One, NULL);
  OK(DMCreateGlobalVector(problem.dm, &problem.u));
  problem.fields = NewAuxiliary(problem.dm, box, (Field[]){{1, 1}, {1, 0}, {0, 0}}, 2, (Profile *[]){One, One});
  OK(SkuaResidualCreatePlex(problem.dm, &test_diffusion, NULL, 0, &problem.residual));
  OK(SkuaResidualSetAuxiliary(problem.residual, problem.fields));
  OK(SkuaResidualSetConstants(problem.residual, &(Weights){weight}, sizeof(Weights)));
  return problem;
}

static void AssertParaboloid(Vec u, double time)
{
  Vec exact;
  DM  dm;

  OK(VecGetDM(u, &dm));
  OK(VecDuplicate(u, &exact));
  OK(DMProjectFunction(dm, time, (Profile *[]){Paraboloid}, NULL, INSERT_VALUES, exact));
  ASSERT_SAME_VEC(u, exact, 1e-8);
  OK(VecDestroy(&exact));
}

TEST(plex_faces_obey_the_divergence_theorem)
{
  const SkuaKernel *const kernels[] = {&test_flux_1, &test_flux_2, &test_flux_3};

  for (int k = 0; k < 6; k++) {
    const Box box     = {k / 2 + 1, 3, k % 2, k % 2};
    Problem   problem = {.dm = NewBox(box, SKUA)};
    PetscReal integral;
    Vec       x;

    OK(DMGetCoordinates(problem.dm, &x));
    OK(VecShift(x, 1)); /* so that every wall counts */
    OK(VecScale(x, 2));
    OK(DMSetCoordinates(problem.dm, x));
    SetFields(problem.dm, box, (Field[]){{1, 1}, {0, 0}}, 1);
    OK(DMCreateGlobalVector(problem.dm, &problem.u));
    OK(SkuaResidualCreatePlex(problem.dm, kernels[k / 2], NULL, 0, &problem.residual));
    OK(SkuaResidualComputeObjective(problem.residual, problem.u, &integral));
    ASSERT_CLOSE(integral, box.dimension << box.dimension, 1e-13);
    DestroyProblem(&problem);
  }
}

TEST(plex_residuals_and_their_auxiliary_fields_follow_refinement_and_multigrid)
{
  for (int is_simplex = 0; is_simplex < BY_PRECISION(2, 1); is_simplex++) { /* in singles, PETSc finds no injection for triangles */
    Problem  problem = NewHeat((Box){2, 2, is_simplex, 0}, -4);
    PetscInt size, linear;
    SNES     snes;
    Vec      solution;
    DM       dm;

    PushOptions("-snes_grid_sequence 2 -snes_type ksponly -ksp_type fgmres -ksp_rtol 1e-11 -pc_type mg -mg_levels_pc_type jacobi");
    OK(SNESCreate(PETSC_COMM_WORLD, &snes));
    OK(SNESSetDM(snes, problem.dm));
    OK(SkuaSNESSetResidual(snes, problem.residual));
    OK(SNESSetFromOptions(snes));
    OK(SNESSolve(snes, NULL, problem.u));
    OK(SNESGetSolution(snes, &solution));
    OK(VecGetSize(solution, &size));
    assert_int_equal(size, 15 * 15);
    AssertType(solution, VECSEQSKUA, VECMPISKUA);
    AssertParaboloid(solution, 0);

    /* A new residual on the finest mesh gives the coarser ones theirs. */
    OK(SNESGetDM(snes, &dm));
    OK(PetscObjectReference((PetscObject)dm));
    OK(SNESDestroy(&snes));
    DestroyProblem(&problem);
    PopOptions();
    PushOptions("-snes_type ksponly -ksp_type fgmres -ksp_rtol 1e-11 -pc_type mg -pc_mg_levels 2 -mg_levels_pc_type jacobi");
    Problem fine = {.dm     = dm,
                    .fields = NewAuxiliary(dm, (Box){2, 2, is_simplex, 0}, (Field[]){{1, 1}, {1, 0}, {0, 0}}, 2, (Profile *[]){One, One})};
    OK(DMCreateGlobalVector(dm, &fine.u));
    OK(SkuaResidualCreatePlex(dm, &test_diffusion, NULL, 0, &fine.residual));
    OK(SkuaResidualSetAuxiliary(fine.residual, fine.fields));
    OK(SkuaResidualSetConstants(fine.residual, &(Weights){-4}, sizeof(Weights)));
    OK(SNESCreate(PETSC_COMM_WORLD, &snes));
    OK(SNESSetDM(snes, dm));
    OK(SkuaSNESSetResidual(snes, fine.residual));
    OK(SNESSetFromOptions(snes));
    OK(SNESSolve(snes, NULL, fine.u));
    OK(SNESGetLinearSolveIterations(snes, &linear));
    assert_in_range(linear, 2, 16);
    AssertParaboloid(fine.u, 0);
    OK(SNESDestroy(&snes));
    DestroyProblem(&fine);
    PopOptions();
  }
}

/* The solution is linear in time, so every method is exact. */
TEST(plex_essential_values_and_their_rates_follow_the_time)
{
  const char *const methods[] = {TSBEULER, TSBDF, TSARKIMEX};

  PushOptions("-ksp_rtol 1e-12 -snes_atol 1e-11 -ts_adapt_type none -ts_exact_final_time matchstep -ts_max_time 0.5");
  FOR_EACH (method, methods) {
    Problem problem = NewHeat((Box){2, 2, true, 0}, -3);
    TS      ts;

    OK(DMProjectFunction(problem.dm, 0, (Profile *[]){Paraboloid}, NULL, INSERT_VALUES, problem.u));
    OK(TSCreate(PETSC_COMM_WORLD, &ts));
    OK(TSSetDM(ts, problem.dm));
    OK(TSSetType(ts, *method));
    OK(TSSetTimeStep(ts, 0.25));
    OK(SkuaTSSetResidual(ts, problem.residual));
    OK(TSSetFromOptions(ts));
    OK(TSSolve(ts, problem.u));
    AssertParaboloid(problem.u, 0.5);
    OK(TSDestroy(&ts));
    DestroyProblem(&problem);
  }
  PopOptions();
}

static SkuaResidual NewConduction(const Problem *problem, PetscScalar conductivity)
{
  SkuaResidual r;
  Vec          fields;

  OK(VecDuplicate(problem->fields, &fields));
  OK(VecSet(fields, conductivity));
  OK(SkuaResidualCreatePlex(problem->dm, &test_diffusion, NULL, 0, &r));
  OK(SkuaResidualSetAuxiliary(r, fields));
  OK(VecDestroy(&fields));
  return r;
}

/* Heat flows from the paraboloid through one wall. That share of the conduction is on the right-hand side, and if it is all, there is no
   residual. */
static TS NewCooling(Problem *problem, PetscReal share, const char *options)
{
  const Box box = {2, 2, true, 0};
  Mat       M;
  TS        ts;

  *problem = (Problem){.dm = NewBox(box, SKUA)};
  SetFields(problem->dm, box, (Field[]){{1, 2}, {0, 0}}, 2);
  Hold(problem->dm, 1, -1, One, NULL, NULL);
  OK(DMCreateGlobalVector(problem->dm, &problem->u));
  OK(DMProjectFunction(problem->dm, 0, (Profile *[]){Paraboloid}, NULL, INSERT_VALUES, problem->u));
  problem->fields      = NewAuxiliary(problem->dm, box, (Field[]){{1, 1}, {1, 0}, {0, 0}}, 2, (Profile *[]){One, One});
  problem->residual    = NewConduction(problem, 1 - share);
  SkuaResidual outflow = NewConduction(problem, -share);

  PushOptions(options);
  OK(DMCreateMassMatrix(problem->dm, problem->dm, &M));
  OK(TSCreate(PETSC_COMM_WORLD, &ts));
  OK(TSSetDM(ts, problem->dm));
  OK(TSSetSolution(ts, problem->u));
  if (share < 1) OK(SkuaTSSetResidual(ts, problem->residual));
  FAILS_WITH("SkuaTSSetRightSide() first", SkuaTSSetMassMatrix(ts, M));
  OK(SkuaTSSetRightSide(ts, outflow));
  OK(SkuaTSSetMassMatrix(ts, M));
  OK(TSSetTimeStep(ts, 1.0 / 4096));
  OK(TSSetMaxTime(ts, 1.0 / 256));
  OK(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  OK(TSSetFromOptions(ts));
  PopOptions();
  OK(MatDestroy(&M));
  OK(SkuaResidualDestroy(&outflow));
  return ts;
}

#define FIXED_STEPS "-ts_adapt_type none -ksp_rtol 1e-10 -pc_type jacobi "

TEST(plex_explicit_and_imex_methods_with_a_mass_matrix_agree_with_an_implicit_one)
{
  const struct {
    PetscReal   share;
    const char *options;
  } cases[] = {{1, FIXED_STEPS "-ts_type rk"},
               {1, FIXED_STEPS "-ts_type ssp"},
               {0.5, FIXED_STEPS "-ts_type arkimex -ts_arkimex_type l2"},
               {0.5, FIXED_STEPS "-ts_type arkimex -ts_arkimex_type prssp2"},
               {0.5, FIXED_STEPS "-ts_type arkimex -ts_arkimex_type l2 -ts_arkimex_fully_implicit"},
               {0.5, FIXED_STEPS "-ts_type cn"}};
  Problem reference, problem;
  TS      ts = NewCooling(&reference, 0, FIXED_STEPS "-ts_type theta");

  OK(TSSolve(ts, NULL));
  OK(TSDestroy(&ts));
  FOR_EACH (c, cases) {
    ts = NewCooling(&problem, c->share, c->options);
    OK(TSSolve(ts, NULL));
    ASSERT_SAME_VEC(problem.u, reference.u, 1e-3);
    OK(TSDestroy(&ts));
    DestroyProblem(&problem);
  }
  DestroyProblem(&reference);
}

TEST(plex_mass_matrices_can_be_lumped)
{
  Problem problem;
  Mat     M;
  Vec     lumped, expected, g;
  TS      ts = NewCooling(&problem, 1, "-ts_type rk");

  OK(VecDuplicate(problem.u, &lumped));
  OK(VecDuplicate(problem.u, &expected));
  OK(VecDuplicate(problem.u, &g));
  SkuaResidual outflow = NewConduction(&problem, -1);
  OK(SkuaResidualComputeFunction(outflow, problem.u, expected));
  OK(DMCreateMassMatrix(problem.dm, problem.dm, &M));
  OK(MatShift(M, 1)); /* the rows of quadratic triangles' vertices add up to zero */
  OK(MatGetRowSum(M, lumped));
  OK(VecPointwiseDivide(expected, expected, lumped));
  PushOptions("-mass_ksp_type preonly -mass_pc_jacobi_type rowsum");
  OK(SkuaTSSetMassMatrix(ts, M));
  PopOptions();
  OK(TSComputeRHSFunction(ts, 0, problem.u, g));
  ASSERT_SAME_VEC(g, expected, 1e-12);
  OK(MatDestroy(&M));
  OK(VecDestroy(&lumped));
  OK(VecDestroy(&expected));
  OK(VecDestroy(&g));
  OK(SkuaResidualDestroy(&outflow));
  OK(TSDestroy(&ts));
  DestroyProblem(&problem);
}

TEST(plex_mass_matrices_name_what_they_cannot_serve)
{
  Problem problem;
  Mat     J;
  Vec     g;
  TS      ts = NewCooling(&problem, 0.5, "-ts_type arkimex -ts_arkimex_type 3 -mass_ksp_max_it 1");

  OK(VecDuplicate(problem.u, &g));
  OK(SkuaResidualCreateJacobian(problem.residual, &J));
  FAILS_WITH("-ts_arkimex_type l2", TSComputeRHSFunction(ts, 0, problem.u, g));
  OK(TSARKIMEXSetType(ts, TSARKIMEXL2));
  FAILS_WITH("DIVERGED_ITS", TSComputeRHSFunction(ts, 0, problem.u, g));
  FAILS_WITH("no derivatives", TSComputeRHSJacobian(ts, 0, problem.u, J, J));
  OK(MatDestroy(&J));
  OK(MatCreateConstantDiagonal(PETSC_COMM_WORLD, 100, 100, PETSC_DETERMINE, PETSC_DETERMINE, 1, &J));
  FAILS_WITH("100 by 100", SkuaTSSetMassMatrix(ts, J));
  OK(MatDestroy(&J));
  OK(VecDestroy(&g));
  OK(TSDestroy(&ts));
  DestroyProblem(&problem);
}

static PetscErrorCode Given(PETSC_UNUSED PetscInt dimension, PETSC_UNUSED PetscReal time, PETSC_UNUSED const PetscReal x[],
                            PETSC_UNUSED PetscInt components, PetscScalar u[], void *value)
{
  u[0] = *(double *)value;
  return PETSC_SUCCESS;
}

TEST(plex_essential_values_are_projected_again_only_if_they_have_changed)
{
  const Box         box   = {2, 3, false, 0};
  DM                dm    = NewBox(box, SKUA);
  SkuaBoundaryCalls calls = {.count = 0};
  double            value = 2;
  PetscBool         hold;
  PetscReal         largest;
  Vec               local;

  SetFields(dm, box, (Field[]){{1, 1}, {0, 0}}, 1);
  Hold(dm, 1, -1, Given, NULL, &value);
  OK(DMCreateLocalVector(dm, &local));
  for (int round = 0; round < 2; round++, value++) {
    OK(SkuaBoundaryCallsStillHold(&calls, dm, PETSC_FALSE, 0, &hold));
    assert_false(hold);
    OK(SkuaPlexInsertEssential(dm, PETSC_FALSE, 0, local, &calls));
    OK(VecMax(local, NULL, &largest));
    OK(MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPIU_REAL, MPI_MAX, PETSC_COMM_WORLD));
    ASSERT_CLOSE(largest, value, 1e-15);
    OK(SkuaBoundaryCallsStillHold(&calls, dm, PETSC_FALSE, 1, &hold));
    assert_true(hold);
  }
  OK(PetscFree(calls.call));
  OK(VecDestroy(&local));
  OK(DMDestroy(&dm));
}

/* A load of 3/2 leaves the plastic strain 1/2, which stays when the load is gone. Meanwhile the held end moves. */
TEST(plex_points_keep_the_state_that_they_record)
{
  const Box    box     = {1, 5, false, 0};
  const double loads[] = {0.5, 1.5, 0}, stretches[] = {0.5, 2, 0.5};
  Problem      problem = {.dm = NewBox(box, SKUA)};
  double       end     = 0;
  PetscReal    found;
  SNES         snes;
  Vec          plastic, both;

  PushOptions("-snes_atol 1e-12 -ksp_rtol 1e-13 -snes_linesearch_type basic -snes_error_if_not_converged");
  SetFields(problem.dm, box, (Field[]){{1, 1}, {0, 0}}, 1);
  Hold(problem.dm, 1, -1, Given, NULL, &end);
  OK(DMCreateGlobalVector(problem.dm, &problem.u));
  OK(SkuaResidualCreatePlex(problem.dm, &test_rod, NULL, 0, &problem.residual));
  OK(SkuaResidualAddPlex(problem.residual, &test_rod_load, "walls", 2));
  OK(SkuaResidualCreatePointVector(problem.residual, 0, 1, &plastic));
  OK(SkuaResidualCreatePointVector(problem.residual, 0, 2, &both));
  OK(SNESCreate(PETSC_COMM_WORLD, &snes));
  OK(SNESSetDM(snes, problem.dm));
  OK(SkuaSNESSetResidual(snes, problem.residual));
  OK(SNESSetFromOptions(snes));
  for (int k = 0; k < 4; k++) {
    if (k < 3) OK(SkuaResidualSetConstants(problem.residual, &(Weights){loads[k]}, sizeof(Weights)));
    else end = 0.01;
    OK(VecScale(problem.u, 0.5)); /* off the kink */
    OK(SNESSolve(snes, NULL, problem.u));
    OK(SkuaResidualComputeRecords(problem.residual, 0, problem.u, plastic));
    OK(SkuaResidualSetData(problem.residual, 0, plastic));
    OK(VecMax(problem.u, NULL, &found));
    ASSERT_CLOSE(found, end + stretches[PetscMin(k, 2)], 1e-10);
  }
  OK(SkuaResidualComputeRecords(problem.residual, 0, problem.u, both));
  OK(VecStrideMin(both, 0, NULL, &found));
  ASSERT_CLOSE(found, 0.5, 1e-10);
  OK(VecStrideMax(both, 1, NULL, &found));
  assert_true(found > 0.9 && found < 1);
  FAILS_WITH("keeps 1 numbers for each point", SkuaResidualSetData(problem.residual, 0, both));
  FAILS_WITH("has 2 terms, so no number 2", SkuaResidualSetData(problem.residual, 2, plastic));
  OK(VecDestroy(&plastic));
  OK(VecDestroy(&both));
  OK(SNESDestroy(&snes));
  DestroyProblem(&problem);
  PopOptions();
}

/* Each half has the source `weight + label`. */
TEST(plex_materials_add_up)
{
  Problem      whole = NewHeat((Box){2, 4, false, 1}, 0);
  PetscReal    integrals[2];
  SkuaResidual halves[2];

  for (int k = 0; k < 2; k++) {
    OK(SkuaResidualCreatePlex(whole.dm, &test_diffusion, "halves", 2, &halves[k]));
    OK(SkuaResidualSetAuxiliary(halves[k], whole.fields));
    if (k) OK(SkuaResidualAddPlex(halves[k], &test_diffusion, "halves", 1));
    OK(SkuaResidualComputeObjective(halves[k], whole.u, &integrals[k]));
    OK(SkuaResidualDestroy(&halves[k]));
  }
  const double second_area = -integrals[0] / 2;
  assert_true(fabs(second_area - 0.5) < 0.05);
  ASSERT_CLOSE(-integrals[1], 2 * second_area + (1 - second_area), 1e-13);
  DestroyProblem(&whole);
}

TEST(plex_names_what_does_not_fit)
{
  const size_t at_start = skua_memory_used().now;
  const Box    box      = {2, 2, false, 0};
  Problem      heat     = NewHeat(box, 0);
  DM           bare     = NewBox(box, SKUA);
  Vec          one      = NewAuxiliary(heat.dm, box, (Field[]){{1, 1}, {0, 0}}, 2, (Profile *[]){One});
  SkuaResidual r;

  FAILS_WITH("has no fields", SkuaResidualCreatePlex(bare, &test_diffusion, NULL, 0, &r));
  FAILS_WITH("is for elements", SkuaResidualCreatePlex(heat.dm, &test_spring, NULL, 0, &r));
  FAILS_WITH("is for 3 dimensions and 3 components", SkuaResidualCreatePlex(heat.dm, &tutorial_17, NULL, 0, &r));
  FAILS_WITH("no faces with the value 9", SkuaResidualAddPlex(heat.residual, &test_flux_2, "walls", 9));
  FAILS_WITH("no cells with the value 1 in a label \"wall\"", SkuaResidualAddPlex(heat.residual, &test_diffusion, "wall", 1));
  FAILS_WITH("faces inside the mesh", SkuaResidualAddPlex(heat.residual, &test_flux_2, "depth", 1));
  FAILS_WITH("Terms share their constants and parameters", SkuaResidualAddPlex(heat.residual, &tutorial_17, NULL, 0));
  OK(SkuaResidualCreatePlex(heat.dm, &test_diffusion, NULL, 0, &r));
  FAILS_WITH("Call SkuaResidualSetAuxiliary() first", SkuaResidualComputeObjective(r, heat.u, &(PetscReal){0}));
  FAILS_WITH("reads 2 auxiliary components", SkuaResidualSetAuxiliary(r, one));
  FAILS_WITH("no essential conditions", SkuaResidualSetAuxiliary(r, heat.u));
  OK(VecDestroy(&one));
  DestroyProblem(&heat);
  FAILS_WITH("has been destroyed", SkuaResidualAddPlex(r, &test_flux_2, NULL, 0));
  OK(SkuaResidualDestroy(&r));
  OK(DMDestroy(&bare));
  if (Ranks() == 1) assert_int_equal(skua_memory_used().now, at_start);
}
