/* The product of two CSR matrices on one device. B's rows must be sorted, and the product's are. */
#pragma once

#include "interop/csr/csr.h"

typedef struct skua_product skua_product;

/* The symbolic phase, which reads no values and keeps nothing of A or B. */
SKUA_C skua_status skua_product_create(const skua_csr *A, const skua_csr *B, skua_product **product);
SKUA_C void        skua_product_destroy(skua_product **product);

/* The product owns the result's `start` and `column`. */
SKUA_C skua_csr skua_product_csr(const skua_product *product, skua_scalar *value);

/* The numeric phase, for operands of the same patterns. */
SKUA_C skua_status skua_product_compute(const skua_product *product, const skua_csr *A, const skua_csr *B, skua_scalar *value);
