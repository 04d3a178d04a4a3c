/* How well x solves a system whose matrix is in CSR. */
#pragma once

#include "interop/csr/csr.h"

/* r = b - A x, and share[i] = |r[i]| over the lesser of two sizes of row i, where the maxima are of the vectors' magnitudes:
     |row i|_1 x_max + |b[i]|     which holds a row of small entries to its own scale, and
     4 ((|A| |x|)[i] + b_max)     which keeps a few huge entries of x from excusing the other rows.
   A NaN gives NaN. */
SKUA_C skua_status skua_csr_residual(const skua_csr *A, const skua_scalar *x, skua_real x_max, const skua_scalar *b, skua_real b_max,
                                     skua_scalar *r, skua_scalar *share);

/* A right-hand side that has no structure, and that a singular A has no solution for: each row's 1-norm, or 1 if that is 0, times noise. */
SKUA_C skua_status skua_csr_probe(const skua_csr *A, skua_scalar *b);

/* The result is for skua_csr_destroy(). */
SKUA_C skua_status skua_csr_transpose(const skua_csr *A, skua_csr *transpose);
