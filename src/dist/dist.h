/* A distributed sparse matrix that lives on the device alone. All of these functions are collective.

   A rank's rows have local columns: its own first, and then its ghosts, the other ranks' columns that it has entries in. The matrix has
   two forms, and may have both. As *rows*, in CSR and doubles, it takes part in products. Once *packed*, it multiplies vectors. */
#pragma once

#include "halo/halo.h"
#include "interop/layout/packed.h"

/* A CSR matrix on the device that is freed when it goes out of scope. */
#define SKUA_CSR(name) SKUA_SCOPED_BY(skua_csr_destroy) skua_csr name = {.start = NULL}

typedef struct SkuaDistData {
  PetscLayout rmap, cmap;
  skua_csr    rows; /* start is NULL while it lacks this form */

  PetscInt  ghost_count;
  PetscInt *ghost_columns, *ghost_columns_on_device; /* their global numbers, rising */
  SkuaHalo  halo;                                    /* NULL if no rank has a ghost */

  skua_packed *packed[2]; /* the own columns, and the ghosts if this rank has any */
  PetscScalar *ghosts;    /* on the device: the entries of x that the second multiplies */
} * SkuaDist;

/* matrix.c. Both take the arrays of `rows`, and empty it. The first is given global columns, and the second local ones. */
PetscErrorCode SkuaDistCreate(PetscLayout rmap, PetscLayout cmap, skua_csr *rows, SkuaDist *A);
PetscErrorCode SkuaDistCreateWithGhosts(PetscLayout rmap, PetscLayout cmap, skua_csr *rows, const PetscInt ghost_columns[], SkuaDist *A);
PetscErrorCode SkuaDistDestroy(SkuaDist *A);

/* For device arrays with an entry for each local column. Sharing sets the ghosts from their owners, and collecting adds them to those. */
PetscErrorCode SkuaDistShare(SkuaDist A, PetscScalar *x);
PetscErrorCode SkuaDistShareIndices(SkuaDist A, PetscInt *x);
PetscErrorCode SkuaDistCollect(SkuaDist A, PetscScalar *x);
PetscErrorCode SkuaDistCollectIndices(SkuaDist A, PetscInt *x);

/* multiply.c */

/* Packs `rows`, which are A's own or stand for them. */
PetscErrorCode SkuaDistPack(SkuaDist A, const skua_csr *rows, skua_packing packing);

/* Gives a packed matrix its rows again, until SkuaDistDropRows(). */
PetscErrorCode SkuaDistUnpack(SkuaDist A);
void           SkuaDistDropRows(SkuaDist A);

/* Makes a matrix with the rows of a packed one. */
PetscErrorCode SkuaDistCopyRows(SkuaDist A, SkuaDist *copy);

/* y = z + alpha A x, on device arrays. z may be y, or NULL for zero. */
PetscErrorCode SkuaDistMultiply(SkuaDist A, PetscScalar alpha, const PetscScalar *x, const PetscScalar *z, PetscScalar *y);

/* Of this rank's packed form. Not collective. */
void SkuaDistGetPackedSize(SkuaDist A, PetscInt64 *entries, PetscInt64 *bytes);

/* product.c. These need the rows. */

PetscErrorCode SkuaDistTranspose(SkuaDist A, SkuaDist *transpose);

/* What the symbolic phase of a product has found. It starts zeroed, and stays of use while the operands' patterns do. */
typedef struct {
  PetscInt  entries;
  PetscInt *start; /* on the device */
} SkuaDistPlan;

/* C = L B. L has A's local columns, and may be A's own rows. B has this rank's rows of a matrix that is distributed like A's columns. It
   and C have global columns, in no order. If C would have more than `most_entries` on all ranks together, it is left empty. */
PetscErrorCode SkuaDistProduct(SkuaDist A, const skua_csr *L, const skua_csr *B, PetscInt64 most_entries, SkuaDistPlan *plan, skua_csr *C);

/* Gives A's rows global columns, and hands them to the caller. */
PetscErrorCode SkuaDistTakeRows(SkuaDist A, skua_csr *rows);
