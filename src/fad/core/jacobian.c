/* The assembled Jacobian, made from one list of entries as in MatSetValuesCOO(). Each term has a part of the list: every derivative of
   every grid point, or else one sum for each pair of unknowns that share a site. A fixed unknown has only a 1 on the diagonal, which is in
   the first term's part. */
#include "fad/core/residual.h"

/* As skua_unknowns has them. */
static PetscErrorCode NumberUnknowns(SkuaResidual r, PetscInt length, PetscInt **on_device)
{
  const PetscInt             fields = r->node_size, own = r->nodes.map->n;
  SKUA_HOST_SCOPED PetscInt *global = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(length + 1, &global));
  for (PetscInt node = 0; node < own + r->nodes.ghost_count; node++)
    for (PetscInt c = 0; c < fields; c++)
      global[fields * node + c] = fields * (node < own ? r->nodes.map->rstart + node : r->nodes.ghosts[node - own]) + c;
  for (PetscInt k = 0; k < r->fixed.count; k++) global[r->fixed.unknowns[k]] = -1 - global[r->fixed.unknowns[k]];
  PetscCall(SkuaMallocCopy(r, length, global, on_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static skua_diagonal Diagonal(SkuaResidual r, const SkuaTerm *term)
{
  return (skua_diagonal){term == r->terms ? r->fixed.own : 0, r->fixed.on_device};
}

/* The length of the term's part of the list. */
static int64_t CountEntries(const SkuaTerm *term)
{
  const SkuaShape shape = term->kernel->shape;

  return term->couplings ? skua_couplings_count(term->couplings) : (int64_t)term->mesh.sites * shape.outputs * shape.nodes * shape.fields;
}

static PetscErrorCode PlanAssembly(SkuaResidual r, Mat J)
{
  const PetscInt        length      = r->node_size * SkuaNodesCount(&r->nodes);
  int64_t               derivatives = 0;
  SKUA_SCOPED PetscInt *global      = NULL;
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(SkuaFree(r->derivatives));
  PetscCall(NumberUnknowns(r, length, &global));
  const skua_unknowns unknowns = {length, global};
  for (SkuaTerm *term = r->terms; term < r->terms + r->term_count; term++) {
    skua_couplings_destroy(&term->couplings);
    if ((term->mesh.sites || Diagonal(r, term).count) && !SkuaKernelIsForGrid(term->kernel))
      SkuaCallDevice(r, skua_couplings_create(SkuaTermTable(r, term, SKUA_TO_INPUTS), unknowns, Diagonal(r, term), &term->couplings));
    derivatives += CountEntries(term);
  }
  SkuaCallDevice(r, skua_entries_create(derivatives, &entries));
  for (PetscInt t = 0, done = 0; t < r->term_count; done += (PetscInt)CountEntries(&r->terms[t++])) {
    const SkuaTerm *term = &r->terms[t];

    if (!CountEntries(term)) continue;
    const skua_entries part = {(PetscInt)CountEntries(term), entries.row + done, entries.column + done};
    SkuaCallDevice(r, term->couplings ? skua_couplings_list(term->couplings, unknowns, part)
                                      : skua_list_jacobian(term->kernel->shape, term->mesh.sites, term->mesh.nodes, global, part));
  }
  PetscCall(SkuaAssemblyCreate(J, entries, &r->assembly));
  r->last_matrix.id = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GivePattern(SkuaResidual r, Mat J)
{
  PetscFunctionBegin;
  if (!r->assembly) PetscCall(PlanAssembly(r, J));
  if (J->assembled && r->last_matrix.id == J->hdr.id && r->last_matrix.nonzero_state == J->nonzerostate) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaAssemblyEnsurePattern(r->assembly, J));
  r->last_matrix.id            = J->hdr.id;
  r->last_matrix.nonzero_state = J->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The sites' own matrices exist only a batch at a time. */
static PetscErrorCode Differentiate(SkuaResidual r, const SkuaTerm *term, const SkuaLaunch *state, PetscScalar *values)
{
  const size_t size  = (size_t)SkuaTermTable(r, term, SKUA_TO_INPUTS).count;
  PetscInt     batch = 1;

  PetscFunctionBegin;
  if (!term->couplings) {
    PetscCall(SkuaTermRun(r, term, SKUA_JACOBIAN, state, 0, term->mesh.sites, values));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaTermPlanBatch(term, size * size, &r->matrices, &r->matrices_length, &batch));
  SkuaCallDevice(r, skua_couplings_reset(term->couplings, Diagonal(r, term), r->is_right_side ? 0 : 1, values));
  for (PetscInt first = 0; first < term->mesh.sites; first += batch) {
    const PetscInt count = PetscMin(batch, term->mesh.sites - first);

    PetscCall(SkuaTermRun(r, term, SKUA_JACOBIAN, state, first, count, r->matrices));
    SkuaCallDevice(r, skua_couplings_add(term->couplings, first, count, r->matrices, values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Assemble(SkuaResidual r, Vec u, Mat J)
{
  SkuaLaunch state = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &state));
  if (!r->derivatives) PetscCall(SkuaMalloc(r, SkuaAssemblyCount(r->assembly), &r->derivatives));
  PetscCall(PetscLogEventBegin(skua_events.site_jacobians, r, 0, 0, 0));
  for (PetscInt t = 0, done = 0; t < r->term_count; done += (PetscInt)CountEntries(&r->terms[t++]))
    if (CountEntries(&r->terms[t])) PetscCall(Differentiate(r, &r->terms[t], &state, r->derivatives + done));
  PetscCall(SkuaSynchronize()); /* for the log's time; copying J's values to the host would wait anyway */
  PetscCall(PetscLogEventEnd(skua_events.site_jacobians, r, 0, 0, 0));
  PetscCall(SkuaAssemblySetValues(r->assembly, J, r->derivatives, INSERT_VALUES));
  PetscCall(SkuaMatReassemble(J));
  r->last_matrix.nonzero_state = J->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCheckMatrix(SkuaResidual r, Mat A, const char *name)
{
  const PetscInt rows = r->node_size * r->nodes.map->n;

  PetscFunctionBegin;
  PetscCheck(A->rmap->n == rows && A->cmap->n == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The %s is %" PetscInt_FMT " by %" PetscInt_FMT " on this rank, but the residual has %" PetscInt_FMT " unknowns here", name,
             A->rmap->n, A->cmap->n, rows);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes J the Jacobian at u, or if u is NULL, only gives it the pattern. A plain aij matrix is attached for the length of the call. */
static PetscErrorCode Fill(SkuaResidual r, Vec u, Mat J)
{
  const PetscBool is_plain = (PetscBool)!SkuaMatIsAttached(J);
  PetscBool       is_aij;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)J, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  PetscCheck(is_aij || !is_plain, PETSC_COMM_SELF, PETSC_ERR_SUP, "A Jacobian must be aij or aijskua, not %s",
             J->hdr.type_name ? J->hdr.type_name : "without a type");
  PetscCall(PetscLayoutSetUp(J->rmap));
  PetscCall(PetscLayoutSetUp(J->cmap));
  PetscCall(SkuaResidualCheckMatrix(r, J, "matrix"));
  PetscCall(SkuaMatAttach(J));
  PetscErrorCode error = GivePattern(r, J);
  if (!error && u) error = Assemble(r, u, J);
  if (is_plain) PetscCall(SkuaMatDetach(J));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreateJacobian(SkuaResidual r, Mat *J)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(J, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The matrix's address is NULL");
  const PetscInt fields = r->node_size;
  PetscCall(MatCreate(r->hdr.comm, J));
  PetscCall(MatSetSizes(*J, fields * r->nodes.map->n, fields * r->nodes.map->n, fields * r->nodes.map->N, fields * r->nodes.map->N));
  PetscCall(MatSetBlockSize(*J, r->block_size));
  PetscCall(MatSetType(*J, r->matrix_type));
  PetscCall(Fill(r, NULL, *J));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeJacobian(SkuaResidual r, Vec u, Mat J)
{
  PetscBool is_matrix_free;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCall(SkuaResidualCheckVector(r, u, "u"));
  PetscCheck(J, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The matrix is NULL");
  PetscCall(SkuaMatrixFreeUpdate(r, u, J, &is_matrix_free));
  if (!is_matrix_free) PetscCall(Fill(r, u, J));
  PetscFunctionReturn(PETSC_SUCCESS);
}
