/* Works out a grid's size from its settings, to refuse an impossible one before its time and memory are spent.
   The bytes are those of the large arrays that hierarchy.c, tiers.c and tensors.c hold at one time. */
#include "grid/impl.h"
#include "interop/runtime/runtime.h"

#include <skua/memory.h>

/* Any host has this much, so a small grid needs no messages between the ranks. */
static const SkuaCount few_bytes = 16 << 20;

/* No host has room for this many coordinates, so counting stops there even with 64-bit indices. */
static const SkuaCount hopeless = 0x1p48;

/* Counting takes time with the square of the depth times the least weight. No axis without a limit can have more levels than this. */
enum { MOST_COST = 16384 };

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

PetscErrorCode SkuaGridCheckFits(SkuaGrid grid, SkuaCount count, const char *what, SkuaCount numbers, SkuaCount bytes)
{
  return CheckFits(grid, grid->dimension, count, what, numbers, bytes);
}

/* `bytes` is for the basis and the coefficients of one output. What the grid holds now would be freed first. */
static PetscErrorCode CheckDevice(SkuaGrid grid, SkuaCount nodes, SkuaCount bytes)
{
  size_t own = 0;

  PetscFunctionBegin;
  bytes += 2 * (SkuaCount)grid->dimension * sizeof(skua_axis) + nodes * sizeof(PetscScalar);
  SkuaCallDevice(grid, skua_memory_room(&own));
  SkuaCount room = (SkuaCount)own + (SkuaCount)SkuaGridDeviceBytes(grid);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &room, 1, MPI_DOUBLE, MPI_MIN, grid->hdr.comm));
  PetscCheck(bytes <= room, grid->hdr.comm, PETSC_ERR_MEM,
             "The grid has %s%.0f nodes in dimension %" PetscInt_FMT
             ". That needs %.1f MB of the device's memory, and %.1f MB are free. %s, or lower the depth or the dimension",
             SkuaRuleIsGauss(grid->rule) ? "at least " : "", nodes, grid->dimension, bytes / 1e6, room / 1e6, SkuaMemoryRemedy());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The highest level that the depth gives an axis. */
static PetscInt HighestLevel(SkuaGrid grid, PetscInt least_weight, PetscInt j)
{
  const SkuaCount allowed = floor((SkuaCount)grid->depth * (SkuaCount)least_weight / (SkuaCount)SkuaGridAxisWeight(grid, j));

  return allowed < (SkuaCount)SkuaGridLevelLimit(grid, j) ? (PetscInt)allowed : SkuaGridLevelLimit(grid, j);
}

/* The most factors that a term has, which all then have room for. With unequal weights, it is a lower bound. */
static SkuaCount Width(SkuaGrid grid)
{
  const PetscInt least = SkuaGridLeastWeight(grid);
  PetscInt       width = 0, heaviest = least;

  if (!SkuaRuleHasConstant(grid->rule)) return (SkuaCount)grid->dimension;
  for (PetscInt i = 0; i < grid->given.count; i++) {
    PetscInt factors = 0;

    for (PetscInt j = 0; j < grid->dimension; j++) factors += SkuaIndexAt(&grid->given, i)[j] > 0;
    width = PetscMax(width, factors);
  }
  if (grid->given.count) return (SkuaCount)width;
  for (PetscInt j = 0; j < grid->dimension; j++) {
    if (!HighestLevel(grid, least, j)) continue;
    heaviest = PetscMax(heaviest, SkuaGridAxisWeight(grid, j));
    width++;
  }
  return fmin((SkuaCount)width, floor((SkuaCount)grid->depth * (SkuaCount)least / (SkuaCount)heaviest));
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

  PetscFunctionBegin;
  PetscCall(SkuaGridCheckFits(grid, terms, "terms", terms * fmax(d, 2), bytes));
  PetscCall(CheckDevice(grid, nodes, terms * (Width(grid) * index + real) + nodes * index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a hierarchical basis, with `groups` functions of one coordinate on all axes together. */
static PetscErrorCode CheckNodes(SkuaGrid grid, SkuaCount nodes, SkuaCount groups, PetscInt highest)
{
  const SkuaCount d = (SkuaCount)grid->dimension, index = sizeof(PetscInt), group = sizeof(skua_group);
  SkuaCount       numbers = nodes * fmax(d, 2); /* a complex function has two columns */
  SkuaCount       work = 2 * nodes * d * index + groups * group, on_device = nodes * Width(grid) * index + groups * group;

  PetscFunctionBegin;
  if (SkuaRuleIsLocal(grid->rule)) {
    const SkuaCount tiers = d * (SkuaCount)SkuaRuleTiers(grid->rule, highest);

    on_device += nodes * (index + sizeof(int64_t));
    numbers = fmax(2 * nodes * d, tiers);
    work    = fmax(work, nodes * ((2 * d + 2) * index + sizeof(int64_t) + OnDevice(index + sizeof(int64_t))) + tiers * (index + group));
  }
  PetscCall(SkuaGridCheckFits(grid, nodes, "nodes", numbers, NodeBytes(grid, nodes) + work + OnDevice(nodes * index + groups * group)));
  PetscCall(CheckDevice(grid, nodes, on_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCheckGrowth(SkuaGrid grid, const SkuaIndices *added)
{
  const PetscInt highest = PetscMax(SkuaIndicesHighest(&grid->nodes, -1), SkuaIndicesHighest(added, -1));

  return CheckNodes(grid, (SkuaCount)grid->nodes.count + (SkuaCount)added->count, (SkuaCount)grid->dense.groups, highest);
}

/* Sums over the allowed vectors of levels, one axis at a time: costing[s] is the sum over those whose weighted levels on the axes so far
   add up to s. For nodes, a vector counts with the nodes that are new in its levels. For terms it counts with all of their nodes, but only
   if Smolyak's combination is sure to give it a weight. That is so if no axis can be raised; and if the axes are all alike, unless all can.
 */
PetscErrorCode SkuaGridCountFull(SkuaGrid grid, SkuaRule rule, SkuaCounted counted, SkuaCount *count)
{
  const SkuaCount             enough = fmin((SkuaCount)PETSC_MAX_INT, hopeless) / (SkuaCount)grid->dimension;
  const PetscInt              least = SkuaGridLeastWeight(grid), most = grid->depth * least;
  const PetscBool             alike   = (PetscBool)(!grid->axis_weights && !grid->level_limits);
  SKUA_HOST_SCOPED SkuaCount *costing = NULL, *of_level = NULL;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(most + 1, &costing));
  PetscCall(PetscMalloc1(grid->depth + 1, &of_level));
  for (PetscInt l = 0; l <= grid->depth; l++)
    of_level[l] = SkuaRuleNodes(rule, l) - (counted == SKUA_COUNT_NODES ? SkuaRuleNodes(rule, l - 1) : 0);
  costing[0] = 1;
  *count     = 0;
  for (PetscInt j = 0; j < grid->dimension && *count < enough; j++) {
    const PetscInt weight = SkuaGridAxisWeight(grid, j), highest = HighestLevel(grid, least, j);
    const PetscInt cheapest = counted == SKUA_COUNT_NODES ? 0 : most - (alike ? j : least - 1);

    *count = 0;
    for (PetscInt s = most; s >= 0; s--) {
      costing[s] *= of_level[0];
      for (PetscInt l = PetscMin(highest, s / weight); l > 0; l--) costing[s] += of_level[l] * costing[s - l * weight];
      if (s >= cheapest) *count += costing[s];
    }
    if (!most && *count == 1) break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCheckSize(SkuaGrid grid)
{
  const SkuaRule     rule  = grid->rule;
  const SkuaIndices *given = &grid->given;
  const PetscInt     least = SkuaGridLeastWeight(grid);
  SkuaCount          nodes = (SkuaCount)given->count, terms = 0, groups = 0, on_axis = (SkuaCount)SkuaIndicesHighest(given, -1) + 1;

  PetscFunctionBegin;
  for (PetscInt j = 0; !given->count && j < grid->dimension; j++) { /* given multi-indices need not use every number up to their highest */
    const SkuaCount own = SkuaRuleNodes(rule, HighestLevel(grid, least, j));

    on_axis = fmax(on_axis, own);
    groups += SkuaRuleIsSequence(rule) ? 0 : own - 1;
  }
  PetscCheck(on_axis <= SkuaRuleMostNodes(rule), grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The grid is too large: it has %.10g nodes on one axis, and the indices of %s go up to %.0f. Lower the depth", on_axis,
             SkuaRuleNames[rule.kind], SkuaRuleMostNodes(rule));
  PetscCheck((SkuaCount)grid->depth * (SkuaCount)least <= MOST_COST, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The depth, %" PetscInt_FMT ", times the least weight of an axis, %" PetscInt_FMT ", is more than %d. Lower one of them",
             grid->depth, least, MOST_COST);
  if (!given->count) PetscCall(SkuaGridCountFull(grid, rule, SKUA_COUNT_NODES, &nodes));
  if (!SkuaRuleIsGlobal(rule)) PetscCall(CheckNodes(grid, nodes, groups, (PetscInt)on_axis - 1));
  else if (!given->count) {
    PetscCall(SkuaGridCountFull(grid, rule, SKUA_COUNT_TERMS, &terms));
    PetscCall(SkuaGridCheckTerms(grid, nodes, fmax(terms, nodes)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
