/* A CSR matrix as two blocks of columns, such as a rank's own and its ghosts. The results are for skua_csr_destroy(). */
#pragma once

#include "interop/csr/csr.h"

/* Each row has the first block's entries, and then the second's, whose columns are numbered on from the first's. */
SKUA_C skua_status skua_csr_join(const skua_csr blocks[2], skua_csr *whole);

/* The reverse, with the columns below `split` in the first block. */
SKUA_C skua_status skua_csr_split(const skua_csr *whole, skua_index split, skua_csr blocks[2]);
