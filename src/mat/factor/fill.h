/* The pattern of ILU(k) or ICC(k). A matrix that is padded with zeros to that pattern has that factor as its ILU(0) or ICC(0). */
#pragma once

#include "interop/triangular/triangles.h"
#include "mat/mat.h"

/* On the host, with the matrix's own numbers of rows and columns. Starts zeroed. */
typedef struct {
  skua_csr     padded; /* without values, and with both triangles of a symmetric factor */
  skua_entries added;  /* the places that the matrix lacks; for a symmetric factor, those of the ordering's upper triangle */
} SkuaFill;

/* The ordering must be one whose schedule is usable. `fill` stays zeroed if PetscInt cannot count the factor's entries. */
PetscErrorCode SkuaFillFind(const skua_ordering *ordering, PetscInt levels, SkuaFill *fill);

/* Frees the padded pattern, which only the schedule needs; or all of it. */
PetscErrorCode SkuaFillDropPattern(SkuaFill *fill);
PetscErrorCode SkuaFillClear(SkuaFill *fill);
