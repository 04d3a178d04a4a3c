/* The blocks of block Jacobi or Schwarz on all of a group's ranks, joined into one block-diagonal solve on the driver. */
#pragma once

#include "direct/direct.h"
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

/* joined.c, for a PCBJACOBI, PCASM or PCGASM that has been set up. The second is collective, and its result lasts until the next set-up. */
PetscErrorCode SkuaPCGetBlocks(PC pc, PetscInt *count, KSP **blocks);
PetscErrorCode SkuaPCJoinBlocks(SkuaGroup group, PC pc, SkuaJoining *joining);

/* Whether the blocks' solves are independent of each other. */
PetscBool SkuaPCAddsItsBlocks(PC pc);

/* The factor of all blocks, which the caller keeps up to date. While it exists, it is applied in their place, wherever the solve is. */
PetscErrorCode SkuaPCGetJoinedFactor(PC pc, SkuaDirect **direct);

/* gasm.c: appends the pairs of a global entry and an entry of this rank's subdomains that `apply` copies. That is one of PETSc's two
   applications. Collective. */
PetscErrorCode SkuaPCGASMListRestriction(PC pc, PetscErrorCode (*apply)(PC, Vec, Vec), PetscInt *count, PetscInt roots[],
                                         PetscInt leaves[]);

/* additive.c: a rank's solves on its own device, for vectors that have its subdomains one after another. */
PetscErrorCode SkuaPCGASMSolveBlocks(PC pc, PetscBool transposed, Vec b, Vec x);

/* joined_blocks.c. All but the first are collective. */

/* The driver calls no KSPSolve() for a block, so that must do nothing but apply the preconditioner. */
PetscErrorCode SkuaBlockIsBare(KSP ksp, PetscBool *bare);

/* Looks at the solvers' settings alone. */
PetscErrorCode SkuaBlocksGetKind(MPI_Comm comm, PetscInt count, const KSP blocks[], SkuaBlocksKind *kind);

/* Sets the solvers up on the host, and brings `joined` up to date with them. */
PetscErrorCode SkuaBlocksJoin(SkuaGroup group, PetscInt count, const KSP blocks[], SkuaJoinedBlocks *joined);
PetscErrorCode SkuaJoinedBlocksClear(SkuaJoinedBlocks *joined);

/* For vectors that have each rank's blocks one after another. */
PetscErrorCode SkuaJoinedBlocksSolve(const SkuaJoinedBlocks *joined, PetscBool transposed, Vec b, Vec x);

/* joined_factors.c: the part of that for ILU and ICC, which sets `joining`. `anew` says that the blocks have other factors or patterns. */
PetscErrorCode SkuaBlocksJoinFactors(const KSP blocks[], PetscBool anew, SkuaJoinedBlocks *joined);
