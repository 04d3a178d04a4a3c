/* The rows of B that a product A B needs: this rank's own, followed by one for each of A's ghost columns. All is collective. */
#pragma once

#include "mat/ops/ops.h"

typedef struct {
  skua_csr pattern;
  SkuaHalo fetch;
} SkuaRemoteRows;

/* `own` is B's rows on this rank. */
PetscErrorCode SkuaRemoteRowsCreate(Mat A, Mat B, const skua_csr *own, SkuaRemoteRows *rows);
PetscErrorCode SkuaRemoteRowsDestroy(SkuaRemoteRows *rows);

/* The caller frees all->value. */
PetscErrorCode SkuaRemoteRowsFetch(const SkuaRemoteRows *rows, Mat B, const skua_csr *own, skua_csr *all);
