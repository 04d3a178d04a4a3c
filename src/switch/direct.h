/* What an lu, cholesky or redundant preconditioner keeps for the switch. */
#pragma once

#include "direct/direct.h"
#include "switch/impl.h"

typedef struct {
  struct _PCOps standard;
  SkuaSlot      get_solver, get_operators; /* the own composed functions of a redundant one */

  SkuaDirect       direct;      /* it exists while the device serves */
  SkuaObstacleKind obstacle;    /* at the last set-up */
  SkuaObstacleKind handed_back; /* why, until the pattern changes */
  PetscBool        shows_parts; /* whether the program has asked for the own factor, or for the inner solver */
  PetscBool        is_deferred; /* whether it is a block that a driver has factored with others */
  PetscBool        is_default;  /* whether PETSc chose the package */

  /* The own factor: whether there is one, and a copy of the matrix that it was made from, if the program's had changed by then. */
  PetscBool has_own;
  Mat       earlier;
} SkuaDirectPC;

/* direct.c. It gives NULL for a preconditioner of another type. */
PetscErrorCode SkuaPCGetDirect(PC pc, SkuaDirectPC **d);

/* direct_blocks.c: for a block Jacobi or Schwarz that has been set up since its blocks were last factored. Collective. */
PetscErrorCode SkuaPCServeBlocks(PC pc);

/* direct_choice.c. The first two are collective. */

/* Whether the device should factor the preconditioner's matrix. `paid` tells that the host has done so already. */
PetscErrorCode SkuaJudgeDirect(PC pc, SkuaDirectPC *d, PetscBool paid, SkuaObstacleKind *kind);

/* Counts a factorisation that was not worth a start of the device. */
PetscErrorCode SkuaNoteHostFactor(PC pc, SkuaDirectPC *d);

/* Whether a driver may factor this sequential block with others. If so, it adds the time on the host to `seconds`, unless that is NULL. */
PetscErrorCode SkuaJudgeDirectBlock(PC pc, PetscBool *fits, PetscReal *seconds);

/* Whether the program has chosen the package skua, whose factor needs no switch. */
PetscErrorCode SkuaPCNamesSkua(PC pc, PetscBool *names);
