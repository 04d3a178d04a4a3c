/* A residual's list of terms, and the numbers that their sites keep. */
#include "fad/core/residual.h"

/* The function that makes a residual from such a kernel, and what its sites are called. */
static void Describe(SkuaStencil stencil, const char **sites, const char **maker)
{
  const PetscBool on_plex = (PetscBool)(stencil == SKUA_PLEX_CELL || stencil == SKUA_PLEX_FACE);

  *sites = on_plex ? "a DMPlex" : stencil == SKUA_ELEMENT ? "elements" : "grid points";
  *maker = on_plex ? "Plex" : stencil == SKUA_ELEMENT ? "Elements" : "DMDA";
}

PetscErrorCode SkuaKernelCheck(const SkuaKernel *kernel, SkuaStencil stencil, SkuaResidual r)
{
  const char *sites, *maker, *wanted;

  PetscFunctionBegin;
  PetscCheck(kernel, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The kernel is NULL");
  PetscCheck(kernel->abi <= SKUA_KERNEL_ABI && kernel->index_bytes == sizeof(PetscInt) && !strcmp(kernel->backend(), skua_backend()),
             PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "The residual was compiled for another build of Skua than this one (%s, %d-bit indices). Compile it again", skua_backend(),
             (int)(8 * sizeof(PetscInt)));
  const size_t scalar_bytes = kernel->abi < 3 ? sizeof(double) : (size_t)kernel->scalar_bytes;
  PetscCheck(scalar_bytes == sizeof(PetscScalar), PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "%s was compiled for %zu-bit scalars, and this PETSc has %zu-bit ones. Compile it again", kernel->name, 8 * scalar_bytes,
             8 * sizeof(PetscScalar));
  Describe(stencil, &wanted, &maker);
  Describe(kernel->shape.stencil, &sites, &maker);
  PetscCheck(!strcmp(sites, wanted), PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP, "%s is for %s: use SkuaResidualCreate%s()", kernel->name, sites,
             maker);
  if (!r) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaResidualCheck(r));
  const SkuaKernel *first = SkuaResidualPhysics(r)->kernel;
  PetscCheck(kernel->constants_bytes == first->constants_bytes && kernel->shape.parameters == first->shape.parameters, PETSC_COMM_SELF,
             PETSC_ERR_ARG_INCOMP,
             "Terms share their constants and parameters, but %s takes %zu bytes and %d parameters, and %s takes %zu and %d", kernel->name,
             kernel->constants_bytes, kernel->shape.parameters, first->name, first->constants_bytes, first->shape.parameters);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaTabulationLeave(skua_tabulation *basis)
{
  SkuaFreeScoped(&basis->first);
  SkuaFreeScoped(&basis->by_function);
  SkuaFreeScoped(&basis->by_point);
}

void SkuaTermLeave(SkuaTerm *term)
{
  SkuaLaunch *const mesh        = &term->mesh;
  void *const       on_device[] = {&mesh->nodes,   &mesh->data,  &mesh->coordinates,    &mesh->weights,
                                   &mesh->normals, &mesh->sides, &term->auxiliary.nodes};

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(on_device); k++) SkuaFreeScoped(on_device[k]);
  skua_couplings_destroy(&term->couplings);
  SkuaTabulationLeave(&term->basis);
  SkuaTabulationLeave(&term->geometry);
  SkuaTabulationLeave(&term->auxiliary.basis);
  SkuaHostLeave(&term->cells);
  SkuaHostLeave(&term->label);
}

skua_table SkuaTermTable(SkuaResidual r, const SkuaTerm *term, SkuaDestination destination)
{
  const SkuaShape shape = term->kernel->shape;
  const PetscInt  sites = term->mesh.sites;

  if (SkuaKernelIsForPlex(term->kernel))
    return destination == SKUA_TO_AUXILIARY ? (skua_table){sites, term->auxiliary.nodes, term->auxiliary.basis.size, 1}
                                            : (skua_table){sites, term->mesh.nodes, term->basis.size, 1};
  if (destination == SKUA_TO_AUXILIARY) /* elements can read those fields only where a node is an unknown */
    return (skua_table){sites, term->mesh.nodes, shape.nodes, !r->plex && shape.fields == r->node_size ? (int)r->auxiliary.size : 0};
  if (destination == SKUA_TO_EQUATIONS && SkuaKernelIsForGrid(term->kernel)) return (skua_table){sites, NULL, 1, shape.fields};
  return (skua_table){sites, term->mesh.nodes, shape.nodes, shape.fields};
}

PetscErrorCode SkuaResidualAppendTerm(SkuaResidual r, SkuaTerm *term, PetscInt nodes[])
{
  const size_t length = (size_t)term->mesh.sites * (size_t)SkuaTermTable(r, term, SKUA_TO_INPUTS).count;
  SkuaTerm    *terms;

  PetscFunctionBegin;
  PetscCall(SkuaResidualResetWork(r));
  PetscCall(SkuaNodesLocalize(&r->nodes, SkuaKernelIsForGrid(term->kernel) ? 1 : r->node_size, length, nodes));
  PetscCall(SkuaResidualRespreadDirichlet(r));
  PetscCall(SkuaMallocCopy(r, length, nodes, &term->mesh.nodes));
  PetscCall(PetscMalloc1(r->term_count + 1, &terms));
  PetscCall(PetscArraycpy(terms, r->terms, r->term_count));
  PetscCall(PetscFree(r->terms));
  r->terms                  = terms;
  r->terms[r->term_count++] = *term;
  *term                     = (SkuaTerm){.kernel = NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}
