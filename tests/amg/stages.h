/* A matrix for testing multigrid's kernels one by one. */
#pragma once

#include "interop/amg/interpolation.h"
#include "support/csr.h"

enum { LEVEL_ROWS = 301, LEVEL_GHOSTS = 20, LONG_ROW = 44 };

/* Each rank's differs. Its rows are in no order and not symmetric, and each has its diagonal entry. Some are negated, some have entries
   of the diagonal's sign, some have a huge diagonal or only that, and LONG_ROW has 100 entries. */
skua_csr NewLevel(void);
