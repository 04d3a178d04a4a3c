#include "grid/impl.h"
#include "support/grids.h"

#include <sys/resource.h>
#include <unistd.h>

TEST(a_grids_size_is_known_from_its_settings)
{
  FOR_EACH (rule, rules)
    for (PetscInt dimension = 1; dimension <= 3; dimension++)
      for (PetscInt depth = 0; depth <= 4; depth++) {
        SkuaGrid  grid = NewGrid(*rule, dimension, depth);
        SkuaCount count;

        OK(SkuaGridSetUp(grid));
        OK(SkuaGridSetUpDense(grid));
        OK(SkuaGridCountFull(grid, grid->rule, SkuaRuleIsGlobal(grid->rule) ? SKUA_COUNT_TERMS : SKUA_COUNT_NODES, &count));
        ASSERT_CLOSE(count, grid->dense.terms.count, 0);
        OK(SkuaGridDestroy(&grid));
      }
}

TEST(a_grid_beyond_the_indices_is_refused_before_it_is_allocated)
{
  FOR_EACH (rule, rules) {
    SkuaGrid grid = NewGrid(*rule, 1000, 8);

    FAILS_WITH(sizeof(PetscInt) == 4 ? "32-bit indices end at 2.147e+09" : "The grid has at least", SkuaGridSetUp(grid));
    OK(SkuaGridSetDepth(grid, 1, 2000000000));
    FAILS_WITH("too large", SkuaGridSetUp(grid));
    OK(SkuaGridDestroy(&grid));
  }
}

/* Its 2e7 tensors would fit. */
TEST(a_global_grid_with_too_many_terms_is_refused)
{
  SkuaGrid grid = NewGrid((Rule){"gauss-legendre", 0}, 3, 500);

  FAILS_WITH("e+11 terms in dimension 3. That needs", SkuaGridSetUp(grid));
  OK(SkuaGridDestroy(&grid));
}

/* Leaves the process 1 GB more address space than it has now. Returns the limit, and the one before in `before`. */
static PetscLogDouble LimitAddressSpace(struct rlimit *before)
{
  FILE *status = fopen("/proc/self/statm", "r");
  char  pages[32];

  assert_int_equal(getrlimit(RLIMIT_AS, before), 0);
  assert_true(status && fgets(pages, sizeof(pages), status));
  assert_int_equal(fclose(status), 0);
  const rlim_t limit = PetscMin(strtoull(pages, NULL, 10) * sysconf(_SC_PAGESIZE) + (1 << 30), before->rlim_cur);
  assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, before->rlim_max}), 0);
  return (PetscLogDouble)limit;
}

TEST(the_hosts_memory_is_shared_by_its_ranks_and_bounded_by_their_limits)
{
  PetscLogDouble alone, together, limited;
  struct rlimit  before;

  OK(SkuaGetHostMemory(PETSC_COMM_SELF, &alone));
  OK(SkuaGetHostMemory(PETSC_COMM_WORLD, &together));
  const PetscLogDouble limit = LimitAddressSpace(&before);
  OK(SkuaGetHostMemory(PETSC_COMM_SELF, &limited));
  assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
  assert_true(alone > 0 && alone <= (PetscLogDouble)sysconf(_SC_PHYS_PAGES) * (PetscLogDouble)sysconf(_SC_PAGESIZE));
  if (before.rlim_cur == RLIM_INFINITY) ASSERT_CLOSE(together, alone, 1e-15);
  ASSERT_CLOSE(limited, fmin(alone, limit), 0);
}

/* Each of these needs more than 20 GB, and its indices fit 32 bits. */
TEST(a_grid_beyond_the_memory_is_refused_before_it_is_allocated)
{
  const struct {
    Rule     rule;
    PetscInt dimension, depth;
  } cases[] = {{{"localp", 1}, 1, 29}, {{"wavelet", 1}, 1, 28}, {{"leja", 0}, 46000, 1}, {{"gauss-legendre", 0}, 3, 120}};
  PetscLogDouble memory;
  struct rlimit  before;

  LimitAddressSpace(&before);
  OK(SkuaGetHostMemory(PETSC_COMM_WORLD, &memory));
  const PetscBool is_short = (PetscBool)(memory / Ranks() < 20e9); /* a sanitizer or a GPU's driver may hold far more address space */
  FOR_EACH (c, cases) {
    SkuaGrid grid = NewGrid(c->rule, c->dimension, c->depth);

    if (is_short) FAILS_WITH("GB of memory on each rank, and there is", SkuaGridSetUp(grid));
    if (is_short) FAILS_WITH("in dimension 1000000000. That needs", SkuaGridSetDepth(grid, 1000000000, 0));
    OK(SkuaGridSetDepth(grid, 2, 1));
    OK(SkuaGridSetUp(grid));
    OK(SkuaGridDestroy(&grid));
  }
  assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
  if (!is_short) skip();
}

/* The multi-indices of the whole depth whose weighted levels and limits allow them, in their order. */
TEST(weights_and_limits_choose_among_the_nodes_of_a_depth)
{
  const PetscInt weights[] = {3, 2, 5}, limits[] = {-1, 2, 1};

  for (int r = 0; r < NESTED_RULES; r += 2) {
    SkuaGrid        whole = NewGrid(rules[r], 3, 3), part = NewGrid(rules[r], 3, 3);
    const PetscInt *all, *chosen;
    PetscInt        nodes, count, kept = 0;

    OK(SkuaGridSetAxisWeights(part, weights));
    OK(SkuaGridSetLevelLimits(part, limits));
    OK(SkuaGridGetSizes(whole, NULL, &nodes, NULL));
    OK(SkuaGridGetSizes(part, NULL, &count, NULL));
    OK(SkuaGridGetIndices(whole, &all));
    OK(SkuaGridGetIndices(part, &chosen));
    for (PetscInt i = 0; i < nodes; i++) {
      PetscInt level[3] = {0, 0, 0};

      for (int j = 0; j < 3; j++)
        while ((SkuaCount)all[3 * i + j] >= SkuaRuleNodes(whole->rule, level[j])) level[j]++;
      if (3 * level[0] + 2 * level[1] + 5 * level[2] > 3 * 2 || level[1] > 2) continue;
      assert_true(kept < count);
      assert_memory_equal(all + 3 * i, chosen + 3 * kept++, 3 * sizeof(*all));
    }
    assert_int_equal(kept, count);
    OK(SkuaGridDestroy(&whole));
    OK(SkuaGridDestroy(&part));
  }
}

TEST(bad_weights_limits_and_deviations_are_named)
{
  SkuaGrid grid = NewGrid((Rule){"gauss-legendre", 0}, 2, 20000);
  PetscInt nodes;

  FAILS_WITH("weight of axis 1 is 0, and must be 1 or more", SkuaGridSetAxisWeights(grid, (PetscInt[]){1, 0}));
  FAILS_WITH("level limit of axis 0 is -2", SkuaGridSetLevelLimits(grid, (PetscInt[]){-2, 0}));
  FAILS_WITH("need the rule gauss-hermite", SkuaGridSetNormal(grid, (PetscReal[]){0, 0}, (PetscReal[]){1, 1}));
  OK(SkuaGridSetLevelLimits(grid, (PetscInt[]){2, 3}));
  FAILS_WITH("weights or limits for 2 axes, not 3", SkuaGridSetDepth(grid, 3, 1));
  FAILS_WITH("is more than 16384", SkuaGridSetUp(grid));
  OK(SkuaGridSetDepth(grid, 2, 1000));
  OK(SkuaGridGetSizes(grid, NULL, &nodes, NULL));
  assert_int_equal(nodes, 3 * 4);
  OK(SkuaGridSetRule(grid, "gauss-hermite", 0));
  FAILS_WITH("Axis 1 has the mean 0. and the deviation -1", SkuaGridSetNormal(grid, (PetscReal[]){0, 0}, (PetscReal[]){1, -1}));
  OK(SkuaGridDestroy(&grid));
}

/* Each needs over 1 MB. The last rank alone is short of that. */
TEST(a_grid_beyond_the_devices_memory_is_refused_with_its_number_of_nodes)
{
  const struct {
    Rule        rule;
    PetscInt    dimension, depth;
    const char *words;
  } cases[] = {{{"localp", 1}, 6, 7, "The grid has 44689 nodes in dimension 6. That needs"},
               {{"leja", 0}, 10, 8, "The grid has 43758 nodes"},
               {{"clenshaw-curtis", 0}, 6, 6, "The grid has 15121 nodes"}};

  FOR_EACH (c, cases) {
    SkuaGrid     grid   = NewGrid(c->rule, c->dimension, c->depth);
    const size_t before = skua_memory_used().now;

    skua_limit_memory(Rank() == Ranks() - 1 ? before + 1000000 : SIZE_MAX);
    const PetscInt64 copies = Copies();
    FAILS_WITH(c->words, SkuaGridSetUp(grid));
    FAILS_WITH("MB of the device's memory, and 1.0 MB are free", SkuaGridSetUp(grid));
    assert_int_equal(Copies(), copies);
    assert_int_equal(skua_memory_used().now, before);
    OK(SkuaGridSetDepth(grid, c->dimension, c->depth - 2));
    OK(SkuaGridSetUp(grid));
    skua_limit_memory(SIZE_MAX);
    OK(SkuaGridDestroy(&grid));
  }
}
