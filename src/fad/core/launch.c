/* Runs one term's kernel. For cells and faces, that comes between the library's kernels that interpolate and integrate. */
#include "fad/core/residual.h"

static PetscErrorCode Start(SkuaResidual r, const SkuaKernel *kernel, SkuaRun *run, SkuaLaunch *launch)
{
  const char *failure = NULL;

  PetscFunctionBegin;
  SkuaCallDevice(r, skua_run_residual(run, launch, &failure));
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_GPU, "The kernel of %s failed: %s", kernel->name, failure);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Launch(SkuaResidual r, const SkuaKernel *kernel, SkuaTask task, SkuaLaunch *launch)
{
  PetscFunctionBegin;
  if (!r->needs_repair) PetscCall(SkuaMallocCopy(r, 1, &r->launches, &r->needs_repair));
  launch->needs_repair = r->needs_repair;
  launch->number       = ++r->launches;
  launch->device       = SkuaDeviceInUse();
  launch->threads      = SkuaDeviceThreads();
  launch->is_jacobian  = task == SKUA_JACOBIAN;
  launch->is_adjoint   = task == SKUA_ADJOINT;
  if (task == SKUA_VALUES || task == SKUA_OBJECTIVE) {
    PetscCall(Start(r, kernel, kernel->values, launch));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (task != SKUA_ADJOINT) PetscCall(Start(r, kernel, task == SKUA_JACOBIAN ? kernel->jacobian : kernel->directional, launch));
  if (kernel->abi > 1) PetscCall(Start(r, kernel, kernel->repair, launch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The launch for the term's sites from `first` on, at that state. */
static SkuaLaunch Combine(const SkuaTerm *term, const SkuaLaunch *state, PetscInt first, PetscInt count)
{
  const size_t points_before = (size_t)first * (size_t)term->mesh.points;
  SkuaLaunch   launch        = term->mesh;

  launch.constants      = state->constants;
  launch.parameters     = state->parameters;
  launch.u              = state->u;
  launch.u_dot          = state->u_dot;
  launch.auxiliary      = state->auxiliary;
  launch.time           = state->time;
  launch.shift          = state->shift;
  launch.direction      = state->direction;
  launch.parameter      = state->parameter;
  launch.varied         = state->varied;
  launch.record_size    = state->record_size;
  launch.reads_constant = state->reads_constant;
  launch.first_site     = first;
  launch.sites          = count * term->mesh.points;
  if (state->records) launch.records = state->records + points_before * (size_t)launch.record_size;
  if (launch.data) launch.data += points_before * (size_t)launch.data_size;
  if (launch.sides) launch.sides += first;
  return launch;
}

PetscErrorCode SkuaTermPlanBatch(const SkuaTerm *term, size_t numbers, PetscScalar **space, size_t *length, PetscInt *sites)
{
  const size_t fit =
      term->kernel->abi < 3 ? SIZE_MAX : PetscMax(skua_batch_bytes() / sizeof(**space) / numbers, 1); /* they lack first_site */

  PetscFunctionBegin;
  *sites = (PetscInt)PetscMin(fit, (size_t)term->mesh.sites);
  if (*length >= numbers * (size_t)*sites) PetscFunctionReturn(PETSC_SUCCESS);
  *length = 0;
  PetscCall(SkuaFree(*space));
  PetscCall(SkuaMalloc(NULL, numbers * (size_t)*sites, space));
  *length = numbers * (size_t)*sites;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows of jets that the kernel writes, and the numbers that each cell ends up with. */
static void CountResults(const SkuaTerm *term, SkuaTask task, SkuaVariable varied, size_t *rows, size_t *numbers)
{
  const SkuaShape shape = term->kernel->shape;
  const size_t    size  = (size_t)term->basis.size;

  *rows    = (size_t)shape.outputs * (task == SKUA_JACOBIAN ? (size_t)shape.outputs : 1);
  *numbers = task == SKUA_JACOBIAN ? size * size : task == SKUA_OBJECTIVE ? (size_t)shape.fields : size;
  if (task == SKUA_ADJOINT && varied == SKUA_PARAMETERS) *rows = *numbers = (size_t)shape.parameters;
  if (task == SKUA_ADJOINT && varied == SKUA_AUXILIARY) {
    *rows    = (size_t)term->kernel->auxiliary * (size_t)(shape.dimension + 1);
    *numbers = (size_t)term->auxiliary.basis.size;
  }
}

/* Replaces each of the launch's local vectors by its jets, which it takes from `space`. Sets launch->out to the space that is left. */
static PetscErrorCode Interpolate(SkuaResidual r, const SkuaTerm *term, skua_cells cells, PetscScalar *space, SkuaLaunch *launch)
{
  const size_t    first           = (size_t)launch->first_site;
  const PetscInt *nodes           = term->mesh.nodes + first * (size_t)term->basis.size,
                 *auxiliary_nodes = term->kernel->auxiliary ? term->auxiliary.nodes + first * (size_t)term->auxiliary.basis.size : NULL;
  const struct {
    const skua_scalar    **array;
    const skua_tabulation *basis;
    const PetscInt        *nodes;
    const PetscScalar     *essential;
  } inputs[] = {{&launch->coordinates, &term->geometry, NULL, NULL},
                {&launch->u, &term->basis, nodes, r->essential},
                {&launch->u_dot, &term->basis, nodes, r->essential_rates},
                {&launch->direction, &term->basis, nodes, NULL},
                {&launch->auxiliary, &term->auxiliary.basis, auxiliary_nodes, NULL}};

  PetscFunctionBegin;
  launch->coordinates += first * (size_t)term->geometry.size;
  if (!auxiliary_nodes) launch->auxiliary = NULL;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(inputs); k++) {
    const skua_tabulation basis            = *inputs[k].basis;
    const int             with_derivatives = inputs[k].array != &launch->u_dot;

    if (!*inputs[k].array) continue;
    SkuaCallDevice(r, skua_interpolate_jets(basis, cells, (skua_coefficients){inputs[k].nodes, *inputs[k].array, inputs[k].essential},
                                            with_derivatives, space));
    *inputs[k].array = space;
    space += (size_t)launch->sites * (size_t)basis.components * (size_t)(with_derivatives ? basis.dimension + 1 : 1);
  }
  launch->out = space;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static skua_status Integrate(const SkuaTerm *term, SkuaTask task, skua_cells cells, const SkuaLaunch *launch, PetscScalar *out)
{
  const SkuaShape shape = term->kernel->shape;

  if (task == SKUA_JACOBIAN) return skua_integrate_matrices(term->basis, cells, launch->out, out);
  if (task == SKUA_OBJECTIVE) return skua_add_up_points(cells.count, launch->points, shape.fields, shape.dimension + 1, launch->out, out);
  if (task != SKUA_ADJOINT || launch->varied == SKUA_UNKNOWNS) return skua_integrate_jets(term->basis, cells, launch->out, out);
  if (launch->varied == SKUA_AUXILIARY) return skua_integrate_jets(term->auxiliary.basis, cells, launch->out, out);
  return skua_add_up_points(cells.count, launch->points, shape.parameters, 1, launch->out, out);
}

static PetscErrorCode RunCells(SkuaResidual r, const SkuaTerm *term, SkuaTask task, const SkuaLaunch *state, PetscInt first, PetscInt count,
                               PetscScalar *out)
{
  const SkuaShape shape = term->kernel->shape;
  const int       inputs =
      (shape.dimension + term->kernel->auxiliary) * (shape.dimension + 1) + (state->direction ? 2 : 1) * shape.outputs + shape.fields;
  size_t   rows, numbers;
  PetscInt batch = 1;

  PetscFunctionBegin;
  CountResults(term, task, state->varied, &rows, &numbers);
  PetscCall(SkuaTermPlanBatch(term, ((size_t)inputs + rows) * (size_t)term->mesh.points, &r->jets, &r->jets_length, &batch));
  for (PetscInt done = 0; done < count; done += batch) {
    SkuaLaunch       launch = Combine(term, state, first + done, PetscMin(batch, count - done));
    const skua_cells cells  = {launch.sites / launch.points, launch.sides};

    PetscCall(Interpolate(r, term, cells, r->jets, &launch));
    PetscCall(Launch(r, term->kernel, task, &launch));
    SkuaCallDevice(r, Integrate(term, task, cells, &launch, out + (size_t)done * numbers));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTermRun(SkuaResidual r, const SkuaTerm *term, SkuaTask task, const SkuaLaunch *state, PetscInt first, PetscInt count,
                           PetscScalar *out)
{
  PetscFunctionBegin;
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  if (SkuaKernelIsForPlex(term->kernel)) {
    PetscCall(RunCells(r, term, task, state, first, count, out));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  SkuaLaunch launch = Combine(term, state, first, count);
  launch.nodes += (size_t)first * (size_t)term->kernel->shape.nodes;
  launch.auxiliary_size = SkuaTermTable(r, term, SKUA_TO_AUXILIARY).size;
  launch.out            = out;
  if (SkuaKernelIsForGrid(term->kernel)) r->last_on_grid = launch;
  PetscCall(Launch(r, term->kernel, task, &launch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* F is computed again, on the state that is still gathered, with that point under watch. */
PetscErrorCode SkuaResidualExplainNaN(SkuaResidual r, PetscInt unknown)
{
  const SkuaKernel        *kernel    = SkuaResidualPhysics(r)->kernel;
  SkuaLaunch               launch    = r->last_on_grid;
  SKUA_SCOPED PetscScalar *f         = NULL;
  SKUA_SCOPED int         *stray     = NULL;
  int                      offset[3] = {0, 0, 0};
  long                     point[3];

  PetscFunctionBegin;
  if (!SkuaKernelIsForGrid(kernel) || r->has_explained_nan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMalloc(r, launch.sites * kernel->shape.outputs, &f));
  PetscCall(SkuaMallocCopy(r, 3, offset, &stray));
  launch.out     = f;
  launch.stray   = stray;
  launch.watched = unknown / kernel->shape.fields;
  PetscCall(Launch(r, kernel, SKUA_VALUES, &launch));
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
