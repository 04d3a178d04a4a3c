/* Adds the dense matrices of elements into one sparse matrix over a rank's local unknowns, a batch of elements at a time. Each entry
   adds its terms in the elements' order. It keeps 2 bytes for each entry of an element's matrix, where a list of entries would keep 12. */
#pragma once

#include "interop/fad/sites.h"

typedef struct skua_couplings skua_couplings;

/* Finds which pairs of the `unknowns` share an element. The table's size must be 1, and its nodes must outlive the result. */
SKUA_C skua_status skua_couplings_create(skua_table elements, skua_index unknowns, skua_couplings **couplings);
SKUA_C void        skua_couplings_destroy(skua_couplings **couplings);

SKUA_C skua_index skua_couplings_count(const skua_couplings *couplings);

/* Lists the pairs, with their unknowns numbered by `global`. It can be called only once, because it frees what only it needs. */
SKUA_C skua_status skua_couplings_list(skua_couplings *couplings, const skua_index *global, skua_entries entries);

/* Adds the matrices of `count` elements from `first` on, each by rows, to the pairs' `values`. */
SKUA_C skua_status skua_couplings_add(const skua_couplings *couplings, skua_index first, skua_index count, const skua_scalar *matrices,
                                      skua_scalar *values);
