/* Gathers a residual's state, adds up its terms, and computes the results that are vectors: F, J v and dF/dp. */
#include "fad/core/residual.h"
#include "interop/fad/dirichlet.h"

PetscErrorCode SkuaResidualCheckVector(SkuaResidual r, Vec v, const char *name)
{
  const PetscInt own = r->node_size * r->nodes.map->n, all = r->node_size * r->nodes.map->N;

  PetscFunctionBegin;
  PetscCheck(v, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector %s is NULL", name);
  PetscCheck(v->map->n == own && v->map->N == all, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The vector %s has %" PetscInt_FMT " entries (%" PetscInt_FMT " on this rank), but the residual has %" PetscInt_FMT
             " unknowns (%" PetscInt_FMT ")",
             name, v->map->N, v->map->n, all, own);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherUnknowns(SkuaResidual r, Vec v, const char *name, SkuaLocalField *field)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheckVector(r, v, name));
  PetscCall(SkuaLocalFieldGather(&r->nodes, v, r->node_size, field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherAuxiliary(SkuaResidual r)
{
  const SkuaNodes *nodes = SkuaResidualAuxiliaryNodes(r);

  PetscFunctionBegin;
  PetscCall(SkuaResidualUpdateAuxiliary(r));
  if (r->fields) PetscCall(SkuaLocalFieldGather(nodes, r->fields, r->fields->map->N / nodes->map->N, &r->auxiliary));
  for (PetscInt t = 0; t < r->term_count && !r->fields; t++)
    PetscCheck(!SkuaKernelIsForPlex(r->terms[t].kernel) || !r->terms[t].kernel->auxiliary, PETSC_COMM_SELF, PETSC_ERR_ORDER,
               "%s reads auxiliary fields. Call SkuaResidualSetAuxiliary() first", r->terms[t].kernel->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* SkuaResidualPrepare(), but for the Dirichlet values. */
static PetscErrorCode GatherState(SkuaResidual r, Vec u, SkuaLaunch *state)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(!r->source || r->term_count == r->source->term_count, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Add all terms before the mesh is coarsened or refined");
  PetscCall(GatherUnknowns(r, u, "u", &r->u));
  if (r->rate) PetscCall(GatherUnknowns(r, r->rate, "u_dot", &r->u_dot));
  PetscCall(GatherAuxiliary(r));
  if (r->ops->update_essential) PetscCall(r->ops->update_essential(r));
  *state = (SkuaLaunch){.constants  = SkuaResidualPhysics(r)->constants,
                        .parameters = SkuaResidualPhysics(r)->parameters,
                        .u          = r->u.values,
                        .u_dot      = r->rate ? r->u_dot.values : NULL,
                        .auxiliary  = r->auxiliary.values,
                        .time       = r->time,
                        .shift      = r->shift,
                        .parameter  = -1};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sites see the Dirichlet values in place of the fixed unknowns. A time step moves u_dot by `shift` times as much as u, so the same is
   done here. Then no site depends on a fixed unknown, and the shifted Jacobian is exact without their columns. */
PetscErrorCode SkuaResidualPrepare(SkuaResidual r, Vec u, SkuaLaunch *state)
{
  PetscFunctionBegin;
  skua_counters.evaluations++;
  PetscCall(GatherState(r, u, state));
  SkuaCallDevice(
      r, skua_impose_values(r->fixed.count, r->fixed.on_device, r->fixed.values, r->shift, r->u.values, r->rate ? r->u_dot.values : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualPrepareDirection(SkuaResidual r, Vec v, const char *name, SkuaLaunch *state)
{
  PetscFunctionBegin;
  PetscCall(GatherUnknowns(r, v, name, &r->direction));
  SkuaCallDevice(r, skua_fix_values(r->fixed.count, r->fixed.on_device, NULL, 0, r->fixed.values, r->direction.values));
  state->direction = r->direction.values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int64_t Length(skua_table table)
{
  return (int64_t)table.sites * table.count * table.size;
}

/* The sum is the assembly of a matrix with one column, whose entries are the terms' outputs. A zero for each of the `length` local
   entries follows them, so that one that no site has still gets a sum. */
static PetscErrorCode SetUpSum(SkuaResidual r, SkuaDestination destination, PetscInt length, SkuaSum *sum)
{
  int64_t count = 0;
  SKUA_ENTRIES(list);

  PetscFunctionBegin;
  for (PetscInt t = 0; t < r->term_count; t++) count += Length(SkuaTermTable(r, &r->terms[t], destination));
  SkuaCallDevice(r, skua_entries_create(count + length, &list));
  SkuaCallDevice(r, skua_clear(list.column, (size_t)list.count * sizeof(*list.column)));
  count = 0;
  for (PetscInt t = 0; t < r->term_count; t++) {
    const skua_table table = SkuaTermTable(r, &r->terms[t], destination);

    if (Length(table)) SkuaCallDevice(r, skua_list_table(table, list.row + count));
    count += Length(table);
  }
  if (length) SkuaCallDevice(r, skua_list_table((skua_table){length, NULL, 1, 1}, list.row + count));
  PetscCall(SkuaFree(sum->outputs));
  PetscCall(SkuaMalloc(r, list.count, &sum->outputs));
  SkuaCallDevice(r, skua_clear(sum->outputs, (size_t)list.count * sizeof(*sum->outputs)));
  SkuaCallDevice(r, skua_pattern_create((skua_entries[2]){list}, (skua_window){.rows = length, .end_column = 1}, &sum->pattern));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddUpTerms(SkuaResidual r, SkuaTask task, const SkuaLaunch *state, SkuaDestination destination, PetscScalar *result)
{
  const SkuaLocalField *field = destination == SKUA_TO_AUXILIARY ? &r->auxiliary : &r->u;
  const SkuaNodes      *nodes = destination == SKUA_TO_AUXILIARY ? SkuaResidualAuxiliaryNodes(r) : &r->nodes;
  const PetscInt        own = field->size * nodes->map->n, length = field->size * SkuaNodesCount(nodes);
  SkuaSum *const        sum  = &r->sums[destination];
  int64_t               done = 0;

  PetscFunctionBegin;
  if (!sum->pattern) PetscCall(SetUpSum(r, destination, length, sum));
  for (PetscInt t = 0; t < r->term_count; t++) {
    const int64_t outputs = Length(SkuaTermTable(r, &r->terms[t], destination));

    if (outputs) PetscCall(SkuaTermRun(r, &r->terms[t], task, state, 0, r->terms[t].mesh.sites, sum->outputs + done));
    done += outputs;
  }
  if (field->halo && !sum->local) PetscCall(SkuaMalloc(r, length + 1, &sum->local));
  PetscScalar *const sums = field->halo ? sum->local : result;
  if (length) SkuaCallDevice(r, skua_pattern_gather(sum->pattern, sum->outputs, NULL, false, sums));
  if (!field->halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaHaloReverseBegin(field->halo, sums + own));
  SkuaCallDevice(r, skua_start_copy(result, sums, (size_t)own * sizeof(*sums)));
  PetscCall(SkuaHaloReverseEnd(field->halo, result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualEvaluate(SkuaResidual r, SkuaTask task, const SkuaLaunch *state, Vec from, PetscScalar factor, Vec result)
{
  const PetscBool on_grid     = SkuaResidualIsOnGrid(r);
  SkuaDestination destination = SKUA_TO_EQUATIONS;
  PetscScalar    *out;

  PetscFunctionBegin;
  /* Only a grid point reads other unknowns than it has equations for. */
  if (task == SKUA_ADJOINT)
    destination = state->varied == SKUA_AUXILIARY ? SKUA_TO_AUXILIARY : on_grid ? SKUA_TO_INPUTS : SKUA_TO_EQUATIONS;
  if (destination != SKUA_TO_AUXILIARY) PetscCall(SkuaResidualCheckVector(r, result, "for the result"));
  PetscCheck(result != from, PETSC_COMM_SELF, PETSC_ERR_ARG_IDN, "The result needs a vector of its own");
  PetscCall(SkuaVecOpen(result, SKUA_WRITE, &out));
  if (on_grid && r->term_count == 1 && destination == SKUA_TO_EQUATIONS)
    PetscCall(SkuaTermRun(r, r->terms, task, state, 0, r->terms->mesh.sites, out));
  else PetscCall(AddUpTerms(r, task, state, destination, out));
  if (destination != SKUA_TO_AUXILIARY && r->fixed.own) {
    PetscScalar *fd = NULL;

    if (from && !r->is_right_side) PetscCall(SkuaVecOpen(from, SKUA_READ, &fd));
    SkuaCallDevice(r, skua_fix_values(r->fixed.own, r->fixed.on_device, fd, r->is_right_side ? 0 : factor, r->fixed.values, out));
    if (fd) PetscCall(SkuaVecClose(from, SKUA_READ, &fd));
  }
  PetscCall(SkuaVecClose(result, SKUA_WRITE, &out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeFunction(SkuaResidual r, Vec u, Vec f)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &state));
  PetscCall(SkuaResidualEvaluate(r, SKUA_VALUES, &state, u, -1, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeFreeFunction(SkuaResidual r, Vec u, Vec f)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(GatherState(r, u, &state));
  PetscCall(SkuaResidualEvaluate(r, SKUA_VALUES, &state, NULL, 0, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualApplyJacobian(SkuaResidual r, Vec u, Vec v, Vec y)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &state));
  PetscCall(SkuaResidualPrepareDirection(r, v, "v", &state));
  PetscCall(SkuaResidualEvaluate(r, SKUA_DIRECTIONAL, &state, v, 0, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeParameterDerivative(SkuaResidual r, Vec u, PetscInt parameter, Vec g)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &state));
  const int count = SkuaResidualPhysics(r)->kernel->shape.parameters;
  PetscCheck(parameter >= 0 && parameter < count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%s has %d parameters, so no number %" PetscInt_FMT, r->hdr.type_name, count, parameter);
  state.parameter = (int)parameter;
  PetscCall(SkuaResidualEvaluate(r, SKUA_DIRECTIONAL, &state, NULL, 0, g));
  PetscFunctionReturn(PETSC_SUCCESS);
}
