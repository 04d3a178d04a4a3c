/* Gives a TS a residual's function and Jacobian, and makes its methods respect a mass matrix and Dirichlet values that move. */
#include "device/subclass.h"
#include "fad/solvers/solvers.h"

#include <petsc/private/snesimpl.h>

#define STEPPER "Skua_Stepper"

/* It is kept on the TS's SNES. ARKIMEX takes its first step with a clone of the TS, which shares that SNES. */
typedef struct {
  TS        owner;        /* the program's TS; not referenced, and NULL if the program has since replaced the SNES */
  PetscReal shift;        /* of this stage's last Jacobian, or zero */
  PetscReal clone_time;   /* of the clone's last stage, or NaN */
  PetscBool is_measuring; /* while it is set, the TS's function only computes `gap` */
  Vec       gap;          /* u minus its Dirichlet values, and zero at the free unknowns */
} Stepper;

static PetscErrorCode ClearStepper(void *stepper)
{
  return VecDestroy(&((Stepper *)stepper)->gap);
}

static PetscErrorCode StepperOf(SNES snes, Stepper **stepper)
{
  return SkuaObjectEnsureData((PetscObject)snes, STEPPER, sizeof(Stepper), ClearStepper, stepper);
}

/* Only the method knows which u the SNES's unknown x stands for, and it tells the TS's function. */
static PetscErrorCode MeasureGap(SNES snes, Stepper *stepper, Vec x, PetscReal *norm)
{
  Vec f;

  PetscFunctionBegin;
  PetscCall(SNESGetFunction(snes, &f, NULL, NULL));
  if (!stepper->gap) PetscCall(VecDuplicate(x, &stepper->gap));
  PetscCall(VecSet(stepper->gap, 0));
  stepper->is_measuring      = PETSC_TRUE;
  const PetscErrorCode error = SNESComputeFunction(snes, x, f);
  stepper->is_measuring      = PETSC_FALSE;
  PetscCall(error);
  PetscCall(VecNorm(stepper->gap, NORM_INFINITY, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes a stage's first guess x meet the Dirichlet values, so that the method's own formula gives their rates to the first F.
   Newton's steps then leave the fixed unknowns alone, and the Jacobian is exact without their columns, which keeps it symmetric.
   For every method, u = a x + b with a number a in [0, 1]. It is 1 for most, and the first move reveals it for the others. */
static PetscErrorCode StartStage(SNES snes, Vec x, PETSC_UNUSED void *context)
{
  const PetscReal least_a = 1e-3; /* anything less is rounding, or a solve for u_dot alone */
  SkuaResidual    r       = NULL;
  Stepper        *stepper;
  PetscReal       before = 0, after = 0;

  PetscFunctionBegin;
  PetscCall(SkuaSNESGetResidual(snes, &r));
  PetscCall(StepperOf(snes, &stepper));
  stepper->shift = 0;
  if (x->map->N != r->nodes.map->N) PetscFunctionReturn(PETSC_SUCCESS); /* IRK solves for all stages at once */
  PetscCall(MeasureGap(snes, stepper, x, &before));
  /* Crank-Nicolson's right-hand side holds F at the step's start, when other unknowns may have been fixed, or none. */
  if (snes->vec_rhs) PetscCall(SkuaResidualSetFixedEntries(r, NULL, 0, snes->vec_rhs));
  if (before == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecAXPY(x, -1, stepper->gap));
  PetscCall(MeasureGap(snes, stepper, x, &after));
  const PetscReal a = 1 - after / before;
  if (after > 0 && a > least_a) PetscCall(VecAXPY(x, -1 / a, stepper->gap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether dF/du_dot is the identity at this state, or with `may_be_algebraic`, that with some rows zero. Tried on a random vector v. */
static PetscErrorCode HasUnitMass(SkuaResidual r, PetscReal time, Vec u, Vec u_dot, PetscBool may_be_algebraic, PetscBool *has)
{
  enum { V, STEADY, MASS, VECTORS };
  PetscReal stiffness, error;
  Vec      *work;

  PetscFunctionBegin;
  PetscCall(VecDuplicateVecs(u, VECTORS, &work));
  PetscCall(VecSetRandom(work[V], NULL));
  PetscCall(VecShift(work[V], 1));
  PetscCall(SkuaResidualSetTime(r, time, u_dot, 0));
  PetscCall(SkuaResidualApplyJacobian(r, u, work[V], work[STEADY]));
  PetscCall(VecNorm(work[STEADY], NORM_INFINITY, &stiffness));
  const PetscReal shift = 1 + stiffness; /* so that the difference below keeps its digits */
  PetscCall(SkuaResidualSetTime(r, time, u_dot, shift));
  PetscCall(SkuaResidualApplyJacobian(r, u, work[V], work[MASS]));
  PetscCall(SkuaResidualSetTime(r, time, NULL, 0));
  PetscCall(VecAXPBY(work[MASS], -1 / shift, 1 / shift, work[STEADY]));
  PetscCall(VecAXPY(work[V], -1, work[MASS]));
  if (may_be_algebraic) PetscCall(VecPointwiseMult(work[V], work[V], work[MASS]));
  PetscCall(VecNorm(work[V], NORM_INFINITY, &error));
  PetscCall(VecDestroyVecs(VECTORS, &work));
  *has = (PetscBool)(error < PETSC_SMALL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Why the method cannot take an equation that is marked implicit, with the remedy; or NULL. */
static PetscErrorCode FindObstacle(TS ts, PetscBool is_arkimex, const char **obstacle)
{
  PetscErrorCode (*right_side)(TS, PetscReal, Vec, Vec, void *);
  PetscBool     is_irk, is_fully_implicit;
  TSARKIMEXType scheme;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSIRK, &is_irk));
  *obstacle = is_irk ? "IRK does not support. Use another method, such as -ts_type bdf" : NULL;
  if (!is_arkimex) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSARKIMEXGetType(ts, &scheme));
  if (!strcmp(scheme, TSARKIMEXARS122)) *obstacle = "the scheme ars122 does not support. Use another, such as -ts_arkimex_type 2e";
  PetscCall(TSGetRHSFunction(ts, NULL, &right_side, NULL));
  PetscCall(TSARKIMEXGetFullyImplicit(ts, &is_fully_implicit));
  if (right_side && !is_fully_implicit) /* PETSc would drop that side without a word */
    *obstacle = "ARKIMEX cannot combine with an explicit right-hand side. Use -ts_arkimex_fully_implicit, or put that side in the "
                "residual. If that side is a SkuaResidual, SkuaTSSetMassMatrix() serves too";
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Such a method is still right for an equation that has no mass matrix, or one that Skua inverts, so that loses the mark. */
static PetscErrorCode FitEquationToMethod(TS ts, SkuaResidual r, PetscReal time, Vec u, Vec u_dot)
{
  PetscBool      is_arkimex, has_unit_mass = PETSC_FALSE;
  const char    *obstacle = NULL;
  TSEquationType equation;
  KSP            mass;

  PetscFunctionBegin;
  PetscCall(SkuaTSFindMassSolver(ts, &mass));
  if (mass) PetscCall(TSSetEquationType(ts, TS_EQ_UNSPECIFIED));
  PetscCall(TSGetEquationType(ts, &equation));
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSARKIMEX, &is_arkimex));
  if (equation == TS_EQ_IMPLICIT) PetscCall(FindObstacle(ts, is_arkimex, &obstacle));
  if (!obstacle) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HasUnitMass(r, time, u, u_dot, is_arkimex, &has_unit_mass));
  PetscCheck(has_unit_mass, PetscObjectComm((PetscObject)ts), PETSC_ERR_SUP, "%s has a mass matrix, which %s", r->hdr.type_name, obstacle);
  PetscCall(TSSetEquationType(ts, TS_EQ_UNSPECIFIED));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Crank-Nicolson also evaluates F at the step's start. By then, the Dirichlet values may be those for its end. */
static PetscErrorCode IsStartOfStep(TS ts, PetscReal time, PetscBool *is_start)
{
  PetscReal start;

  PetscFunctionBegin;
  PetscCall(TSGetTime(ts, &start));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ts, is_start, TSTHETA, TSCN, ""));
  if (*is_start) PetscCall(TSThetaGetEndpoint(ts, is_start));
  *is_start = (PetscBool)(*is_start && time == start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Find(TS ts, SNES *snes, Stepper **stepper, SkuaResidual *r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(TSGetSNES(ts, snes));
  PetscCall(StepperOf(*snes, stepper));
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMGetResidual(dm, SKUA_LEFT_SIDE, r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The clone has none of the program's callbacks, so what the program sets before each stage would be out of date in the first step. */
static PetscErrorCode AnnounceStageOfClone(Stepper *stepper, TS ts, PetscReal time)
{
  const PetscBool is_clone = (PetscBool)(stepper->owner && stepper->owner != ts);

  PetscFunctionBegin;
  if (is_clone && time != stepper->clone_time) PetscCall(TSPreStage(stepper->owner, time));
  stepper->clone_time = is_clone ? time : NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Both callbacks take u_dot from the residual again: it refers to the DM, which refers to the residual, and neither would be freed. */
static PetscErrorCode TSFunction_Residual(TS ts, PetscReal time, Vec u, Vec u_dot, Vec f, PETSC_UNUSED void *context)
{
  SkuaResidual r        = NULL;
  Stepper     *stepper  = NULL;
  SNES         snes     = NULL;
  PetscBool    is_start = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(Find(ts, &snes, &stepper, &r));
  PetscCall(AnnounceStageOfClone(stepper, ts, time));
  if (stepper->is_measuring) {
    PetscCall(SkuaResidualSetFixedEntries(r, u, -1, stepper->gap));
    PetscCall(VecSet(f, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(FitEquationToMethod(stepper->owner ? stepper->owner : ts, r, time, u, u_dot));
  PetscCall(IsStartOfStep(ts, time, &is_start));
  PetscCall(SkuaResidualSetTime(r, time, u_dot, stepper->shift));
  PetscCall(is_start ? SkuaResidualComputeFreeFunction(r, u, f) : SkuaResidualComputeFunction(r, u, f));
  PetscCall(SkuaResidualSetTime(r, time, NULL, 0));
  PetscCall(SkuaSNESCheckDomain(snes, r, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TSJacobian_Residual(TS ts, PetscReal time, Vec u, Vec u_dot, PetscReal shift, Mat J, Mat P,
                                          PETSC_UNUSED void *context)
{
  SkuaResidual r       = NULL;
  Stepper     *stepper = NULL;
  SNES         snes;

  PetscFunctionBegin;
  PetscCall(Find(ts, &snes, &stepper, &r));
  stepper->shift = shift;
  PetscCall(SkuaResidualSetTime(r, time, u_dot, shift));
  PetscCall(SkuaResidualComputeOperators(r, u, J, P));
  PetscCall(SkuaResidualSetTime(r, time, NULL, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTSSetResidual(TS ts, SkuaResidual r)
{
  TSEquationType equation;
  Stepper       *stepper;
  SNES           snes;
  DM             dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMSetResidual(dm, SKUA_LEFT_SIDE, r));
  PetscCall(TSSetIFunction(ts, NULL, TSFunction_Residual, NULL));
  PetscCall(TSSetIJacobian(ts, NULL, NULL, TSJacobian_Residual, NULL));
  /* Without this mark, ARKIMEX takes -F(t, u, 0) for u_dot. */
  PetscCall(TSGetEquationType(ts, &equation));
  if (equation == TS_EQ_UNSPECIFIED) PetscCall(TSSetEquationType(ts, TS_EQ_IMPLICIT));
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(SkuaObjectCreateData((PetscObject)snes, STEPPER, sizeof(Stepper), ClearStepper, &stepper));
  *stepper = (Stepper){.owner = ts, .clone_time = NAN};
  if (!SkuaResidualIsOnGrid(r) && !snes->ops->computeinitialguess) PetscCall(SNESSetComputeInitialGuess(snes, StartStage, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
