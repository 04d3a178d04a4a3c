/* Products with the transposes of a residual's derivatives, and objectives with their gradients. */
#include "fad/core/residual.h"

/* Runs each term, and adds up its outputs over all ranks. They are dealt to the `count` totals in turn. */
static PetscErrorCode Total(SkuaResidual r, SkuaTask task, const SkuaLaunch *state, int count, PetscScalar totals[])
{
  PetscFunctionBegin;
  for (int k = 0; k < count; k++) totals[k] = 0;
  for (const SkuaTerm *term = r->terms; term < r->terms + r->term_count; term++) {
    const SkuaShape          shape    = term->kernel->shape;
    const int                per_site = task == SKUA_ADJOINT ? 1 : SkuaKernelIsForPlex(term->kernel) ? shape.fields : shape.outputs;
    const int64_t            each     = (int64_t)term->mesh.sites * per_site;
    SKUA_SCOPED PetscScalar *outputs  = NULL;

    if (!each) continue;
    PetscCall(SkuaMalloc(r, each * count, &outputs));
    PetscCall(SkuaTermRun(r, term, task, state, 0, term->mesh.sites, outputs));
    for (int k = 0; k < count; k++) SkuaCallDevice(r, skua_add_up(each, count, outputs + k, &totals[k]));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, count, MPIU_SCALAR, MPIU_SUM, r->hdr.comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeObjective(SkuaResidual r, Vec u, PetscReal *value)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCheck(value, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The value's address is NULL");
  PetscCall(SkuaResidualPrepare(r, u, &state));
  PetscCall(Total(r, SKUA_OBJECTIVE, &state, 1, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DifferentiateByParameters(SkuaResidual r, const SkuaLaunch *state, Vec gradient)
{
  const int                     count  = SkuaResidualPhysics(r)->kernel->shape.parameters;
  SKUA_HOST_SCOPED PetscScalar *totals = NULL;
  PetscScalar                  *own;

  PetscFunctionBegin;
  PetscCheck(gradient->map->N == count, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "%s has %d parameters, but the gradient has %" PetscInt_FMT " entries", r->hdr.type_name, count, gradient->map->N);
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(count, &totals));
  PetscCall(Total(r, SKUA_ADJOINT, state, count, totals));
  PetscCall(VecGetArrayWrite(gradient, &own));
  PetscCall(PetscArraycpy(own, totals + gradient->map->rstart, gradient->map->n));
  PetscCall(VecRestoreArrayWrite(gradient, &own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DifferentiateByAuxiliary(SkuaResidual r, SkuaLaunch *state, Vec lambda, Vec gradient)
{
  int              reads_constant = 0;
  SKUA_SCOPED int *on_device      = NULL;

  PetscFunctionBegin;
  PetscCheck(gradient->map->n == r->fields->map->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The gradient has %" PetscInt_FMT " entries on this rank, but the auxiliary vector has %" PetscInt_FMT, gradient->map->n,
             r->fields->map->n);
  PetscCall(SkuaMallocCopy(r, 1, &reads_constant, &on_device));
  state->reads_constant = on_device;
  PetscCall(SkuaResidualEvaluate(r, SKUA_ADJOINT, state, lambda, 0, gradient));
  PetscCall(SkuaCopyToHost(&reads_constant, on_device, sizeof(reads_constant)));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &reads_constant, 1, MPI_INT, MPI_LOR, r->hdr.comm));
  PetscCheck(!reads_constant, r->hdr.comm, PETSC_ERR_ARG_WRONG,
             "%s reads a field with SkuaAuxiliary(), which has no derivative. Read it with SkuaCoefficient(), or with SkuaValue() of that "
             "to hold it constant",
             r->hdr.type_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeGradient(SkuaResidual r, Vec u, Vec lambda, SkuaVariable variable, Vec gradient)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &state));
  PetscCall(SkuaResidualCheckVariable(r, variable));
  PetscCheck(gradient, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The gradient is NULL");
  for (PetscInt t = 0; t < r->term_count; t++)
    PetscCheck(r->terms[t].kernel->abi >= 3, PETSC_COMM_SELF, PETSC_ERR_SUP, "%s is from before Skua had adjoints. Compile it again",
               r->terms[t].kernel->name);
  if (lambda) PetscCall(SkuaResidualPrepareDirection(r, lambda, "lambda", &state));
  state.varied = variable;
  if (variable == SKUA_PARAMETERS) PetscCall(DifferentiateByParameters(r, &state, gradient));
  else if (variable == SKUA_AUXILIARY) PetscCall(DifferentiateByAuxiliary(r, &state, lambda, gradient));
  else PetscCall(SkuaResidualEvaluate(r, SKUA_ADJOINT, &state, lambda, 0, gradient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCheckVariable(SkuaResidual r, SkuaVariable variable)
{
  PetscFunctionBegin;
  PetscCheck(variable == SKUA_UNKNOWNS || variable == SKUA_PARAMETERS || variable == SKUA_AUXILIARY, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "%d is no SkuaVariable", (int)variable);
  PetscCheck(variable != SKUA_AUXILIARY || r->fields, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "%s has no auxiliary fields to differentiate by. Call SkuaResidualSetAuxiliary() first", r->hdr.type_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}
