#include "grid/impl.h"
#include "support/grids.h"

enum { OUTPUTS = 2 };

static double Peak(const PetscReal x[])
{
  return (1 - x[0] * x[0]) * (1 - x[1] * x[1]) / (1 + 30 * pow(x[0] - 0.3, 2) + pow(x[1], 2));
}

static Vec ValuesAtNodes(SkuaGrid grid, Model f)
{
  Vec nodes;

  OK(SkuaGridCreateNodes(grid, &nodes));
  Vec values = SampleModel(f, nodes, OUTPUTS);
  OK(VecDestroy(&nodes));
  return values;
}

static PetscInt NodesOf(SkuaGrid grid)
{
  PetscInt count;

  OK(SkuaGridGetSizes(grid, NULL, &count, NULL));
  return count;
}

/* Refines once, and gives the number of nodes that it asked for. */
static PetscInt Step(SkuaGrid grid, Model f, PetscReal tolerance, SkuaGridRefinement how, Vec *values)
{
  PetscInt size;
  Vec      coefficients, nodes;

  OK(SkuaGridInterpolate(grid, *values, &coefficients));
  OK(SkuaGridRefine(grid, *values, coefficients, tolerance, how, &nodes));
  OK(VecGetSize(nodes, &size));
  Vec added = SampleModel(f, nodes, OUTPUTS);
  OK(SkuaGridAddNodes(grid, added, values));
  DESTROY_VECTORS(&coefficients, &nodes, &added);
  return size / grid->dimension;
}

TEST(refining_every_node_gives_the_grid_of_the_next_depth)
{
  for (int r = 0; r < PIECEWISE_RULES; r += Ranks()) {
    SkuaGrid        grid = NewGrid(rules[r], 2, 0), deeper = NewGrid(rules[r], 2, 3);
    Vec             values = ValuesAtNodes(grid, Peak), expected = ValuesAtNodes(deeper, Peak);
    const PetscInt *indices[2];
    PetscInt        asked = NodesOf(grid);

    for (int step = 0; step < 3; step++) asked += Step(grid, Peak, 0, (SkuaGridRefinement)(step % 2), &values);
    assert_int_equal(asked, NodesOf(deeper));
    assert_int_equal(asked, NodesOf(grid));
    OK(SkuaGridGetIndices(grid, &indices[0]));
    OK(SkuaGridGetIndices(deeper, &indices[1]));
    assert_memory_equal(indices[0], indices[1], 2 * sizeof(PetscInt) * asked);
    ASSERT_SAME_VEC(values, expected, 0);
    DESTROY_VECTORS(&values, &expected);
    OK(SkuaGridDestroy(&grid));
    OK(SkuaGridDestroy(&deeper));
  }
}

TEST(refinement_ends_near_its_tolerance_with_few_nodes_and_within_the_limits)
{
  const Rule some[] = {{"localp", 1}, {"localp-zero", 3}, {"semi-localp", 2}};

  FOR_EACH (rule, some) {
    const PetscReal tolerance = 3e-3;
    SkuaGrid        grid      = NewGrid(*rule, 2, 2);
    SkuaCount       full      = 0;

    OK(SkuaGridSetLevelLimits(grid, (PetscInt[]){-1, 4}));
    Vec values = ValuesAtNodes(grid, Peak), points = RandomPoints(*rule, 2, 200, 1), exact = SampleModel(Peak, points, OUTPUTS),
        coefficients;
    for (int step = 0; Step(grid, Peak, tolerance, (SkuaGridRefinement)(Ranks() % 2), &values); step++) assert_true(step < 20);
    OK(SkuaGridInterpolate(grid, values, &coefficients));
    Vec predicted = Evaluated(grid, coefficients, points, PETSC_FALSE);
    ASSERT_SAME_VEC(predicted, exact, 4 * tolerance);
    assert_true(SkuaRuleLevel(grid->rule, SkuaIndicesHighest(&grid->nodes, 1)) <= 4);
    const PetscInt nodes = NodesOf(grid);
    OK(SkuaGridSetDepth(grid, 2, SkuaRuleLevel(grid->rule, SkuaIndicesHighest(&grid->nodes, 0)) + 1));
    OK(SkuaGridCountFull(grid, grid->rule, SKUA_COUNT_NODES, &full));
    assert_true(2 * (SkuaCount)nodes < full);
    DESTROY_VECTORS(&values, &points, &exact, &coefficients, &predicted);
    OK(SkuaGridDestroy(&grid));
  }
}

static double Jump(const PetscReal x[])
{
  return x[0] > 0.3;
}

TEST(refinement_at_a_jump_ends_where_the_node_numbers_do)
{
  SkuaGrid    grid   = NewGrid((Rule){"localp", 1}, 1, 1);
  Vec         values = ValuesAtNodes(grid, Jump), coefficients;
  int         steps  = 0;
  PetscScalar means[OUTPUTS];
  PetscReal   variances[OUTPUTS];

  while (Step(grid, Jump, 1e-3, SKUA_REFINE_CHILDREN, &values)) assert_true(++steps < 32);
  const double width = fmax(0x1p-30, 16 * PETSC_MACHINE_EPSILON);
  OK(SkuaGridInterpolate(grid, values, &coefficients));
  OK(SkuaGridComputeMoments(grid, coefficients, means, variances));
  ExpectClose(means[0], 0.35, 4 * width, 1, __FILE__, __LINE__);
  ExpectClose(variances[0], 0.35 * 0.65, 4 * width, 1, __FILE__, __LINE__);
  DESTROY_VECTORS(&values, &coefficients);
  OK(SkuaGridDestroy(&grid));
}

TEST(interpolation_is_exact_at_any_set_of_nodes_and_takes_no_multiply)
{
  for (int r = 0; r < NESTED_RULES; r++) {
    SkuaGrid         grid       = NewGrid(rules[r], 3, rules[r].order ? 3 : r < LOCAL_RULES ? 2 : 5);
    const PetscInt64 multiplies = skua_counters.device_multiplies + skua_counters.host_multiplies;
    Vec              nodes, coefficients;

    if (SkuaRuleIsLocal(grid->rule) || SkuaRuleIsSequence(grid->rule)) {
      KeepSomeNodes(grid, r);
      Vec values = RandomCoefficients(grid, 5, r);
      OK(SkuaGridInterpolate(grid, values, &coefficients));
      OK(SkuaGridCreateNodes(grid, &nodes));
      Vec actual = Evaluated(grid, coefficients, nodes, PETSC_FALSE);
      ASSERT_SAME_VEC(actual, values, 1000 * PETSC_MACHINE_EPSILON);
      assert_int_equal(skua_counters.device_multiplies + skua_counters.host_multiplies, multiplies);
      DESTROY_VECTORS(&values, &coefficients, &nodes, &actual);
    }
    OK(SkuaGridDestroy(&grid));
  }
}

TEST(a_refinement_that_fails_names_the_cause_and_loses_nothing)
{
  const SkuaGridRefinement how    = SKUA_REFINE_CHILDREN;
  SkuaGrid                 grid   = NewGrid((Rule){"localp", 1}, 2, 7);
  Vec                      values = ValuesAtNodes(grid, Peak), kept = values, single = RandomCoefficients(grid, 1, 1), coefficients, nodes;

  OK(SkuaGridInterpolate(grid, values, &coefficients));
  FAILS_WITH("Call SkuaGridRefine() first", SkuaGridAddNodes(grid, single, &values));
  FAILS_WITH("tolerance, -1., must be 0 or more", SkuaGridRefine(grid, values, coefficients, -1, how, &nodes));
  FAILS_WITH("values have 2 outputs, and the coefficients 1", SkuaGridRefine(grid, values, single, 0, how, &nodes));
  FAILS_WITH("7 is no SkuaGridRefinement", SkuaGridRefine(grid, values, coefficients, 0, (SkuaGridRefinement)7, &nodes));
  skua_limit_memory(skua_memory_used().now + 1000);
  FAILS_WITH("The grid has 1537 nodes", SkuaGridRefine(grid, values, coefficients, 0, how, &nodes));
  skua_limit_memory(SIZE_MAX);

  OK(SkuaGridRefine(grid, values, coefficients, 0, how, &nodes));
  Vec added = SampleModel(Peak, nodes, OUTPUTS), bad = SampleModel(Peak, nodes, OUTPUTS);
  OK(VecSet(bad, INFINITY));
  FAILS_WITH("705 added values, for 832 new nodes of 2 outputs", SkuaGridAddNodes(grid, single, &values));
  FAILS_WITH("added values is infinite", SkuaGridAddNodes(grid, bad, &values));
  skua_limit_memory(skua_memory_used().now + 1000);
  FAILS_WITH("The grid has 1537 nodes", SkuaGridAddNodes(grid, added, &values));
  skua_limit_memory(SIZE_MAX);
  assert_true(values == kept && NodesOf(grid) == 705);
  OK(SkuaGridAddNodes(grid, added, &values));
  assert_int_equal(NodesOf(grid), 1537);
  FAILS_WITH("Call SkuaGridRefine() first", SkuaGridAddNodes(grid, added, &values));

  OK(SkuaGridSetRule(grid, "leja", 0));
  FAILS_WITH("Only local polynomials and wavelets can be refined", SkuaGridRefine(grid, values, coefficients, 0, how, &nodes));
  DESTROY_VECTORS(&values, &single, &coefficients, &nodes, &added, &bad);
  OK(SkuaGridDestroy(&grid));
}
