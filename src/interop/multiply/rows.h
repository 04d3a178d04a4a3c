/* Operations that go along a layout's rows as the multiply does, and give a number for each. */
#pragma once

#include "interop/layout/layout.h"

/* y = z + the sum of each row's magnitudes. z may be y, or NULL for zero. */
SKUA_C skua_status skua_layout_sum_magnitudes(const skua_layout *A, const skua_scalar *z, skua_scalar *y);

/* Each row's entry in column first + slope row, or zero: the diagonal, or a column. */
SKUA_C skua_status skua_layout_pick(const skua_layout *A, skua_index first, int slope, skua_scalar *picked);
