/* What multigrid makes of one level's matrix, apart from coarsening it.

   A matrix here has a rank's rows. Its first A->rows columns are the rank's own, and the rest are ghosts. An array "with ghosts" has an
   entry for each column; a function sets the rank's own entries, and the caller exchanges the others. */
#pragma once

#include "interop/csr/csr.h"

#include <stdbool.h>

/* The kind of a row that the smoother solves by itself, such as a Dirichlet row. Any other row's kind is its component. */
enum { SKUA_AMG_ISOLATED = -1 };

typedef struct {
  skua_index *kind; /* with ghosts. It holds the rows' components at first */
  skua_real  *cut;  /* with ghosts: entries up to this size are too small to matter to the row's smoothing */

  /* The diagonal entries of the finest level that went into each row's, added up. Their rounding errors are all that remains of a row
     that stands for a null vector. On the finest level it is a result. */
  skua_real *mass;
} skua_amg_rows;

typedef struct {
  skua_real  least, most;                 /* magnitude of a diagonal entry that is not zero; `most` counts the other entries too */
  skua_real  least_coupled, most_coupled; /* the same, of the rows that are not isolated */
  skua_index not_finite, zero_diagonal;   /* the first such row, or -1. A row of zeros alone does not count */
} skua_amg_survey;

/* A row's small entries make up at most `share` of its diagonal, and of the other entries' magnitudes. */
SKUA_C skua_status skua_amg_survey_rows(const skua_csr *A, bool finest, skua_real share, skua_amg_rows rows, skua_amg_survey *survey);

/* A with the entries that are small in both their row and their column moved to the diagonal. It is for skua_csr_destroy(). */
SKUA_C skua_status skua_amg_thin(const skua_csr *A, const skua_real *cut, skua_csr *thinned);

/* How many entries that would leave. */
SKUA_C skua_status skua_amg_count_thinned(const skua_csr *A, const skua_real *cut, skua_index *entries);

/* The weights of l1-Jacobi: `factor` over the sum of a row's magnitudes, but no more than Jacobi's, and of the diagonal's sign. */
SKUA_C skua_status skua_amg_smoother_weights(const skua_csr *A, skua_real factor, const skua_real *mass, skua_scalar *weight);

/* The inverse of a small matrix without ghosts, with all entries stored. A pivot that is only rounding error is replaced, so the result
   solves consistent singular systems too. It is for skua_csr_destroy(). */
SKUA_C skua_status skua_amg_invert(const skua_csr *A, const skua_real *mass, skua_csr *inverse);
