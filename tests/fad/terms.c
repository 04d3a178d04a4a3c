#include "fad/problems.h"
#include "fad/residuals.h"

extern const SkuaKernel test_decay, test_spring;

TEST(terms_of_point_loads_add_to_a_grid)
{
  Problem problems[] = {NewProblem(BOUNDED_LINE, SKUA), NewProblem(LOADED_LINE, SKUA)};
  Vec     u = problems[0].u, f[2], loads = VecOf(VECSTANDARD, 17, (PetscScalar[17]){[0] = 2 * 9, [3] = 0.5 * 9});

  OK(VecSet(u, 3));
  for (int k = 0; k < 2; k++) {
    OK(VecDuplicate(u, &f[k]));
    OK(SkuaResidualComputeFunction(problems[k].residual, u, f[k]));
  }
  OK(VecAXPY(f[1], -1, f[0]));
  ASSERT_SAME_VEC(f[1], loads, 1e-13);
  DestroyTwins(f);
  OK(VecDestroy(&loads));
  for (int k = 0; k < 2; k++) DestroyProblem(&problems[k]);
}

#ifdef SKUA_SIMULATE_GPU
enum { SPRINGS = 600 }; /* simulated warps would take minutes */
#else
enum { SPRINGS = 150000 };
#endif

/* Springs from unknown 0 to each of the others, and one to itself: more than fit a batch, in a row too long for 16 bits. The ranks take
   turns. Unknown 1 is fixed before the second half joins, whose stiffness is set afterwards. */
TEST(terms_of_elements_share_one_matrix_and_their_dirichlet_values)
{
  enum { FIXED = 1 };
  Vec          u = RandomVec(VECSKUA, SPRINGS, 1), zeros, data, records;
  PetscInt    *ends, count[2] = {0, 0};
  PetscScalar *stiffness;
  SkuaResidual r;
  Mat          J;

  OK(PetscMalloc2(2 * SPRINGS, &ends, SPRINGS, &stiffness));
  for (PetscInt e = Rank(), k = 0; e < SPRINGS; e += Ranks(), k++) {
    ends[2 * k]     = 0;
    ends[2 * k + 1] = e == SPRINGS - 1 ? FIXED : e;
    stiffness[k]    = 2;
    count[2 * e >= SPRINGS]++;
  }
  OK(VecDuplicate(u, &zeros));
  OK(VecSet(zeros, 0));
  OK(SkuaResidualCreateElements(u, &test_spring, count[0], ends, 1, stiffness, &r));
  OK(SkuaResidualSetConstants(r, &(Weights){1}, sizeof(Weights)));
  OK(SkuaResidualSetAuxiliary(r, zeros));
  OK(SkuaResidualSetDirichlet(r, 1, (PetscInt[]){FIXED}, (PetscScalar[]){7}));
  OK(SkuaResidualCreateJacobian(r, &J));
  OK(SkuaResidualAddElements(r, &test_spring, count[1], ends + 2 * count[0], 1, stiffness));
  OK(SkuaResidualCreatePointVector(r, 1, 1, &data));
  OK(VecSet(data, 3));
  OK(SkuaResidualSetData(r, 1, data));
  OK(SkuaResidualComputeJacobian(r, u, J));

  /* The product with unknown 0 alone at 1 is column 0. */
  PetscScalar *column;
  OK(PetscMalloc1(SPRINGS, &column));
  for (PetscInt i = 0; i < SPRINGS; i++) column[i] = i == FIXED || i == SPRINGS - 1 ? 0 : 2 * i < SPRINGS ? -2 : -3;
  column[0]    = 2 * (0.5 * SPRINGS - 1) + 3 * 0.5 * SPRINGS;
  Vec expected = VecOf(VECSTANDARD, SPRINGS, column);
  if (Rank() == 0) OK(VecSetValue(zeros, 0, 1, INSERT_VALUES));
  OK(VecAssemblyBegin(zeros));
  OK(VecAssemblyEnd(zeros));
  for (int transposed = 0; transposed < 2; transposed++) {
    OK((transposed ? MatMultTranspose : MatMult)(J, zeros, u));
    ASSERT_SAME_VEC(u, expected, 0);
  }

  /* The last spring, in the second term, sees the Dirichlet value. */
  PetscReal least;
  OK(SkuaResidualCreatePointVector(r, 1, 1, &records));
  OK(SkuaResidualComputeRecords(r, 1, zeros, records));
  OK(VecMin(records, NULL, &least));
  ASSERT_CLOSE(least, 3 * (1 - 7), 0);
  OK(PetscFree(column));
  OK(PetscFree2(ends, stiffness));
  OK(SkuaResidualDestroy(&r));
  OK(MatDestroy(&J));
  Vec *const all[] = {&u, &zeros, &data, &records, &expected};
  FOR_EACH (v, all) OK(VecDestroy(*v));
}

static SkuaResidual NewDecay(Vec u, PetscReal weight, PetscScalar rate)
{
  SkuaResidual r;

  OK(SkuaResidualCreateElements(u, &test_decay, Rank() ? 0 : 3, (PetscInt[]){0, 1, 2}, 0, NULL, &r));
  OK(SkuaResidualSetConstants(r, &weight, sizeof(weight)));
  OK(SkuaResidualSetParameters(r, 1, &rate));
  return r;
}

/* u_t = -u, or u_t + 3 u = 2 u. With a residual, unknown 2 is fixed. */
TEST(terms_on_the_right_side_serve_explicit_imex_and_implicit_methods)
{
  const struct {
    const char *options;
    bool        has_residual;
  } cases[] = {{"-ts_type rk -ts_rk_type 4", false},
               {"-ts_type ssp", false},
               {"-ts_type cn", false},
               {"-ts_type arkimex", true},
               {"-ts_type theta", true}};

  FOR_EACH (c, cases) {
    Vec u                = VecOf(VECSKUA, 3, (PetscScalar[]){1, 2, 3}),
        exact            = VecOf(VECSTANDARD, 3, (PetscScalar[]){exp(-0.25), 2 * exp(-0.25), c->has_residual ? 3 : 3 * exp(-0.25)});
    SkuaResidual sides[] = {NewDecay(u, 1, 3), NewDecay(u, 0, c->has_residual ? 2 : -1)};
    TS           ts;

    PushOptions(c->options);
    OK(TSCreate(PETSC_COMM_WORLD, &ts));
    if (c->has_residual) OK(SkuaTSSetResidual(ts, sides[0]));
    OK(SkuaTSSetRightSide(ts, sides[1]));
    for (int k = 0; k < 2 && c->has_residual; k++) OK(SkuaResidualSetDirichlet(sides[k], 1, (PetscInt[]){2}, (PetscScalar[]){3}));
    OK(TSSetTimeStep(ts, 1.0 / 64));
    OK(TSSetMaxTime(ts, 0.25));
    OK(TSSetTolerances(ts, 1e-6, NULL, 1e-6, NULL));
    OK(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
    OK(TSSetFromOptions(ts));
    OK(TSSolve(ts, u));
    ASSERT_SAME_VEC(u, exact, 2e-5);
    OK(TSDestroy(&ts));
    PopOptions();
    for (int k = 0; k < 2; k++) OK(SkuaResidualDestroy(&sides[k]));
    OK(VecDestroy(&u));
    OK(VecDestroy(&exact));
  }
}
