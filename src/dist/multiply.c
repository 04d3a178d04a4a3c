/* A distributed matrix's packed form. */
#include "dist/dist.h"
#include "interop/csr/columns.h"

PetscErrorCode SkuaDistPack(SkuaDist A, const skua_csr *rows, skua_packing packing)
{
  SKUA_CSR(own);
  SKUA_CSR(others);
  skua_csr blocks[2];

  PetscFunctionBegin;
  if (A->ghost_count) {
    SkuaCallDevice(NULL, skua_csr_split(rows, A->cmap->n, blocks));
    own    = blocks[0];
    others = blocks[1];
    SkuaCallDevice(NULL, skua_packed_create(&others, packing, &A->packed[1]));
    PetscCall(SkuaMalloc(NULL, A->ghost_count, &A->ghosts));
  }
  SkuaCallDevice(NULL, skua_packed_create(A->ghost_count ? &own : rows, packing, &A->packed[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistUnpack(SkuaDist A)
{
  SKUA_CSR(own);
  SKUA_CSR(others);

  PetscFunctionBegin;
  if (A->rows.start) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_packed_unpack(A->packed[0], A->ghost_count ? &own : &A->rows));
  if (!A->ghost_count) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_packed_unpack(A->packed[1], &others));
  SkuaCallDevice(NULL, skua_csr_join((skua_csr[]){own, others}, &A->rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaDistDropRows(SkuaDist A)
{
  skua_csr_destroy(&A->rows);
}

PetscErrorCode SkuaDistCopyRows(SkuaDist A, SkuaDist *copy)
{
  PetscFunctionBegin;
  PetscCall(SkuaDistUnpack(A));
  PetscCall(SkuaDistCreateWithGhosts(A->rmap, A->cmap, &A->rows, A->ghost_columns, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaDistGetPackedSize(SkuaDist A, PetscInt64 *entries, PetscInt64 *bytes)
{
  *entries = *bytes = 0;
  for (int b = 0; b < 2 && A->packed[b]; b++) {
    const skua_layout_summary size = skua_packed_summarize(A->packed[b]);

    *entries += size.entries;
    *bytes += (PetscInt64)size.bytes;
  }
}

PetscErrorCode SkuaDistMultiply(SkuaDist A, PetscScalar alpha, const PetscScalar *x, const PetscScalar *z, PetscScalar *y)
{
  PetscInt64  entries, bytes;
  skua_ghosts ghosts;

  PetscFunctionBegin;
  if (A->halo) {
    PetscCall(SkuaHaloForwardToMultiply(A->halo, x, A->ghosts, &ghosts));
    SkuaCallDevice(NULL, skua_packed_multiply_with_ghosts(A->packed[0], A->packed[1], ghosts, alpha, x, z, y));
  } else SkuaCallDevice(NULL, skua_packed_multiply(A->packed[0], alpha, x, z, y));
  SkuaDistGetPackedSize(A, &entries, &bytes);
  PetscCall(PetscLogFlops(2.0 * (PetscLogDouble)entries));
  skua_counters.device_multiplies++;
  PetscFunctionReturn(PETSC_SUCCESS);
}
