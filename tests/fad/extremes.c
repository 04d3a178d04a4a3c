/* Derivatives that the chain rule reaches by way of a zero, an infinity or a very large number, through the compiled kernels. */
#include "fad/residuals.h"
#include "support/matrices.h"

extern const SkuaKernel test_extremes;

enum { ELEMENTS = 3, UNKNOWNS = ELEMENTS * EXTREMES };

/* Where the square of exp(x) is out of range, and where exp(x) is. */
enum { FAR = BY_PRECISION(400, 50), BEYOND = BY_PRECISION(720, 95) };

/* Each output's own derivative is added to `weight` times the next unknown of its element. */
static const PetscScalar extreme[EXTREMES] = {FAR, 0, 0, BEYOND, 0.4, 0, -BEYOND, FAR, BEYOND},
                         slope[EXTREMES]   = {-1, 0, 0, 0, 0, 0, 1, -1, 0};
static const Weights weights               = {3};

static SkuaResidual NewExtremes(Vec *u)
{
  PetscScalar  values[UNKNOWNS];
  PetscInt     unknowns[UNKNOWNS], elements = 0;
  SkuaResidual r;

  for (int i = 0; i < UNKNOWNS; i++) values[i] = extreme[i % EXTREMES];
  for (int e = Rank(); e < ELEMENTS; e += Ranks(), elements++)
    for (int i = 0; i < EXTREMES; i++) unknowns[elements * EXTREMES + i] = e * EXTREMES + i;
  *u = VecOf(VECSKUA, UNKNOWNS, values);
  OK(SkuaResidualCreateElements(*u, &test_extremes, elements, unknowns, 0, NULL, &r));
  OK(SkuaResidualSetConstants(r, &weights, sizeof(weights)));
  return r;
}

static void AssertEntries(Vec actual, const PetscScalar entries[])
{
  Vec expected = VecOf(VECSTANDARD, UNKNOWNS, entries);

  ASSERT_SAME_VEC(actual, expected, 1e-13);
  OK(VecDestroy(&expected));
}

static void AssertExtremeDerivatives(PetscFPTrap trap)
{
  PetscScalar  direction[UNKNOWNS], along[UNKNOWNS], by_parameter[UNKNOWNS];
  Vec          u, y;
  SkuaResidual r = NewExtremes(&u);
  Mat          J;

  for (int i = 0; i < UNKNOWNS; i++) direction[i] = 1 + i;
  for (int i = 0; i < UNKNOWNS; i++) {
    along[i]        = slope[i % EXTREMES] * direction[i] + weights.weight * direction[i - i % EXTREMES + (i + 1) % EXTREMES];
    by_parameter[i] = slope[i % EXTREMES];
  }
  Vec v = VecOf(VECSKUA, UNKNOWNS, direction);
  OK(VecDuplicate(v, &y));
  OK(SkuaResidualCreateJacobian(r, &J));
  OK(PetscFPTrapPush(trap));
  OK(SkuaResidualComputeJacobian(r, u, J));
  OK(MatMult(J, v, y));
  AssertEntries(y, along);
  OK(SkuaResidualComputeParameterDerivative(r, u, 0, y));
  AssertEntries(y, by_parameter);
  OK(SkuaResidualApplyJacobian(r, u, v, y));
  AssertEntries(y, along);
  OK(PetscFPTrapPop());
  OK(MatDestroy(&J));
  OK(SkuaResidualDestroy(&r));
  Vec *const all[] = {&u, &v, &y};
  FOR_EACH (w, all) OK(VecDestroy(*w));
}

TEST(extreme_derivatives_are_right_in_the_jacobian_and_without_it)
{
  AssertExtremeDerivatives(PETSC_FP_TRAP_OFF);
}

TEST(extreme_derivatives_do_not_trap)
{
  AssertExtremeDerivatives(PETSC_FP_TRAP_ON);
}
