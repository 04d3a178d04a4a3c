/* The product of two CSR matrices whose rows are in any order. A row of the product lists its columns as it first meets them, and each
   entry adds its terms in that order too, as a plain loop does. product.h has the product with sorted rows. */
#pragma once

#include "interop/csr/csr.h"

#include <stdbool.h>

/* The symbolic phase, which reads no values: sets the A->rows + 1 offsets of the product's rows, unless `entries` overflows an index. */
SKUA_C skua_status skua_hashed_product_count(const skua_csr *A, const skua_csr *B, skua_index *start, int64_t *entries);

/* The numeric phase. C is for skua_csr_destroy(), and has a copy of `start`. If the offsets are not those of this product, `fits` is false
   and C is not made. */
SKUA_C skua_status skua_hashed_product_fill(const skua_csr *A, const skua_csr *B, const skua_index *start, skua_index entries, skua_csr *C,
                                            bool *fits);
