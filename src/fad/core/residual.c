/* The SkuaResidual object, and its settings. */
#include "fad/core/residual.h"
#include "interop/runtime/runtime.h"

PetscErrorCode SkuaResidualCheck(SkuaResidual r)
{
  PetscFunctionBegin;
  PetscCheck(r && r->hdr.classid == skua_events.class_id, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The residual is NULL, or is no SkuaResidual");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreateEmpty(MPI_Comm comm, const SkuaKernel *kernel, SkuaResidual source, PetscInt own_nodes, PetscInt node_size,
                                       SkuaResidual *r)
{
  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  PetscCheck(r, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The residual's address is NULL");
  PetscCall(PetscHeaderCreate(*r, skua_events.class_id, "SkuaResidual", "Residual with exact derivatives", "Skua", comm,
                              SkuaResidualDestroy, NULL));
  PetscCall(PetscObjectChangeTypeName((PetscObject)*r, kernel->name));
  PetscCall(SkuaNodesCreate((*r)->hdr.comm, own_nodes, &(*r)->nodes));
  (*r)->node_size = node_size;
  if (source) {
    PetscCall(PetscObjectReference((PetscObject)source));
    (*r)->source        = source;
    (*r)->is_right_side = source->is_right_side;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  (*r)->physics.kernel = kernel;
  PetscCall(PetscCalloc1(kernel->constants_bytes, (char **)&(*r)->physics.constants));
  PetscCall(PetscCalloc1(kernel->shape.parameters, &(*r)->physics.parameters));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualResetWork(SkuaResidual r)
{
  SkuaLocalField *const fields[] = {&r->u, &r->u_dot, &r->direction, &r->auxiliary};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(fields); k++) PetscCall(SkuaLocalFieldReset(fields[k]));
  for (int k = 0; k < SKUA_DESTINATIONS; k++) {
    skua_pattern_destroy(&r->sums[k].pattern);
    PetscCall(SkuaFree(r->sums[k].outputs));
    PetscCall(SkuaFree(r->sums[k].local));
  }
  PetscCall(SkuaAssemblyDestroy(&r->assembly));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualDestroy(SkuaResidual *residual)
{
  SkuaResidual r = residual ? *residual : NULL;

  PetscFunctionBegin;
  if (!r) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaResidualCheck(r));
  *residual = NULL;
  if (--r->hdr.refct > 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (r->ops->destroy) PetscCall(r->ops->destroy(r));
  PetscCall(SkuaResidualResetWork(r));
  for (PetscInt t = 0; t < r->term_count; t++) SkuaTermLeave(&r->terms[t]);
  void *const on_device[] = {r->essential, r->essential_rates, r->derivatives,  r->jets,
                             r->matrices,  r->fixed.on_device, r->fixed.values, r->needs_repair};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(on_device); k++) SkuaCallDevice(r, skua_free(on_device[k]));
  PetscCall(SkuaNodesDestroy(&r->nodes));
  PetscCall(SkuaNodesDestroy(&r->auxiliary_nodes));
  PetscCall(VecDestroy(&r->fields));
  PetscCall(VecDestroy(&r->transfer_scale));
  PetscCall(VecDestroy(&r->rate));
  PetscCall(MatDestroy(&r->transfer));
  PetscCall(PetscFree(r->terms));
  PetscCall(PetscFree(r->matrix_type));
  PetscCall(PetscFree(r->fixed.unknowns));
  PetscCall(PetscFree(r->physics.constants));
  PetscCall(PetscFree(r->physics.parameters));
  PetscCall(SkuaResidualDestroy(&r->source));
  PetscCall(PetscHeaderDestroy(&r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetConstants(SkuaResidual r, const void *constants, size_t bytes)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  SkuaPhysics *physics = SkuaResidualPhysics(r);
  PetscCheck(constants && bytes == physics->kernel->constants_bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "%s takes a struct of %zu bytes, and was given %zu", physics->kernel->name, physics->kernel->constants_bytes,
             constants ? bytes : 0);
  PetscCall(PetscMemcpy(physics->constants, constants, bytes));
  physics->boundary_state++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetParameters(SkuaResidual r, PetscInt count, const PetscScalar parameters[])
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  const SkuaPhysics *physics = SkuaResidualPhysics(r);
  PetscCheck(count == physics->kernel->shape.parameters && (parameters || !count), PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "%s takes %d parameters, and was given %" PetscInt_FMT, physics->kernel->name, physics->kernel->shape.parameters,
             parameters ? count : 0);
  PetscCall(PetscArraycpy(physics->parameters, parameters, count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetTime(SkuaResidual r, PetscReal time, Vec u_dot, PetscReal shift)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  if (u_dot) PetscCall(SkuaResidualCheckVector(r, u_dot, "u_dot"));
  PetscCall(PetscObjectReference((PetscObject)u_dot));
  PetscCall(VecDestroy(&r->rate));
  r->rate  = u_dot;
  r->time  = time;
  r->shift = shift;
  PetscFunctionReturn(PETSC_SUCCESS);
}
