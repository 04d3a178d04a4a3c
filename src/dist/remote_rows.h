/* The rows of B that a product A B needs: this rank's own, followed by one for each of A's ghost columns. All is collective. */
#pragma once

#include "halo/halo.h"
#include "interop/csr/csr.h"

typedef struct {
  skua_csr pattern;
  SkuaHalo fetch;
} SkuaRemoteRows;

/* `own` is B's rows on this rank, and `map` says how they are distributed. */
PetscErrorCode SkuaRemoteRowsCreate(PetscLayout map, PetscInt ghost_count, const PetscInt ghost_rows[], const skua_csr *own,
                                    SkuaRemoteRows *rows);
PetscErrorCode SkuaRemoteRowsDestroy(SkuaRemoteRows *rows);

/* The caller frees all->value. */
PetscErrorCode SkuaRemoteRowsFetch(const SkuaRemoteRows *rows, const skua_csr *own, skua_csr *all);
