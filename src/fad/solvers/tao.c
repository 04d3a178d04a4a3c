/* Gives TAO an objective j(v) = J(u, v), where F(u, v) = 0. Its gradient is dJ/dv - lambda . dF/dv, where (dF/du)^T lambda = dJ/du. */
#include "device/subclass.h"
#include "fad/solvers/solvers.h"
#include "interop/vector/gather.h"

/* It is kept on the Tao. */
typedef struct {
  SNES         snes;
  SkuaResidual objective;
  SkuaVariable variable;
  PetscBool    objective_has_variable;
  Vec          u, load, lambda;
  Vec          whole[2];       /* gradients by the whole auxiliary vector, or by the parameters */
  PetscInt     count, *varied; /* TAO's entries of that on this rank; the list is on the device, and NULL for all */
  PetscBool    is_subset;
} Reduced;

static PetscErrorCode ClearReduced(void *data)
{
  Reduced *const j         = data;
  Vec *const     vectors[] = {&j->u, &j->load, &j->lambda, &j->whole[0], &j->whole[1]};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(vectors); k++) PetscCall(VecDestroy(vectors[k]));
  PetscCall(SNESDestroy(&j->snes));
  PetscCall(SkuaResidualDestroy(&j->objective));
  PetscCall(SkuaFree(j->varied));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies between TAO's vector and its entries of a vector like the auxiliary one. */
static PetscErrorCode CopyVaried(const Reduced *j, Vec from, Vec to, PetscBool to_whole)
{
  const SkuaAccess access = to_whole && j->is_subset ? SKUA_READ_WRITE : SKUA_WRITE;
  PetscScalar     *source, *target;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(from, SKUA_READ, &source));
  PetscCall(SkuaVecOpen(to, access, &target));
  if (!j->is_subset) SkuaCallDevice(to, skua_start_copy(target, source, (size_t)j->count * sizeof(*source)));
  else if (to_whole) SkuaCallDevice(to, skua_move(&(skua_moves){j->count, j->varied, NULL, NULL}, false, source, target));
  else SkuaCallDevice(to, skua_gather(j->count, j->varied, source, target));
  PetscCall(SkuaVecClose(to, access, &target));
  PetscCall(SkuaVecClose(from, SKUA_READ, &source));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetVariable(const Reduced *j, Vec x, SkuaResidual r)
{
  const int          count      = SkuaResidualPhysics(r)->kernel->shape.parameters;
  PetscScalar *const parameters = SkuaResidualPhysics(r)->parameters;
  const PetscScalar *own;

  PetscFunctionBegin;
  if (j->variable == SKUA_AUXILIARY) {
    PetscCheck(x->map->n == j->count, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
               "TAO's solution has %" PetscInt_FMT " entries on this rank, but %" PetscInt_FMT " auxiliary values vary here", x->map->n,
               j->count);
    PetscCall(CopyVaried(j, x, r->fields, PETSC_TRUE));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCheck(x->map->N == count, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "TAO's solution has %" PetscInt_FMT " entries, but %s has %d parameters", x->map->N, r->hdr.type_name, count);
  PetscCall(PetscArrayzero(parameters, count));
  PetscCall(VecGetArrayRead(x, &own));
  PetscCall(PetscArraycpy(parameters + x->map->rstart, own, x->map->n));
  PetscCall(VecRestoreArrayRead(x, &own));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, parameters, count, MPIU_SCALAR, MPIU_SUM, x->hdr.comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The SNES's last Jacobian is from before its last step, or older still. */
static PetscErrorCode SolveAdjoint(const Reduced *j, SkuaResidual r)
{
  KSPConvergedReason reason;
  Mat                J, P;
  KSP                ksp;

  PetscFunctionBegin;
  PetscCall(SkuaResidualComputeGradient(j->objective, j->u, NULL, SKUA_UNKNOWNS, j->load));
  PetscCall(SNESSetUpMatrices(j->snes));
  PetscCall(SNESGetJacobian(j->snes, &J, &P, NULL, NULL));
  PetscCall(SkuaResidualComputeOperators(r, j->u, J, P));
  PetscCall(SNESGetKSP(j->snes, &ksp));
  PetscCall(KSPSetOperators(ksp, J, P));
  PetscCall(KSPSolveTranspose(ksp, j->load, j->lambda));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCheck(reason > 0, r->hdr.comm, PETSC_ERR_NOT_CONVERGED, "The adjoint solve of %s failed: %s", r->hdr.type_name,
             KSPConvergedReasons[reason]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Evaluate(PETSC_UNUSED Tao tao, Vec x, PetscReal *value, Vec gradient, void *context)
{
  Reduced *const      j = context;
  SNESConvergedReason reason;
  SkuaResidual        r = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaSNESGetResidual(j->snes, &r));
  PetscCall(SetVariable(j, x, r));
  if (j->objective_has_variable) PetscCall(SetVariable(j, x, j->objective));
  PetscCall(SNESSolve(j->snes, NULL, j->u));
  PetscCall(SNESGetConvergedReason(j->snes, &reason));
  PetscCheck(reason > 0, r->hdr.comm, PETSC_ERR_NOT_CONVERGED,
             "The solve of %s failed at a point that TAO tried: %s. Bounds on the variables may help", r->hdr.type_name,
             SNESConvergedReasons[reason]);
  PetscCall(SkuaResidualComputeObjective(j->objective, j->u, value));
  PetscCall(SolveAdjoint(j, r));

  for (int k = 0; k < 2; k++)
    if (!j->whole[k]) PetscCall(VecDuplicate(j->variable == SKUA_AUXILIARY ? r->fields : gradient, &j->whole[k]));
  PetscCall(SkuaResidualComputeGradient(r, j->u, j->lambda, j->variable, j->whole[0]));
  PetscCall(VecScale(j->whole[0], -1));
  if (j->objective_has_variable) {
    PetscCall(SkuaResidualComputeGradient(j->objective, j->u, NULL, j->variable, j->whole[1]));
    PetscCall(VecAXPY(j->whole[0], 1, j->whole[1]));
  }
  PetscCall(j->variable == SKUA_AUXILIARY ? CopyVaried(j, j->whole[0], gradient, PETSC_FALSE) : VecCopy(j->whole[0], gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListVaried(Reduced *j, PetscLayout map, IS varied)
{
  SKUA_HOST_SCOPED PetscInt *local = NULL;
  const PetscInt            *global;

  PetscFunctionBegin;
  j->count     = map->n;
  j->is_subset = (PetscBool)(varied != NULL);
  if (!varied) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetLocalSize(varied, &j->count));
  PetscCall(PetscMalloc1(j->count, &local));
  PetscCall(ISGetIndices(varied, &global));
  for (PetscInt k = 0; k < j->count; k++) local[k] = global[k] - map->rstart;
  PetscCall(ISRestoreIndices(varied, &global));
  PetscCall(SkuaMallocCopy(varied, j->count, local, &j->varied));
  PetscCall(PetscSortInt(j->count, local));
  for (PetscInt k = 0; k < j->count; k++)
    PetscCheck(local[k] >= 0 && local[k] < map->n && (!k || local[k] > local[k - 1]), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Entry %" PetscInt_FMT " of the auxiliary vector is listed twice, or is not this rank's", local[k] + map->rstart);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* How many of that variable r has. */
static PetscInt Count(SkuaResidual r, SkuaVariable variable)
{
  return variable == SKUA_PARAMETERS ? SkuaResidualPhysics(r)->kernel->shape.parameters : r->fields ? r->fields->map->N : 0;
}

PetscErrorCode SkuaTaoSetObjective(Tao tao, SNES snes, Vec u, SkuaResidual objective, SkuaVariable variable, IS varied)
{
  SkuaResidual r = NULL;
  Reduced     *j;

  PetscFunctionBegin;
  PetscCheck(tao && snes, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The Tao or the SNES is NULL");
  PetscCall(SkuaSNESGetResidual(snes, &r));
  PetscCall(SkuaResidualCheck(objective));
  PetscCall(SkuaResidualCheckVector(r, u, "u"));
  PetscCall(SkuaResidualCheckVector(objective, u, "u"));
  PetscCall(SkuaResidualCheckVariable(r, variable));
  PetscCheck(variable == SKUA_AUXILIARY || (variable == SKUA_PARAMETERS && !varied), r->hdr.comm, PETSC_ERR_ARG_WRONG,
             "The variable must be SKUA_AUXILIARY, or SKUA_PARAMETERS with no list of entries");
  PetscCheck(!Count(objective, variable) || Count(objective, variable) == Count(r, variable), r->hdr.comm, PETSC_ERR_ARG_INCOMP,
             "%s has %" PetscInt_FMT " such variables, but the objective %s has %" PetscInt_FMT, r->hdr.type_name, Count(r, variable),
             objective->hdr.type_name, Count(objective, variable));
  PetscCall(SkuaObjectCreateData((PetscObject)tao, "Skua_Objective", sizeof(Reduced), ClearReduced, &j));
  PetscCall(PetscObjectReference((PetscObject)snes));
  PetscCall(PetscObjectReference((PetscObject)objective));
  PetscCall(PetscObjectReference((PetscObject)u));
  *j = (Reduced){.snes                   = snes,
                 .objective              = objective,
                 .variable               = variable,
                 .objective_has_variable = (PetscBool)(Count(objective, variable) > 0),
                 .u                      = u};
  PetscCall(TaoSetObjectiveAndGradient(tao, NULL, Evaluate, j));
  PetscCall(VecDuplicate(u, &j->load));
  PetscCall(VecDuplicate(u, &j->lambda));
  if (variable == SKUA_AUXILIARY) PetscCall(ListVaried(j, r->fields->map, varied));
  PetscFunctionReturn(PETSC_SUCCESS);
}
