/* Refinement by surplus. It has two steps, with the user's simulations between them, and only the second changes the grid. */
#include "grid/impl.h"

/* Sets is_large[i] if node i is to be refined. */
static PetscErrorCode Mark(SkuaRows values, SkuaRows coefficients, PetscReal tolerance, bool is_large[])
{
  SKUA_HOST_SCOPED PetscReal *largest = NULL;
  const PetscInt              outputs = values.width;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(outputs, &largest));
  for (PetscInt i = 0; i < values.count; i++)
    for (PetscInt o = 0; o < outputs; o++) largest[o] = PetscMax(largest[o], PetscAbsScalar(values.entry[i * outputs + o]));
  for (PetscInt i = 0; i < values.count; i++) {
    is_large[i] = tolerance == 0;
    for (PetscInt o = 0; o < outputs; o++)
      is_large[i] = is_large[i] || PetscAbsScalar(coefficients.entry[i * outputs + o]) > tolerance * largest[o];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The nodes are taken in sorted order, so each search for a relative starts where that for the same relative of the node before ended. */
typedef struct {
  const SkuaIndices *nodes;
  PetscInt          *order, *near;
  PetscInt          *index; /* of the node whose relatives are sought */
  SkuaIndexSet       missing;
} Search;

static void LeaveSearch(Search *search)
{
  SkuaHostLeave(&search->order);
  SkuaHostLeave(&search->near);
  SkuaHostLeave(&search->index);
  SkuaIndexSetLeave(&search->missing);
}

/* Notes those of the node's parents or children along axis j that the grid lacks, and sets `lacked` if there are any. */
static PetscErrorCode SeekRelatives(SkuaRule rule, PetscInt j, bool parents, Search *search, bool *lacked)
{
  const PetscInt  own  = search->index[j];
  PetscInt *const near = search->near + (2 * j + parents) * SKUA_MOST_RELATIVES;
  PetscInt        numbers[SKUA_MOST_RELATIVES], place;
  const int       count = (parents ? SkuaRuleParents : SkuaRuleChildren)(rule, own, numbers);

  PetscFunctionBegin;
  for (int k = 0; k < count; k++) {
    search->index[j] = numbers[k];
    if (SkuaIndicesSeek(search->nodes, search->order, search->index, &near[k]) >= 0) continue;
    PetscCall(SkuaIndexSetAdd(&search->missing, search->index, &place));
    *lacked = true;
  }
  search->index[j] = own;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Propose(SkuaGrid grid, const bool is_large[], SkuaGridRefinement how, SkuaIndices *proposed)
{
  const PetscInt                     d      = grid->dimension;
  SKUA_SCOPED_BY(LeaveSearch) Search search = {.nodes = &grid->nodes, .missing.list.dimension = d};

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(&grid->nodes, &search.order));
  PetscCall(PetscCalloc1((size_t)2 * d * SKUA_MOST_RELATIVES, &search.near));
  PetscCall(PetscMalloc1(d, &search.index));
  for (const PetscInt *node = search.order; node < search.order + grid->nodes.count; node++) {
    if (!is_large[*node]) continue;
    PetscCall(PetscArraycpy(search.index, SkuaIndexAt(&grid->nodes, *node), d));
    for (PetscInt j = 0; j < d; j++) {
      bool lacked = false;

      if (how == SKUA_REFINE_PARENTS_FIRST) PetscCall(SeekRelatives(grid->rule, j, true, &search, &lacked));
      if (!lacked && SkuaRuleLevel(grid->rule, search.index[j]) < SkuaGridLevelLimit(grid, j))
        PetscCall(SeekRelatives(grid->rule, j, false, &search, &lacked));
    }
  }
  PetscCall(SkuaIndicesCreateDistinct(&search.missing.list, proposed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridRefine(SkuaGrid grid, Vec values, Vec coefficients, PetscReal tolerance, SkuaGridRefinement how, Vec *nodes)
{
  SKUA_HOST_SCOPED bool      *is_large  = NULL;
  SKUA_HOST_SCOPED PetscReal *positions = NULL;
  SKUA_ROWS(at_nodes);
  SKUA_ROWS(surpluses);
  SKUA_INDICES(proposed);

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCheck(SkuaRuleIsPiecewise(grid->rule), grid->hdr.comm, PETSC_ERR_SUP,
             "Only local polynomials and wavelets can be refined. For %s, raise the depth or weigh the axes", grid->hdr.type_name);
  PetscCheck(tolerance >= 0, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE, "The tolerance, %g, must be 0 or more", (double)tolerance);
  PetscCheck(how == SKUA_REFINE_CHILDREN || how == SKUA_REFINE_PARENTS_FIRST, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "%d is no SkuaGridRefinement", (int)how);
  PetscCall(SkuaGridFetchValues(grid, values, &at_nodes));
  PetscCall(SkuaGridFetchCoefficients(grid, coefficients, &surpluses));
  PetscCheck(at_nodes.width == surpluses.width, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
             "The values have %" PetscInt_FMT " outputs, and the coefficients %" PetscInt_FMT, at_nodes.width, surpluses.width);
  PetscCall(PetscMalloc1(grid->nodes.count, &is_large));
  PetscCall(Mark(at_nodes, surpluses, tolerance, is_large));
  PetscCall(Propose(grid, is_large, how, &proposed));
  PetscCall(SkuaGridCheckGrowth(grid, &proposed));
  PetscCall(PetscMalloc1(proposed.count * proposed.dimension, &positions));
  for (PetscInt i = 0; i < proposed.count * proposed.dimension; i++) positions[i] = SkuaRulePiece(grid->rule, proposed.index[i]).position;
  PetscCall(SkuaGridMakeNodes(grid, PETSC_DECIDE, proposed.count, positions, PETSC_TRUE, nodes));
  SkuaIndicesLeave(&grid->proposed);
  grid->proposed   = proposed;
  grid->is_refined = PETSC_TRUE;
  proposed.index   = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A new array of the rows of two others, which together have `count`. `order` counts on from the first into the second. */
static PetscErrorCode Interleave(PetscInt count, const PetscInt order[], size_t row_bytes, const void *first, PetscInt of_first,
                                 const void *second, void *result)
{
  char **rows = result;

  PetscFunctionBegin;
  PetscCall(PetscMalloc(count * row_bytes, rows));
  for (PetscInt i = 0; i < count; i++) {
    const char *from = order[i] < of_first ? first : second;

    if (from) memcpy(*rows + i * row_bytes, from + (order[i] < of_first ? order[i] : order[i] - of_first) * row_bytes, row_bytes);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The old and the proposed nodes together, sorted, and their values in the same order. */
static PetscErrorCode Merge(SkuaGrid grid, SkuaRows old, SkuaRows added, SkuaIndices *nodes, SkuaRows *values)
{
  const PetscInt             d = grid->dimension, count = old.count + added.count;
  SKUA_HOST_SCOPED PetscInt *of_old = NULL, *order = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(&grid->nodes, &of_old));
  PetscCall(PetscMalloc1(count, &order));
  for (PetscInt i = 0, k = 0; i + k < count;) {
    const bool is_old = k == added.count ||
                        (i < old.count && SkuaIndexCompare(d, SkuaIndexAt(&grid->nodes, of_old[i]), SkuaIndexAt(&grid->proposed, k)) < 0);

    order[i + k] = is_old ? of_old[i] : old.count + k;
    ++*(is_old ? &i : &k);
  }
  *nodes  = (SkuaIndices){d, count, NULL};
  *values = (SkuaRows){count, old.width, NULL};
  PetscCall(Interleave(count, order, d * sizeof(PetscInt), grid->nodes.index, old.count, grid->proposed.index, &nodes->index));
  PetscCall(Interleave(count, order, old.width * sizeof(PetscScalar), old.entry, old.count, added.entry, &values->entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets the grid up on these nodes, which it takes. If that fails it gets its settings and its proposal back, so the call can be repeated.
 */
static PetscErrorCode Replace(SkuaGrid grid, SkuaIndices *nodes)
{
  const SkuaIndices given = grid->given;
  const PetscInt    depth = grid->depth;
  SKUA_INDICES(proposed);

  PetscFunctionBegin;
  proposed             = grid->proposed;
  grid->proposed.index = NULL;
  PetscCall(SkuaGridReset(grid));
  grid->given                = *nodes;
  grid->depth                = 0;
  const PetscErrorCode error = SkuaGridSetUp(grid);
  if (error) {
    PetscCall(SkuaGridReset(grid));
    grid->given      = given;
    grid->depth      = depth;
    grid->proposed   = proposed;
    grid->is_refined = PETSC_TRUE;
    proposed.index   = NULL;
  } else *nodes = given;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridAddNodes(SkuaGrid grid, Vec added, Vec *values)
{
  SKUA_ROWS(old);
  SKUA_ROWS(fresh);
  SKUA_ROWS(all);
  SKUA_INDICES(nodes);
  SKUA_VEC(result);

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCheck(grid->is_refined, grid->hdr.comm, PETSC_ERR_ORDER, "Call SkuaGridRefine() first, and change no setting in between");
  PetscCheck(values, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The address of the values is NULL");
  PetscCall(SkuaGridFetchValues(grid, *values, &old));
  PetscCall(SkuaGridCountRows(grid, added, "added values", 1, &fresh.count));
  PetscCheck(added->map->N == (PetscInt64)grid->proposed.count * old.width, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
             "There are %" PetscInt_FMT " added values, for %" PetscInt_FMT " new nodes of %" PetscInt_FMT " outputs", added->map->N,
             grid->proposed.count, old.width);
  if (grid->proposed.count) PetscCall(SkuaGridFetch(grid, added, "added values", grid->proposed.count, "new nodes", &fresh));
  PetscCall(Merge(grid, old, fresh, &nodes, &all));
  PetscCall(SkuaGridShare(grid, PETSC_DECIDE, all, &result));
  PetscCall(Replace(grid, &nodes));
  PetscCall(VecDestroy(values));
  *values = result;
  result  = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
