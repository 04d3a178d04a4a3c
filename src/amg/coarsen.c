/* Chooses a level's coarse rows, across all ranks, and interpolates from them. */
#include "amg/impl.h"
#include "interop/csr/entries.h"

/* A row is a hub if it is longer than both of these, the second as a multiple of the mean. So at most a sixteenth of the rows are. */
static const PetscInt least_hub_length = 256, hub_times_mean = 16;

typedef struct {
  skua_csr     S;
  PetscScalar *row_sum;
  PetscInt    *state, *number; /* with ghosts */
  PetscLayout  coarse_map;
} Splitting;

static void ClearSplitting(Splitting *split)
{
  skua_csr_destroy(&split->S);
  SkuaFreeScoped(&split->row_sum);
  SkuaFreeScoped(&split->state);
  SkuaFreeScoped(&split->number);
  (void)PetscLayoutDestroy(&split->coarse_map);
}

static PetscErrorCode FindHubLength(SkuaDist A, PetscInt *length)
{
  PetscInt64 entries = A->rows.entries;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPIU_INT64, MPI_SUM, A->rmap->comm));
  *length = (PetscInt)PetscMin(PetscMax(least_hub_length, hub_times_mean * entries / A->rmap->N), A->rmap->N);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In each round the undecided row of the highest priority becomes coarse, so the rounds end. */
static PetscErrorCode SelectIndependentRows(SkuaDist A, const skua_csr *S, PetscInt *state)
{
  SKUA_SCOPED PetscInt *beaten = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaMalloc(NULL, S->columns, &beaten));
  SkuaCallDevice(NULL, skua_clear(beaten, (size_t)S->columns * sizeof(*beaten)));
  for (PetscInt undecided = 1; undecided;) {
    PetscCall(SkuaDistShareIndices(A, state));
    SkuaCallDevice(NULL, skua_amg_follow(S, state));
    PetscCall(SkuaDistShareIndices(A, state));
    SkuaCallDevice(NULL, skua_amg_compete(S, state, beaten));
    PetscCall(SkuaDistCollectIndices(A, beaten));
    SkuaCallDevice(NULL, skua_amg_decide(S, state, beaten, &undecided));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &undecided, 1, MPIU_INT, MPI_MAX, A->rmap->comm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Split(const SkuaAMGSettings *settings, const SkuaAMGFront *front, Splitting *split)
{
  const SkuaDist  A          = front->A;
  PetscInt *const kind       = front->rows.kind;
  PetscInt        hub_length = 0;

  PetscFunctionBegin;
  PetscCall(FindHubLength(A, &hub_length));
  PetscCall(SkuaMalloc(NULL, A->rmap->n, &split->row_sum));
  PetscCall(SkuaMalloc(NULL, A->rows.columns, &split->state));
  PetscCall(SkuaDistShareIndices(A, kind));
  SkuaCallDevice(NULL, skua_amg_find_strong(&A->rows, kind, settings->threshold, hub_length, &split->S, split->row_sum, split->state));
  PetscCall(SkuaDistCollectIndices(A, split->state));
  SkuaCallDevice(NULL, skua_amg_prioritize(&A->rows, kind, hub_length, A->rmap->rstart, split->state));
  PetscCall(SelectIndependentRows(A, &split->S, split->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The coarse rows keep their order. Where they are few, each run of 2, 4, 8, ... ranks gives them all to its first. */
static PetscErrorCode GatherOntoFewerRanks(const SkuaAMGSettings *settings, PetscLayout natural, PetscLayout *map)
{
  const PetscInt64 least = natural->N <= settings->coarsest_rows ? natural->N + 1 : settings->rank_rows;
  PetscMPIInt      run   = 1, rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(natural->comm, &rank));
  while (run < natural->size && natural->N < least * ((natural->size - 1) / run + 1)) run *= 2;
  const PetscInt own = rank % run ? 0 : natural->range[PetscMin(rank + run, natural->size)] - natural->rstart;
  PetscCall(PetscLayoutCreateFromSizes(natural->comm, own, natural->N, 1, map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Number(const SkuaAMGSettings *settings, SkuaDist A, Splitting *split)
{
  PetscLayout natural;
  PetscInt    count;

  PetscFunctionBegin;
  PetscCall(SkuaMalloc(NULL, A->rows.columns, &split->number));
  SkuaCallDevice(NULL, skua_amg_number(A->rmap->n, split->state, split->number, &count));
  PetscCall(PetscLayoutCreateFromSizes(A->rmap->comm, count, PETSC_DETERMINE, 1, &natural));
  const skua_numbering global = {count, natural->rstart, NULL};
  PetscCall(GatherOntoFewerRanks(settings, natural, &split->coarse_map));
  PetscCall(PetscLayoutDestroy(&natural));
  SkuaCallDevice(NULL, skua_renumber(A->rmap->n, global, split->number));
  PetscCall(SkuaDistShareIndices(A, split->number));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves `rows` empty if the product is too large. */
static PetscErrorCode Interpolate(SkuaAMG amg, SkuaDist A, Splitting *split, skua_csr *rows)
{
  SkuaDistPlan plan = {.start = NULL};
  SKUA_CSR(Z);
  SKUA_CSR(W);

  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_amg_direct_weights(&split->S, split->number, split->coarse_map->N, &Z));
  const PetscErrorCode error = SkuaDistProduct(A, &split->S, &Z, amg->most_entries, &plan, &W);
  PetscCall(SkuaFree(plan.start));
  PetscCall(error);
  skua_csr_destroy(&split->S);
  skua_csr_destroy(&Z);
  if (W.start) SkuaCallDevice(NULL, skua_amg_truncate(&W, split->number, split->row_sum, (int)amg->settings.weights, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A coarse row may have moved to another rank. It is then one of P's ghosts here, so P's halo takes its values there. */
static PetscErrorCode PassModesDown(SkuaDist P, const PetscInt *number, const SkuaAMGFront *front, SkuaAMGFront *next)
{
  const PetscInt columns = P->rows.columns;

  PetscFunctionBegin;
  next->modes = (skua_amg_modes){.count = front->modes.count, .stride = columns};
  PetscCall(SkuaMalloc(NULL, (size_t)next->modes.count * columns, &next->modes.value));
  for (int m = 0; m < next->modes.count; m++) {
    PetscScalar *const coarse = columns ? next->modes.value + (size_t)m * columns : NULL;
    const PetscScalar *fine   = P->rmap->n ? front->modes.value + (size_t)m * front->modes.stride : NULL;

    SkuaCallDevice(NULL, skua_amg_inject_scalars(&P->rows, number, fine, coarse));
    PetscCall(SkuaDistCollect(P, coarse));
    PetscCall(SkuaDistShare(P, coarse));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PassComponentsDown(SkuaDist P, const PetscInt *number, const SkuaAMGFront *front, SkuaAMGFront *next)
{
  PetscFunctionBegin;
  PetscCall(SkuaMalloc(NULL, P->rows.columns, &next->component));
  SkuaCallDevice(NULL, skua_amg_inject_indices(&P->rows, number, front->component, next->component));
  PetscCall(SkuaDistCollectIndices(P, next->component));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGCoarsen(SkuaAMG amg, const SkuaAMGFront *front, PetscBool whole, SkuaDist *P, SkuaAMGFront *next)
{
  const SkuaDist                           A     = front->A;
  SKUA_SCOPED_BY(ClearSplitting) Splitting split = {.state = NULL};
  SKUA_CSR(rows);

  PetscFunctionBegin;
  if (!whole) PetscCall(Split(&amg->settings, front, &split));
  PetscCall(Number(&amg->settings, A, &split));
  if (whole) SkuaCallDevice(NULL, skua_amg_injection(A->rmap->n, split.number, split.coarse_map->N, &rows));
  else if (split.coarse_map->N > 0 && split.coarse_map->N < A->rmap->N) PetscCall(Interpolate(amg, A, &split, &rows));
  if (!rows.start) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDistCreate(A->rmap, split.coarse_map, &rows, P));
  if (amg->is_system) PetscCall(PassComponentsDown(*P, split.number, front, next));
  PetscCall(PassModesDown(*P, split.number, front, next));
  SkuaCallDevice(NULL, skua_amg_fit_modes(&(*P)->rows, split.number, front->modes, next->modes));
  SkuaCallDevice(NULL, skua_amg_round_weights(&(*P)->rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}
