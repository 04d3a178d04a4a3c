/* The levels of a hierarchy. */
#pragma once

#include "amg/amg.h"
#include "interop/amg/interpolation.h"

typedef struct {
  /* These follow the matrix's values. */
  SkuaDist     A, transposed; /* what the smoother multiplies with, or the inverse if the level is solved directly. The second on demand */
  skua_packing packing;
  PetscScalar *weight; /* the smoother's; like the vectors, on the device */
  PetscInt     entries;
  PetscBool    direct;

  /* These stay when the values change. The last level has no transfers. */
  SkuaDist     P, R;
  SkuaDistPlan AP, RAP;
  PetscScalar *b, *x, *work; /* the finest level's b and x are the caller's */
} SkuaAMGLevel;

struct SkuaAMGData {
  SkuaAMGSettings settings;
  PetscBool       is_system;    /* whether the rows have several components */
  PetscInt64      most_entries; /* of any product, on all ranks */
  SkuaMatTrust    on_trust;     /* whether the values have yet to be compared with the host's */
  PetscInt        count;
  SkuaAMGLevel    level[SKUA_AMG_MOST_LEVELS];
};

/* What a set-up knows of the level that it has reached. The arrays are on the device, and those of `rows` have the matrix's ghosts. */
typedef struct {
  SkuaDist       A;
  skua_amg_rows  rows;
  PetscInt      *component; /* NULL if there is only one */
  skua_amg_modes modes;
} SkuaAMGFront;

PetscErrorCode SkuaAMGFrontClear(SkuaAMGFront *front);

/* Only the program's own matrix can be a stencil or have blocks. -skua_layout holds for all. */
static inline skua_packing SkuaAMGPacking(PetscBool is_operator, PetscReal unit)
{
  const skua_encoding asked = skua_settings.encoding;

  return (skua_packing){is_operator ? asked : PetscMax(asked, SKUA_ENCODE_OFFSETS), unit, asked == SKUA_ENCODE_BEST};
}

/* hints.c: sets the finest level's components and modes. */
PetscErrorCode SkuaAMGTakeHints(SkuaAMG amg, SkuaAMGHints hints, SkuaAMGFront *front);

/* smoother.c */

/* Fills front->rows, and chooses how the level is stored. */
PetscErrorCode SkuaAMGSurvey(SkuaAMG amg, PetscInt l, SkuaAMGFront *front, SkuaAMGFault *fault);

/* Packs the front's matrix for the smoother, or inverts it. It keeps its rows. */
PetscErrorCode SkuaAMGPrepareSmoother(SkuaAMG amg, SkuaAMGLevel *level, SkuaAMGFront *front);
PetscErrorCode SkuaAMGPrepareInverse(SkuaAMGLevel *level, SkuaAMGFront *front);

/* coarsen.c: makes the front's interpolation, and gives the next level its components and modes. P stays NULL if no row needs a coarse
   level. With `whole`, the next level is this one on a single rank. */
PetscErrorCode SkuaAMGCoarsen(SkuaAMG amg, const SkuaAMGFront *front, PetscBool whole, SkuaDist *P, SkuaAMGFront *next);
