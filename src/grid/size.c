/* Works out a grid's size from its settings, to refuse an impossible one before its time and memory are spent.
   The bytes are those of the large arrays that hierarchy.c, tiers.c and tensors.c hold at one time. */
#include "grid/impl.h"
#include "interop/runtime/runtime.h"

#include <skua/memory.h>

/* Any host has this much, so a small grid needs no messages between the ranks. */
static const SkuaCount few_bytes = 16 << 20;

/* No host has room for this many coordinates, so counting stops there even with 64-bit indices. */
static const SkuaCount hopeless = 0x1p48;

/* `numbers` is the length of the longest array of PetscInt, for `count` nodes or terms. */
static PetscErrorCode CheckFits(SkuaGrid grid, PetscInt dimension, SkuaCount count, const char *what, SkuaCount numbers, SkuaCount bytes)
{
  PetscLogDouble memory;
  PetscMPIInt    ranks;

  PetscFunctionBegin;
  PetscCheck(numbers < (SkuaCount)PETSC_MAX_INT, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The grid has at least %.4g %s in dimension %" PetscInt_FMT ". That needs indices up to %.4g, and %d-bit indices end at %.4g. "
             "Lower the depth or the dimension%s",
             count, what, dimension, numbers, (int)(8 * sizeof(PetscInt)), (SkuaCount)PETSC_MAX_INT,
             sizeof(PetscInt) < 8 ? ", or use a PETSc with 64-bit indices" : "");
  if (bytes <= few_bytes) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaGetHostMemory(grid->hdr.comm, &memory));
  PetscCallMPI(MPI_Comm_size(grid->hdr.comm, &ranks));
  PetscCheck(bytes <= memory / ranks, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The grid has at least %.4g %s in dimension %" PetscInt_FMT
             ". That needs %.1f GB of memory on each rank, and there is %.1f GB. "
             "Lower the depth or the dimension",
             count, what, dimension, bytes / 1e9, memory / ranks / 1e9);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What an array on the device takes of the host's memory. */
static SkuaCount OnDevice(SkuaCount bytes)
{
  return skua_backend_is_gpu() ? 0 : bytes;
}

PetscErrorCode SkuaGridCheckDimension(SkuaGrid grid, PetscInt dimension)
{
  const SkuaCount axes = 2 * (SkuaCount)dimension, bytes = axes * sizeof(skua_axis);

  return CheckFits(grid, dimension, 1, "node", axes, bytes + OnDevice(bytes));
}

/* The multi-indices and positions of the nodes, which stay. */
static SkuaCount NodeBytes(SkuaGrid grid, SkuaCount nodes)
{
  return nodes * (SkuaCount)grid->dimension * (sizeof(PetscInt) + sizeof(PetscReal));
}

PetscErrorCode SkuaGridCheckTerms(SkuaGrid grid, SkuaCount nodes, SkuaCount terms)
{
  const SkuaCount d = (SkuaCount)grid->dimension, index = sizeof(PetscInt), real = sizeof(PetscReal);
  const SkuaCount bytes = NodeBytes(grid, nodes) + terms * ((4 * d + 2) * index + 2 * real + OnDevice(index));

  return CheckFits(grid, grid->dimension, terms, "terms", terms * fmax(d, 2), bytes);
}

/* For a hierarchical basis, with `groups` functions of one coordinate on all axes together. */
static PetscErrorCode CheckNodes(SkuaGrid grid, SkuaCount nodes, SkuaCount groups, PetscInt highest)
{
  const SkuaCount d = (SkuaCount)grid->dimension, index = sizeof(PetscInt), group = sizeof(skua_group);
  SkuaCount       numbers = nodes * fmax(d, 2); /* a complex function has two columns */
  SkuaCount       work    = 2 * nodes * d * index + groups * group;

  PetscFunctionBegin;
  if (SkuaRuleIsLocal(grid->rule)) {
    const SkuaCount tiers = d * (SkuaCount)SkuaRuleTiers(grid->rule, highest);

    numbers = fmax(2 * nodes * d, tiers);
    work    = fmax(work, nodes * ((2 * d + 1) * index + sizeof(int64_t) + OnDevice(index + sizeof(int64_t))) + tiers * (index + group));
  }
  PetscCall(
      CheckFits(grid, grid->dimension, nodes, "nodes", numbers, NodeBytes(grid, nodes) + work + OnDevice(nodes * index + groups * group)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sums over the vectors of levels that add up to `depth` or less, one axis at a time: within[s] is the sum for depth s on the axes so far.
   For nodes, a vector counts with the nodes that are new in its levels. For terms it counts with all of their nodes, but only if it is
   less than `dimension` levels short of the depth: Smolyak's combination gives the other tensors a weight of zero. */
PetscErrorCode SkuaGridCountFull(SkuaRule rule, PetscInt dimension, PetscInt depth, SkuaCounted counted, SkuaCount *count)
{
  const SkuaCount enough = fmin((SkuaCount)PETSC_MAX_INT, hopeless) / (SkuaCount)dimension;
  SkuaCount      *within, *of_level;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(depth + 1, &within, depth + 1, &of_level));
  for (PetscInt s = 0; s <= depth; s++) {
    of_level[s] = SkuaRuleNodes(rule, s) - (counted == SKUA_COUNT_NODES ? SkuaRuleNodes(rule, s - 1) : 0);
    within[s]   = of_level[s] + (s ? within[s - 1] : 0);
  }
  for (PetscInt axes = 1;; axes++) {
    *count = within[depth] - (counted == SKUA_COUNT_TERMS && axes <= depth ? within[depth - axes] : 0);
    if (axes == dimension || *count == 1 || *count >= enough) break;
    for (PetscInt s = depth; s >= 0; s--) {
      within[s] *= of_level[0];
      for (PetscInt l = 1; l <= s; l++) within[s] += of_level[l] * within[s - l];
    }
  }
  PetscCall(PetscFree2(within, of_level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCheckSize(SkuaGrid grid)
{
  const SkuaRule     rule    = grid->rule;
  const SkuaIndices *given   = &grid->given;
  const SkuaCount    on_axis = given->count ? (SkuaCount)SkuaIndicesHighest(given, -1) + 1 : SkuaRuleNodes(rule, grid->depth);
  SkuaCount          nodes = (SkuaCount)given->count, terms = 0;

  PetscFunctionBegin;
  PetscCheck(on_axis <= SkuaRuleMostNodes(rule), grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The grid is too large: it has %.10g nodes on one axis, and the indices of %s go up to %.0f. Lower the depth", on_axis,
             SkuaRuleNames[rule.kind], SkuaRuleMostNodes(rule));
  if (!given->count) PetscCall(SkuaGridCountFull(rule, grid->dimension, grid->depth, SKUA_COUNT_NODES, &nodes));
  if (!SkuaRuleIsGlobal(rule)) {
    /* Given multi-indices need not use every number up to their highest. */
    const SkuaCount groups = given->count || SkuaRuleIsSequence(rule) ? 0 : (SkuaCount)grid->dimension * (on_axis - 1);

    PetscCall(CheckNodes(grid, nodes, groups, (PetscInt)on_axis - 1));
  } else if (!given->count) {
    PetscCall(SkuaGridCountFull(rule, grid->dimension, grid->depth, SKUA_COUNT_TERMS, &terms));
    PetscCall(SkuaGridCheckTerms(grid, nodes, terms));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
