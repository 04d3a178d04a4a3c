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

PetscErrorCode SkuaResidualCreateEmpty(MPI_Comm comm, const SkuaKernel *kernel, SkuaResidual *r)
{
  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  PetscCheck(r, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The residual's address is NULL");
  PetscCheck(!kernel ||
                 (kernel->abi <= SKUA_KERNEL_ABI && kernel->index_bytes == sizeof(PetscInt) && !strcmp(kernel->backend(), skua_backend())),
             PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "The residual was compiled for another build of Skua than this one (%s, %d-bit indices). Compile it again", skua_backend(),
             (int)(8 * sizeof(PetscInt)));
  PetscCall(PetscHeaderCreate(*r, skua_events.class_id, "SkuaResidual", "Residual with exact derivatives", "Skua", comm,
                              SkuaResidualDestroy, NULL));
  if (!kernel) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectChangeTypeName((PetscObject)*r, kernel->name));
  (*r)->physics.kernel = kernel;
  PetscCall(PetscCalloc1(kernel->constants_bytes, (char **)&(*r)->physics.constants));
  PetscCall(PetscCalloc1(kernel->shape.parameters, &(*r)->physics.parameters));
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
  SkuaLocalField *const fields[] = {&r->u, &r->u_dot, &r->direction, &r->auxiliary};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(fields); k++) PetscCall(SkuaLocalFieldReset(fields[k]));
  const void *const on_device[] = {r->mesh.nodes,      r->mesh.data,    r->outputs,     r->derivatives,
                                   r->fixed.on_device, r->fixed.values, r->needs_repair};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(on_device); k++) SkuaCallDevice(r, skua_free((void *)on_device[k]));
  skua_pattern_destroy(&r->sum_of_outputs);
  PetscCall(SkuaAssemblyDestroy(&r->assembly));
  PetscCall(PetscLayoutDestroy(&r->nodes));
  PetscCall(VecDestroy(&r->fields));
  PetscCall(VecDestroy(&r->transfer_scale));
  PetscCall(VecDestroy(&r->rate));
  PetscCall(MatDestroy(&r->transfer));
  PetscCall(PetscFree(r->ghost_nodes));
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
  const SkuaPhysics *physics = SkuaResidualPhysics(r);
  PetscCheck(constants && bytes == physics->kernel->constants_bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "%s takes a struct of %zu bytes, and was given %zu", physics->kernel->name, physics->kernel->constants_bytes,
             constants ? bytes : 0);
  PetscCall(PetscMemcpy(physics->constants, constants, bytes));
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
