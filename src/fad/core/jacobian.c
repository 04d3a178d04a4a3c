/* The assembled Jacobian, made from one list of entries as in MatSetValuesCOO(). The list has every derivative of every site, and then
   a 1 on the diagonal for each fixed unknown. Derivatives in a fixed unknown's row or column get the index -1, which drops them. */
#include "fad/core/residual.h"
#include "interop/vector/elementwise.h"
#include "interop/fad/sites.h"

/* The global number of each local unknown, or -1 if it is fixed; then those of the rank's own fixed ones. */
static PetscErrorCode NumberUnknowns(SkuaResidual r, PetscInt length, PetscInt **on_device)
{
  const PetscInt fields = SkuaResidualShape(r).fields, own = r->nodes->n;
  PetscInt      *global;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(length + r->fixed.own + 1, &global));
  for (PetscInt node = 0; node < own + r->ghost_count; node++)
    for (PetscInt c = 0; c < fields; c++)
      global[fields * node + c] = fields * (node < own ? r->nodes->rstart + node : r->ghost_nodes[node - own]) + c;
  for (PetscInt k = 0; k < r->fixed.own; k++) global[length + k] = r->nodes->rstart + r->fixed.unknowns[k];
  for (PetscInt k = 0; k < r->fixed.count; k++) global[r->fixed.unknowns[k]] = -1;
  const PetscErrorCode error = SkuaMallocCopy(r, length + r->fixed.own, global, on_device);
  PetscCall(PetscFree(global));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanAssembly(SkuaResidual r, Mat J)
{
  const SkuaShape       shape       = SkuaResidualShape(r);
  const PetscInt        length      = shape.fields * (r->nodes->n + r->ghost_count);
  const int64_t         derivatives = (int64_t)r->mesh.sites * shape.outputs * shape.nodes * shape.fields;
  SKUA_SCOPED PetscInt *global      = NULL;
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(SkuaFree(r->derivatives));
  PetscCall(NumberUnknowns(r, length, &global));
  SkuaCallDevice(r, skua_entries_create(derivatives + r->fixed.own, &entries));
  SkuaCallDevice(r, skua_list_jacobian(shape, r->mesh.sites, r->mesh.nodes, global, entries));
  for (int k = 0; k < 2 && r->fixed.own; k++)
    SkuaCallDevice(
        r, skua_start_copy((k ? entries.column : entries.row) + derivatives, global + length, (size_t)r->fixed.own * sizeof(PetscInt)));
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

static PetscErrorCode Assemble(SkuaResidual r, Vec u, Mat J)
{
  const PetscInt count  = SkuaAssemblyCount(r->assembly);
  SkuaLaunch     launch = {.sites = 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualPrepare(r, u, &launch));
  if (!r->derivatives) {
    PetscCall(SkuaMalloc(r, count, &r->derivatives));
    if (r->fixed.own) SkuaCallDevice(r, skua_fill_strided(r->fixed.own, 1, 1, r->derivatives + count - r->fixed.own));
  }
  launch.out         = r->derivatives;
  launch.is_jacobian = 1;
  PetscCall(PetscLogEventBegin(skua_events.site_jacobians, r, 0, 0, 0));
  PetscCall(SkuaResidualLaunch(r, SkuaResidualPhysics(r)->kernel->jacobian, &launch));
  PetscCall(SkuaSynchronize()); /* for the log's time; copying J's values to the host would wait anyway */
  PetscCall(PetscLogEventEnd(skua_events.site_jacobians, r, 0, 0, 0));
  PetscCall(SkuaAssemblySetValues(r->assembly, J, r->derivatives, INSERT_VALUES));
  PetscCall(SkuaMatReassemble(J));
  r->last_matrix.nonzero_state = J->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes J the Jacobian at u, or if u is NULL, only gives it the pattern. A plain aij matrix is attached for the length of the call. */
static PetscErrorCode Fill(SkuaResidual r, Vec u, Mat J)
{
  const PetscBool is_plain = (PetscBool)!SkuaMatIsAttached(J);
  const PetscInt  rows     = SkuaResidualShape(r).fields * r->nodes->n;
  PetscBool       is_aij;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)J, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  PetscCheck(is_aij || !is_plain, PETSC_COMM_SELF, PETSC_ERR_SUP, "A Jacobian must be aij or aijskua, not %s",
             J->hdr.type_name ? J->hdr.type_name : "without a type");
  PetscCall(PetscLayoutSetUp(J->rmap));
  PetscCall(PetscLayoutSetUp(J->cmap));
  PetscCheck(J->rmap->n == rows && J->cmap->n == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The matrix is %" PetscInt_FMT " by %" PetscInt_FMT " on this rank, but the residual has %" PetscInt_FMT " unknowns here",
             J->rmap->n, J->cmap->n, rows);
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
  const PetscInt fields = SkuaResidualShape(r).fields;
  PetscCall(MatCreate(r->hdr.comm, J));
  PetscCall(MatSetSizes(*J, fields * r->nodes->n, fields * r->nodes->n, fields * r->nodes->N, fields * r->nodes->N));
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
