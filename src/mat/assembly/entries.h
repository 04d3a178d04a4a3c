/* A matrix's rows on this rank, as a list on the device with the own block first. A may be plain aij. Nothing here is collective, and the
   caller frees the results. */
#pragma once

#include "interop/csr/pattern.h"
#include "mat/assembly/assembly.h"

/* Local rows count from 0. Local columns count A's own, then its ghosts. */
typedef enum { SKUA_LOCAL, SKUA_GLOBAL } SkuaNumbering;

PetscErrorCode SkuaMatListEntries(Mat A, SkuaNumbering numbering, skua_entries *entries);
PetscErrorCode SkuaMatListValues(Mat A, PetscInt *count, PetscScalar **values);

/* Turns n local columns of A, on the device, into global ones. */
PetscErrorCode SkuaMatGlobalizeColumns(Mat A, PetscInt n, PetscInt *columns);

/* The list as CSR, with local rows and sorted global columns. */
PetscErrorCode SkuaMatCreateRowPattern(Mat A, skua_pattern **pattern);

/* A's present values in a pattern that was made from its list. Only csr->value is new; the rest stays the pattern's. */
PetscErrorCode SkuaMatGatherValues(Mat A, const skua_pattern *pattern, skua_csr *csr);

static inline void SkuaFreeCsrValues(skua_csr *csr)
{
  SkuaFreeScoped(&csr->value);
}
