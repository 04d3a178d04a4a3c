/* Runs a residual's kernels, and computes the results that are vectors: F, J v and dF/dp. */
#include "fad/core/residual.h"
#include "interop/vector/elementwise.h"
#include "interop/runtime/runtime.h"
#include "interop/fad/dirichlet.h"
#include "interop/fad/sites.h"

PetscErrorCode SkuaResidualCheckVector(SkuaResidual r, Vec v, const char *name)
{
  const PetscInt fields = SkuaResidualShape(r).fields;

  PetscFunctionBegin;
  PetscCheck(v, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector %s is NULL", name);
  PetscCheck(v->map->n == fields * r->nodes->n && v->map->N == fields * r->nodes->N, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The vector %s has %" PetscInt_FMT " entries (%" PetscInt_FMT " on this rank), but the residual has %" PetscInt_FMT
             " unknowns (%" PetscInt_FMT ")",
             name, v->map->N, v->map->n, fields * r->nodes->N, fields * r->nodes->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherUnknowns(SkuaResidual r, Vec v, const char *name, SkuaLocalField *field)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheckVector(r, v, name));
  PetscCall(SkuaLocalFieldGather(r, v, SkuaResidualShape(r).fields, field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* SkuaResidualPrepare(), but for the Dirichlet values. */
static PetscErrorCode GatherState(SkuaResidual r, Vec u, SkuaLaunch *launch)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCall(GatherUnknowns(r, u, "u", &r->u));
  if (r->rate) PetscCall(GatherUnknowns(r, r->rate, "u_dot", &r->u_dot));
  PetscCall(SkuaResidualUpdateAuxiliary(r));
  if (r->fields) PetscCall(SkuaLocalFieldGather(r, r->fields, r->fields->map->N / r->nodes->N, &r->auxiliary));
  *launch                = r->mesh;
  launch->constants      = SkuaResidualPhysics(r)->constants;
  launch->parameters     = SkuaResidualPhysics(r)->parameters;
  launch->u              = r->u.values;
  launch->u_dot          = r->rate ? r->u_dot.values : NULL;
  launch->auxiliary      = r->auxiliary.values;
  launch->auxiliary_size = (int)r->auxiliary.size;
  launch->time           = r->time;
  launch->shift          = r->shift;
  launch->parameter      = -1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sites see the Dirichlet values in place of the fixed unknowns. A time step moves u_dot by `shift` times as much as u, so the same is
   done here. Then no site depends on a fixed unknown, and the shifted Jacobian is exact without their columns. */
PetscErrorCode SkuaResidualPrepare(SkuaResidual r, Vec u, SkuaLaunch *launch)
{
  PetscFunctionBegin;
  PetscCall(GatherState(r, u, launch));
  SkuaCallDevice(
      r, skua_impose_values(r->fixed.count, r->fixed.on_device, r->fixed.values, r->shift, r->u.values, r->rate ? r->u_dot.values : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Start(SkuaResidual r, SkuaRun *run, SkuaLaunch *launch)
{
  const char *failure = NULL;

  PetscFunctionBegin;
  SkuaCallDevice(r, skua_run_residual(run, launch, &failure));
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_GPU, "The kernel of %s failed: %s", r->hdr.type_name, failure);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualLaunch(SkuaResidual r, SkuaRun *run, SkuaLaunch *launch)
{
  const SkuaKernel *kernel = SkuaResidualPhysics(r)->kernel;

  PetscFunctionBegin;
  if (!launch->sites) PetscFunctionReturn(PETSC_SUCCESS);
  if (!r->needs_repair) PetscCall(SkuaMallocCopy(r, 1, &r->launches, &r->needs_repair));
  launch->needs_repair = r->needs_repair;
  launch->number       = ++r->launches;
  launch->device       = SkuaDeviceInUse();
  launch->threads      = SkuaDeviceThreads();
  r->last_launch       = *launch;
  PetscCall(Start(r, run, launch));
  if (run != kernel->values && kernel->abi > 1) PetscCall(Start(r, kernel->repair, launch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Plans how the elements' outputs are added up for each local unknown, in a fixed order. That is the assembly of a matrix with one
   column, whose entries are the outputs. A zero for every unknown follows them, so that one that no element has still gets a sum. */
static PetscErrorCode SetUpSum(SkuaResidual r)
{
  const PetscInt outputs = r->mesh.sites * SkuaResidualShape(r).outputs, unknowns = r->nodes->n + r->ghost_count;
  PetscInt      *numbers;
  SKUA_ENTRIES(each);
  SKUA_SCOPED PetscInt *zeros = NULL;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(PetscMax(outputs, unknowns), &numbers));
  PetscCall(SkuaMallocCopy(r, PetscMax(outputs, unknowns), numbers, &zeros));
  for (PetscInt i = 0; i < unknowns; i++) numbers[i] = i;
  PetscCall(SkuaMallocCopy(r, unknowns, numbers, &each.row));
  PetscCall(PetscFree(numbers));
  PetscCall(SkuaFree(r->outputs));
  PetscCall(SkuaMalloc(r, (size_t)outputs + (size_t)unknowns, &r->outputs));
  if (unknowns) SkuaCallDevice(r, skua_fill_strided(unknowns, 1, 0, r->outputs + outputs));
  const skua_entries parts[] = {{outputs, (PetscInt *)r->mesh.nodes, zeros}, {unknowns, each.row, zeros}};
  SkuaCallDevice(r, skua_pattern_create(parts, (skua_window){.rows = unknowns, .end_column = 1}, &r->sum_of_outputs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs the elements, and adds their outputs into the owners' entries of `result`. The local u is no longer needed, and holds the sums. */
static PetscErrorCode RunElements(SkuaResidual r, SkuaRun *run, SkuaLaunch *launch, PetscScalar *result)
{
  const PetscInt own = r->nodes->n, outputs = r->mesh.sites * SkuaResidualShape(r).outputs;
  PetscScalar   *sums = r->u.values;

  PetscFunctionBegin;
  if (!r->sum_of_outputs) PetscCall(SetUpSum(r));
  launch->out = r->outputs;
  PetscCall(SkuaResidualLaunch(r, run, launch));
  if (sums) SkuaCallDevice(r, skua_pattern_gather(r->sum_of_outputs, r->outputs, r->outputs + outputs, false, sums));
  if (r->u.halo) PetscCall(SkuaHaloReverseBegin(r->u.halo, sums ? sums + own : NULL));
  SkuaCallDevice(r, skua_start_copy(result, sums, (size_t)own * sizeof(*sums)));
  if (r->u.halo) PetscCall(SkuaHaloReverseEnd(r->u.halo, result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs a kernel into `result`. A fixed unknown's result is its entry of `from`, if any, plus `factor` times its Dirichlet value. */
static PetscErrorCode Evaluate(SkuaResidual r, SkuaRun *run, SkuaLaunch *launch, Vec from, PetscScalar factor, Vec result)
{
  PetscScalar *out, *fd = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheckVector(r, result, "for the result"));
  PetscCheck(result != from, PETSC_COMM_SELF, PETSC_ERR_ARG_IDN, "The result needs a vector of its own");
  PetscCall(SkuaVecOpen(result, SKUA_WRITE, &out));
  launch->out = out;
  PetscCall(SkuaResidualShape(r).stencil == SKUA_ELEMENT ? RunElements(r, run, launch, out) : SkuaResidualLaunch(r, run, launch));
  if (from && r->fixed.own) PetscCall(SkuaVecOpen(from, SKUA_READ, &fd));
  SkuaCallDevice(r, skua_fix_values(r->fixed.own, r->fixed.on_device, fd, factor, r->fixed.values, out));
  if (fd) PetscCall(SkuaVecClose(from, SKUA_READ, &fd));
  PetscCall(SkuaVecClose(result, SKUA_WRITE, &out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeFunction(SkuaResidual r, Vec u, Vec f)
{
  SkuaLaunch launch = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &launch));
  PetscCall(Evaluate(r, SkuaResidualPhysics(r)->kernel->values, &launch, u, -1, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeFreeFunction(SkuaResidual r, Vec u, Vec f)
{
  SkuaLaunch launch = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(GatherState(r, u, &launch));
  PetscCall(Evaluate(r, SkuaResidualPhysics(r)->kernel->values, &launch, NULL, 0, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetFixedEntries(SkuaResidual r, Vec from, PetscScalar factor, Vec to)
{
  PetscScalar *fd = NULL, *td;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheckVector(r, to, "for the result"));
  if (from) PetscCall(SkuaResidualCheckVector(r, from, "u"));
  if (from) PetscCall(SkuaVecOpen(from, SKUA_READ, &fd));
  PetscCall(SkuaVecOpen(to, SKUA_READ_WRITE, &td));
  SkuaCallDevice(r, skua_fix_values(r->fixed.own, r->fixed.on_device, fd, factor, r->fixed.values, td));
  PetscCall(SkuaVecClose(to, SKUA_READ_WRITE, &td));
  if (from) PetscCall(SkuaVecClose(from, SKUA_READ, &fd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualApplyJacobian(SkuaResidual r, Vec u, Vec v, Vec y)
{
  SkuaLaunch launch = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &launch));
  PetscCall(GatherUnknowns(r, v, "v", &r->direction));
  SkuaCallDevice(r, skua_fix_values(r->fixed.count, r->fixed.on_device, NULL, 0, r->fixed.values, r->direction.values));
  launch.direction = r->direction.values;
  PetscCall(Evaluate(r, SkuaResidualPhysics(r)->kernel->directional, &launch, v, 0, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeParameterDerivative(SkuaResidual r, Vec u, PetscInt parameter, Vec g)
{
  SkuaLaunch launch = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &launch));
  PetscCheck(parameter >= 0 && parameter < SkuaResidualShape(r).parameters, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%s has %d parameters, so no number %" PetscInt_FMT, r->hdr.type_name, SkuaResidualShape(r).parameters, parameter);
  launch.parameter = (int)parameter;
  PetscCall(Evaluate(r, SkuaResidualPhysics(r)->kernel->directional, &launch, NULL, 0, g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* F is computed again, on the state that is still gathered, with that point under watch. */
PetscErrorCode SkuaResidualExplainNaN(SkuaResidual r, PetscInt unknown)
{
  const SkuaKernel        *kernel    = SkuaResidualPhysics(r)->kernel;
  SkuaLaunch               launch    = r->last_launch;
  SKUA_SCOPED PetscScalar *f         = NULL;
  SKUA_SCOPED int         *stray     = NULL;
  int                      offset[3] = {0, 0, 0};
  long                     point[3];

  PetscFunctionBegin;
  if (kernel->shape.stencil == SKUA_ELEMENT || r->has_explained_nan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMalloc(r, launch.sites * kernel->shape.outputs, &f));
  PetscCall(SkuaMallocCopy(r, 3, offset, &stray));
  launch.out     = f;
  launch.stray   = stray;
  launch.watched = unknown / kernel->shape.fields;
  PetscCall(SkuaResidualLaunch(r, kernel->values, &launch));
  PetscCall(SkuaCopyToHost(offset, stray, sizeof(offset)));
  if (!offset[0] && !offset[1] && !offset[2]) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt d = 0, rest = launch.watched; d < 3; rest /= launch.extent[d++]) point[d] = launch.corner[d] + rest % launch.extent[d];
  PetscCall(PetscErrorPrintf("%s is not finite at the point (%ld, %ld, %ld), which asks for the neighbour at the offset (%d, %d, %d). That "
                             "is outside its %s stencil of width %d\n",
                             kernel->name, point[0], point[1], point[2], offset[0], offset[1], offset[2],
                             kernel->shape.stencil == SKUA_BOX ? "box" : "star", kernel->shape.width));
  r->has_explained_nan = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
