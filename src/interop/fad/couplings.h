/* Adds the dense matrices of elements into one sparse matrix over a rank's local unknowns, a batch of elements at a time. Each entry
   adds its terms in the elements' order. It keeps 2 bytes for each entry of an element's matrix, where a list of entries would keep 12. */
#pragma once

#include "interop/fad/sites.h"

typedef struct skua_couplings skua_couplings;

typedef struct {
  skua_index        count;
  const skua_index *global; /* the number n of each in the whole matrix; or -1 - n if it is fixed, and so is coupled to no other */
} skua_unknowns;

/* Some fixed unknowns, each of which is coupled to itself. */
typedef struct {
  skua_index        count;
  const skua_index *unknown;
} skua_diagonal;

/* Finds which pairs of unknowns share an element. The table's size must be 1, and its nodes must outlive the result. */
SKUA_C skua_status skua_couplings_create(skua_table elements, skua_unknowns unknowns, skua_diagonal diagonal, skua_couplings **couplings);
SKUA_C void        skua_couplings_destroy(skua_couplings **couplings);

SKUA_C skua_index skua_couplings_count(const skua_couplings *couplings);

/* Lists the pairs by their global numbers, sorted by their local ones. It can be called only once, because it frees what only it needs. */
SKUA_C skua_status skua_couplings_list(skua_couplings *couplings, skua_unknowns unknowns, skua_entries entries);

/* Sets the pairs' `values` to zero, and those of the diagonal to `value`. */
SKUA_C skua_status skua_couplings_reset(const skua_couplings *couplings, skua_diagonal diagonal, skua_scalar value, skua_scalar *values);

/* Adds the matrices of `count` elements from `first` on, each by rows, to the pairs' `values`. */
SKUA_C skua_status skua_couplings_add(const skua_couplings *couplings, skua_index first, skua_index count, const skua_scalar *matrices,
                                      skua_scalar *values);
