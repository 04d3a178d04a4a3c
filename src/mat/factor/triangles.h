/* What incomplete factorisations and SOR share. They work on one block, and nothing here is collective. */
#pragma once

#include "interop/triangular/triangles.h"
#include "mat/ops/ops.h"

/* Whether the schedule of a pattern has too few rows a level for the device to beat one core, or those of a group of `ranks`. */
PetscBool SkuaScheduleIsNarrow(skua_schedule_summary schedule, PetscInt64 rows, PetscInt64 entries, int ranks);

SkuaOrigin SkuaBlockGetOrigin(Mat block);

/* Puts the block's pattern on the device, in the schedule's order. `added`, which may be NULL, has further places, on the host. They come
   after the block's own in the list of values. The caller destroys the result. */
PetscErrorCode SkuaBlockCreateTriangles(Mat block, const skua_entries *added, const skua_schedule *schedule, skua_triangles **triangles);

/* shifts.c: the test that PETSc's shift type puts a pivot to. */
skua_pivot_rule SkuaPivotRule(const MatFactorInfo *info);

/* Factors A's `count` values, which are on the device, as often as its shifts need. A failure is recorded in F: as MAT_FACTOR_OTHER if it
   is due to an Inf or NaN, and otherwise as a zero pivot. */
PetscErrorCode SkuaFactorWithShifts(Mat F, Mat A, const MatFactorInfo *info, PetscInt count, const PetscScalar values[],
                                    skua_triangles *triangles);

/* sor.c's overrides, for type.c. */
extern const struct _MatOps SkuaMatSorOps;
