/* Terms on elements that the program lists. */
#include "fad/core/residual.h"

PetscErrorCode SkuaResidualAddElements(SkuaResidual r, const SkuaKernel *kernel, PetscInt elements, const PetscInt unknowns[],
                                       PetscInt data_size, const PetscScalar data[])
{
  SKUA_HOST_SCOPED PetscInt *nodes = NULL;
  PetscInt                   length;
  SKUA_TERM(term, kernel);

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCall(SkuaKernelCheck(kernel, SKUA_ELEMENT, r));
  PetscCheck(elements >= 0 && data_size >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A count is negative: %" PetscInt_FMT " elements, with %" PetscInt_FMT " numbers each", elements, data_size);
  PetscCheck(!elements || unknowns, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The elements' unknowns are NULL");
  PetscCheck(!elements || !data_size || data, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The elements' data are NULL");
  PetscCall(PetscIntCast((PetscInt64)elements * kernel->shape.nodes, &length));
  PetscCall(PetscMalloc1(length, &nodes));
  for (PetscInt k = 0; k < length; k++) {
    PetscCheck(unknowns[k] < r->node_size * r->nodes.map->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Element %" PetscInt_FMT " has unknown %" PetscInt_FMT ", but the vector has only %" PetscInt_FMT, k / kernel->shape.nodes,
               unknowns[k], r->node_size * r->nodes.map->N);
    nodes[k] = PetscMax(unknowns[k], -1);
  }
  term.mesh.sites     = elements;
  term.mesh.data_size = (int)data_size;
  PetscCall(SkuaMallocCopy(r, (size_t)elements * (size_t)data_size, data, &term.mesh.data));
  PetscCall(SkuaResidualAppendTerm(r, &term, nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreateElements(Vec u, const SkuaKernel *kernel, PetscInt elements, const PetscInt unknowns[], PetscInt data_size,
                                          const PetscScalar data[], SkuaResidual *residual)
{
  PetscFunctionBegin;
  PetscCheck(u && kernel && residual, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector, the kernel or the residual's address is NULL");
  PetscCall(SkuaKernelCheck(kernel, SKUA_ELEMENT, NULL));
  PetscCall(SkuaResidualCreateEmpty(PetscObjectComm((PetscObject)u), kernel, NULL, u->map->n, 1, residual));
  PetscCall(PetscStrallocpy(SkuaVecIsAttached(u) ? MATAIJSKUA : MATAIJ, &(*residual)->matrix_type));
  PetscCall(VecGetBlockSize(u, &(*residual)->block_size));
  const PetscErrorCode error = SkuaResidualAddElements(*residual, kernel, elements, unknowns, data_size, data);
  if (error) PetscCall(SkuaResidualDestroy(residual));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
