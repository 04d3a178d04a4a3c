/* Every transport, against plain loops. A graph and its values are formulas, so each rank can work out what it should get. */
#include "halo/gpu_aware.h"
#include "halo/halo.h"
#include "support/csr.h"
#include "support/transports.h"

#include <dlfcn.h>
#include <unistd.h>

typedef enum {
  RANDOM,   /* any rank's roots, some of them many times */
  CHAIN,    /* each rank has the roots of the one before, so entries go one way */
  LAST_OUT, /* RANDOM, but the last rank has no roots, leaves or neighbours */
} Pattern;

typedef struct {
  Pattern  pattern;
  PetscInt size;
} Graph;

static PetscInt Roots(Graph g, int rank)
{
  return g.pattern == LAST_OUT && rank == Ranks() - 1 ? 0 : g.size;
}

static PetscInt Leaves(Graph g, int rank)
{
  return g.pattern == CHAIN && rank == 0 ? 0 : Roots(g, rank);
}

static PetscSFNode RootOf(Graph g, int rank, PetscInt leaf)
{
  if (g.pattern == CHAIN) return (PetscSFNode){rank - 1, leaf};
  return (PetscSFNode){(int)((Ranks() - (g.pattern == LAST_OUT)) * Hash(rank, leaf)), (PetscInt)(g.size * Hash(rank + 100, leaf))};
}

static SkuaHalo NewHalo(Graph g)
{
  PetscSFNode *remote;
  SkuaHalo     halo;
  PetscSF      sf;

  OK(PetscMalloc1(Leaves(g, Rank()), &remote));
  for (PetscInt i = 0; i < Leaves(g, Rank()); i++) remote[i] = RootOf(g, Rank(), i);
  OK(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  OK(PetscSFSetGraph(sf, Roots(g, Rank()), Leaves(g, Rank()), NULL, PETSC_OWN_POINTER, remote, PETSC_OWN_POINTER));
  OK(SkuaHaloCreate(sf, &halo));
  OK(PetscSFDestroy(&sf));
  return halo;
}

typedef enum { FORWARD, REVERSE, FORWARD_INDICES, REVERSE_INDICES } Step;

/* Runs of one direction, in which a sender could get ahead, and every change between kinds. */
static const Step steps[] = {FORWARD,         FORWARD, FORWARD,         FORWARD,         REVERSE, REVERSE,         REVERSE, REVERSE,
                             FORWARD_INDICES, FORWARD, REVERSE_INDICES, FORWARD_INDICES, REVERSE, REVERSE_INDICES, FORWARD};

/* What a rank sends from place i. Indices are whole numbers, and the sums of the others depend on their order. */
static PetscScalar Sent(int step, int rank, PetscInt i)
{
  const double value = 1000 * Hash(step * 64 + rank, i);

  return steps[step] >= FORWARD_INDICES ? floor(value) : value;
}

static void CheckStep(Graph g, int step, const PetscScalar *scalars, const PetscInt *indices)
{
  PetscScalar *expected;

  OK(PetscCalloc1(g.size, &expected));
  if (steps[step] == FORWARD || steps[step] == FORWARD_INDICES)
    for (PetscInt i = 0; i < Leaves(g, Rank()); i++) expected[i] = Sent(step, (int)RootOf(g, Rank(), i).rank, RootOf(g, Rank(), i).index);
  else
    for (int rank = 0; rank < Ranks(); rank++)
      for (PetscInt i = 0; i < Leaves(g, rank); i++)
        if (RootOf(g, rank, i).rank == Rank()) expected[RootOf(g, rank, i).index] += Sent(step, rank, i);
  for (PetscInt i = 0; i < g.size; i++) ASSERT_CLOSE(steps[step] >= FORWARD_INDICES ? (double)indices[i] : scalars[i], expected[i], 0);
  OK(PetscFree(expected));
}

/* The first `count` steps, with no wait between them. The `slow` rank dawdles before it unpacks. */
static void AssertExchanges(Graph g, SkuaHalo halo, int count, int slow)
{
  MAPPED(PetscScalar, from, count * g.size);
  MAPPED(PetscScalar, to, count * g.size);
  MAPPED(PetscInt, from_indices, count * g.size);
  MAPPED(PetscInt, to_indices, count * g.size);

  for (PetscInt k = 0; k < count * g.size; k++) from_indices[k] = (PetscInt)(from[k] = Sent((int)(k / g.size), Rank(), k % g.size));
  for (PetscInt step = 0, at = 0; step < count; step++, at += g.size) {
    if (steps[step] == FORWARD) OK(SkuaHaloForwardBegin(halo, from + at));
    if (steps[step] == REVERSE) OK(SkuaHaloReverseBegin(halo, from + at));
    if (Rank() == slow) usleep(1000);
    if (steps[step] == FORWARD) OK(SkuaHaloForwardEnd(halo, to + at));
    if (steps[step] == REVERSE) OK(SkuaHaloReverseEnd(halo, to + at));
    if (steps[step] == FORWARD_INDICES) OK(SkuaHaloForwardIndices(halo, from_indices + at, to_indices + at));
    if (steps[step] == REVERSE_INDICES) OK(SkuaHaloReverseIndices(halo, from_indices + at, to_indices + at));
  }
  OK(skua_synchronize());
  for (PetscInt step = 0, at = 0; step < count; step++, at += g.size) CheckStep(g, (int)step, to + at, to_indices + at);
}

TEST(halo_exchanges_in_a_row_give_a_plain_loops_bits_on_every_transport)
{
  const Graph graphs[] = {{RANDOM, 1}, {RANDOM, 4000}, {CHAIN, 1500}, {LAST_OUT, 100}};

  FOR_EACH (wishes, all_wishes)
    FOR_EACH (g, graphs) {
      Wish(wishes);
      SkuaHalo halo = NewHalo(*g);
      AssertExchanges(*g, halo, PETSC_STATIC_ARRAY_LENGTH(steps), 0);
      AssertExchanges(*g, halo, PETSC_STATIC_ARRAY_LENGTH(steps), Ranks() - 1);
      OK(SkuaHaloDestroy(&halo));
    }
}

static SkuaTransport Expected(SkuaTransport one, SkuaTransport other)
{
  if (one == SKUA_BY_IPC && other == SKUA_BY_IPC) return SKUA_BY_IPC;
  if (one == SKUA_BY_HOST || other == SKUA_BY_HOST) return SKUA_BY_HOST;
  return SkuaMPIIsGPUAware(skua_backend(), dlsym) ? SKUA_BY_GPU_AWARE_MPI : SKUA_BY_HOST;
}

TEST(a_halo_takes_the_best_transport_that_both_ends_allow_and_counts_only_the_hosts)
{
  const Graph g = {RANDOM, 300};

  FOR_EACH (wishes, all_wishes) {
    const SkuaTransport own           = wishes->of_rank[Rank() % 3];
    int                 neighbours[3] = {0};
    size_t              received      = 0;

    Wish(wishes);
    SkuaHalo halo = NewHalo(g);
    for (int rank = 0; rank < Ranks(); rank++) neighbours[Expected(own, wishes->of_rank[rank % 3])]++;
    for (int t = 0; t < 3; t++) assert_int_equal(SkuaHaloCountNeighbours(halo, (SkuaTransport)t), neighbours[t]);

    for (PetscInt i = 0; i < g.size; i++)
      if (Expected(own, wishes->of_rank[RootOf(g, Rank(), i).rank % 3]) == SKUA_BY_HOST) received += sizeof(PetscScalar);
    const PetscInt64 before = skua_counters.to_device.bytes;
    AssertExchanges(g, halo, 1, -1);
    assert_int_equal(skua_counters.to_device.bytes - before, skua_settings.separate ? received : 0);
    OK(SkuaHaloDestroy(&halo));
  }
}

/* The last rank of a chain needs little memory beside its mailbox. */
TEST(both_ends_of_a_halo_go_through_the_host_if_one_has_no_room_for_a_mailbox)
{
  const Graph g    = {CHAIN, 20000};
  const int   last = Ranks() - 1;

  if (Ranks() == 1) skip();
  skua_best_transport = SKUA_BY_IPC;
  if (Rank() == last) skua_limit_memory(skua_memory_used().now + (size_t)g.size * sizeof(PetscScalar));
  SkuaHalo halo = NewHalo(g);
  skua_limit_memory(SIZE_MAX);
  assert_int_equal(SkuaHaloCountNeighbours(halo, SKUA_BY_HOST), Rank() >= last - 1);
  AssertExchanges(g, halo, 6, -1);
  OK(SkuaHaloDestroy(&halo));
}

TEST(hundreds_of_halos_come_and_go_in_any_order)
{
  enum { PLACES = 200, TURNS = 500 };
  const size_t before        = skua_memory_used().now;
  SkuaHalo     halos[PLACES] = {NULL};
  Graph        graphs[PLACES];

  for (int turn = 0; turn < TURNS; turn++) {
    const int k = turn < PLACES ? turn : (int)(PLACES * Hash(1, turn));

    if (halos[k]) AssertExchanges(graphs[k], halos[k], 1, -1);
    OK(SkuaHaloDestroy(&halos[k]));
    graphs[k] = (Graph){turn % 2 ? RANDOM : CHAIN, 1 + (PetscInt)(2000 * Hash(2, turn))};
    halos[k]  = NewHalo(graphs[k]);
  }
  for (int k = 0; k < PLACES; k++) OK(SkuaHaloDestroy(&halos[k]));
  assert_int_equal(skua_memory_used().now, before);
}

TEST(a_halo_stays_in_step_after_one_rank_leaves_an_exchange_open)
{
  const Graph g = {RANDOM, 50};
  MAPPED(PetscScalar, values, 2 * g.size);

  FOR_EACH (wishes, all_wishes) {
    Wish(wishes);
    SkuaHalo halo = NewHalo(g);
    OK(SkuaHaloForwardBegin(halo, values));
    if (Rank() > 0) OK(SkuaHaloForwardEnd(halo, values + g.size));
    AssertExchanges(g, halo, 6, -1);
    OK(SkuaHaloDestroy(&halo));
  }
}

TEST(a_halo_refuses_to_be_captured_in_a_graph_and_works_afterwards)
{
  const Graph g = {RANDOM, 50};
  int (*begin_capture)(void *, int), (*end_capture)(void *, void **);
  void *stream, *graph;

  if (strcmp(skua_backend(), "Cuda") != 0) skip();
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  MAPPED(PetscScalar, values, g.size);
  SkuaHalo halo            = NewHalo(g);
  *(void **)&begin_capture = dlsym(driver, "cuStreamBeginCapture_v2");
  *(void **)&end_capture   = dlsym(driver, "cuStreamEndCapture");
  OK(SkuaGetStream(&stream));
  OK(begin_capture(stream, 0));
  FAILS_WITH("cannot be captured", SkuaHaloForwardBegin(halo, values));
  OK(end_capture(stream, &graph));
  AssertExchanges(g, halo, 6, -1);
  OK(SkuaHaloDestroy(&halo));
}
