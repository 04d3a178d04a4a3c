/* A matrix that is only multiplied with. It is a layout whose values may be floats; fusion/fusion.h has its multiply, in scalars. */
#pragma once

#include "interop/layout/layout.h"

#include <stdbool.h>

typedef struct skua_packed skua_packed;

typedef struct {
  skua_encoding encoding;
  skua_real     unit;         /* 0 to store scalars; else a power of two, in multiples of which the values are stored as floats */
  bool          may_be_plain; /* whether the rows may stay as they are, without slices, where that is faster */
} skua_packing;

/* Keeps nothing of `csr`, whose rows need not be sorted. */
SKUA_C skua_status skua_packed_create(const skua_csr *csr, skua_packing packing, skua_packed **packed);
SKUA_C void        skua_packed_destroy(skua_packed **packed);

SKUA_C skua_layout_summary skua_packed_summarize(const skua_packed *packed);

/* Give the matrix back as CSR, for skua_csr_destroy(). */
SKUA_C skua_status skua_packed_unpack(const skua_packed *packed, skua_csr *csr);
SKUA_C skua_status skua_layout_unpack(const skua_layout *layout, skua_csr *csr);
