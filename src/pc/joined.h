/* The blocks of block Jacobi or Schwarz on all of a group's ranks, joined into one block-diagonal solve on the driver. */
#pragma once

#include "mat/twin/twin.h"
#include "pc/pc.h"

/* What the blocks' solvers all are. */
typedef enum { SKUA_BLOCKS_SCALE, SKUA_BLOCKS_ILU, SKUA_BLOCKS_ICC, SKUA_BLOCKS_SOR, SKUA_BLOCKS_OTHER } SkuaBlocksKind;

/* Starts zeroed. */
typedef struct {
  SkuaGroup      group;
  SkuaBlocksKind kind;
  SkuaJoining    joining;
  PetscBool      outdated; /* set it if the blocks may have changed since they were joined */
  PetscInt       rows;     /* of this rank's blocks */

  struct SkuaBlockStamp *stamp; /* of each of those */
  PetscInt               count;

  Vec            scale;
  SkuaBlocksTwin twin;
  Mat            factor;       /* on the driver */
  PetscInt64     factor_is_of; /* the twin's pattern */
} SkuaJoinedBlocks;

/* joined.c, for a PCBJACOBI or PCASM that has been set up. The second is collective, and its result lasts until the next set-up. */
PetscErrorCode SkuaPCGetBlocks(PC pc, PetscInt *count, KSP **blocks);
PetscErrorCode SkuaPCJoinBlocks(SkuaGroup group, PC pc, SkuaJoining *joining);

/* joined_blocks.c. All are collective. */

/* Looks at the solvers' settings alone. */
PetscErrorCode SkuaBlocksGetKind(MPI_Comm comm, PetscInt count, const KSP blocks[], SkuaBlocksKind *kind);

/* Sets the solvers up on the host, and brings `joined` up to date with them. */
PetscErrorCode SkuaBlocksJoin(SkuaGroup group, PetscInt count, const KSP blocks[], SkuaJoinedBlocks *joined);
PetscErrorCode SkuaJoinedBlocksClear(SkuaJoinedBlocks *joined);

/* For vectors that have each rank's blocks one after another. */
PetscErrorCode SkuaJoinedBlocksSolve(const SkuaJoinedBlocks *joined, PetscBool transposed, Vec b, Vec x);
