/* Builds the levels, from the finest down. Only the level in hand, the front, exists in doubles and CSR. */
#include "amg/impl.h"

/* No product of a matrix that multigrid suits has more entries than this many times the matrix's. A level whose product would is the
   last, and is only smoothed. Small matrices may have as many as the second number in any case. */
static const PetscInt64 most_growth = 4, harmless_entries = 1 << 20;

/* Nearly every set-up needs this many times the bytes of the matrix's entries, beside those. */
static const size_t usual_growth = 2;

PetscErrorCode SkuaAMGFrontClear(SkuaAMGFront *front)
{
  PetscFunctionBegin;
  PetscCall(SkuaFree(front->rows.kind));
  PetscCall(SkuaFree(front->rows.cut));
  PetscCall(SkuaFree(front->rows.mass));
  PetscCall(SkuaFree(front->component));
  PetscCall(SkuaFree(front->modes.value));
  *front = (SkuaAMGFront){.A = NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void LeaveFront(SkuaAMGFront *front)
{
  (void)SkuaAMGFrontClear(front);
}

#define FRONT(name) SKUA_SCOPED_BY(LeaveFront) SkuaAMGFront name = {.A = NULL}

static PetscErrorCode DropValues(SkuaAMGLevel *level)
{
  PetscFunctionBegin;
  PetscCall(SkuaDistDestroy(&level->A));
  PetscCall(SkuaDistDestroy(&level->transposed));
  PetscCall(SkuaFree(level->weight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropTransfers(SkuaAMGLevel *level)
{
  PetscFunctionBegin;
  PetscCall(SkuaDistDestroy(&level->P));
  PetscCall(SkuaDistDestroy(&level->R));
  PetscCall(SkuaFree(level->AP.start));
  PetscCall(SkuaFree(level->RAP.start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGDestroy(SkuaAMG *amg)
{
  PetscFunctionBegin;
  if (!*amg) PetscFunctionReturn(PETSC_SUCCESS);
  for (SkuaAMGLevel *level = (*amg)->level; level < (*amg)->level + SKUA_AMG_MOST_LEVELS; level++) {
    PetscCall(DropValues(level));
    PetscCall(DropTransfers(level));
    PetscCall(SkuaFree(level->b));
    PetscCall(SkuaFree(level->x));
    PetscCall(SkuaFree(level->work));
  }
  PetscCall(PetscFree(*amg));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The weights were rounded to floats, so packing loses nothing. */
static PetscErrorCode MakeTransfers(SkuaAMG amg, SkuaAMGLevel *level, const SkuaAMGFront *front, PetscBool whole, SkuaAMGFront *next)
{
  const skua_packing packing = SkuaAMGPacking(PETSC_FALSE, 1);

  PetscFunctionBegin;
  PetscCall(SkuaAMGCoarsen(amg, front, whole, &level->P, next));
  if (!level->P) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDistTranspose(level->P, &level->R));
  PetscCall(SkuaDistPack(level->P, &level->P->rows, packing));
  PetscCall(SkuaDistPack(level->R, &level->R->rows, packing));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the next level the matrix R A P, unless that is too large. Each operand's rows go as soon as they can. */
static PetscErrorCode Project(SkuaAMG amg, SkuaAMGLevel *level)
{
  SKUA_CSR(P);
  SKUA_CSR(AP);
  SKUA_CSR(RAP);

  PetscFunctionBegin;
  PetscCall(SkuaDistUnpack(level->P));
  PetscCall(SkuaDistTakeRows(level->P, &P));
  PetscCall(SkuaDistProduct(level->A, &level->A->rows, &P, amg->most_entries, &level->AP, &AP));
  skua_csr_destroy(&P);
  SkuaDistDropRows(level->A);
  if (!AP.start) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDistUnpack(level->R));
  PetscCall(SkuaDistProduct(level->R, &level->R->rows, &AP, amg->most_entries, &level->RAP, &RAP));
  SkuaDistDropRows(level->R);
  if (RAP.start) PetscCall(SkuaDistCreate(level->R->rmap, level->R->rmap, &RAP, &level[1].A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AllocateVectors(SkuaAMGLevel *level, PetscBool finest)
{
  const PetscInt n = level->A->rmap->n;

  PetscFunctionBegin;
  PetscCall(SkuaMalloc(NULL, n, &level->work));
  if (finest) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMalloc(NULL, n, &level->b));
  PetscCall(SkuaMalloc(NULL, n, &level->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsOnOneRank(PetscLayout map)
{
  for (PetscMPIInt rank = 0; rank < map->size; rank++)
    if (map->range[rank + 1] - map->range[rank] == map->N) return PETSC_TRUE;
  return PETSC_FALSE;
}

/* Finishes level l, and moves the front to the next if there is one. With `anew` it coarsens, and otherwise has the transfers already. */
static PetscErrorCode Advance(SkuaAMG amg, PetscInt l, PetscBool anew, SkuaAMGFront *front, SkuaAMGFault *fault)
{
  SkuaAMGLevel *const level = &amg->level[l];
  const PetscBool     small = (PetscBool)(level->A->rmap->N <= amg->settings.coarsest_rows);
  FRONT(next);

  PetscFunctionBegin;
  level->entries = level->A->rows.entries;
  level->direct  = (PetscBool)(small && IsOnOneRank(level->A->rmap));
  if (anew) PetscCall(AllocateVectors(level, (PetscBool)!l));
  PetscCall(SkuaAMGSurvey(amg, l, front, fault));
  if (fault->kind) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(level->direct ? SkuaAMGPrepareInverse(level, front) : SkuaAMGPrepareSmoother(amg, level, front));
  if (anew && !level->direct && l + 1 < SKUA_AMG_MOST_LEVELS) PetscCall(MakeTransfers(amg, level, front, small, &next));
  if (level->P) PetscCall(Project(amg, level));
  SkuaDistDropRows(level->A);
  if (level->P && level[1].A) {
    next.A = level[1].A;
    PetscCall(SkuaMalloc(NULL, next.A->rmap->n, &next.rows.mass));
    PetscCall(SkuaDistMultiply(level->R, 1, front->rows.mass, NULL, next.rows.mass));
  } else PetscCall(DropTransfers(level));

  const SkuaAMGFront done = *front;
  *front                  = next;
  next                    = done;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Descend(SkuaAMG amg, SkuaAMGSource A, const SkuaAMGHints *hints, SkuaAMGFault *fault)
{
  FRONT(front);

  PetscFunctionBegin;
  PetscCall(A.matrix ? SkuaMatCreateDist(A.matrix, &amg->level[0].A, &amg->on_trust) : SkuaDistCopyRows(A.packed, &amg->level[0].A));
  front.A            = amg->level[0].A;
  PetscInt64 entries = front.A->rows.entries;
  skua_expect_in_burst(usual_growth * (size_t)entries * (sizeof(PetscScalar) + sizeof(PetscInt)));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPIU_INT64, MPI_SUM, front.A->rmap->comm));
  amg->most_entries = PetscMax(most_growth * entries, harmless_entries);
  if (hints) PetscCall(SkuaAMGTakeHints(amg, *hints, &front));
  for (amg->count = 0; front.A && !fault->kind; amg->count++)
    PetscCall(Advance(amg, amg->count, (PetscBool)(hints != NULL), &front, fault));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without hints, it uses the transfers that are there. */
static PetscErrorCode Build(SkuaAMGSource A, const SkuaAMGHints *hints, SkuaAMG *amg, SkuaAMGFault *fault)
{
  PetscFunctionBegin;
  *fault = (SkuaAMGFault){.kind = SKUA_AMG_SOUND};
  SkuaCallDevice(A.matrix, skua_begin_burst());
  for (PetscInt l = 0; l < (*amg)->count; l++) (void)DropValues(&(*amg)->level[l]);
  const PetscErrorCode error = Descend(*amg, A, hints, fault);
  skua_end_burst();
  if (error || fault->kind) PetscCall(SkuaAMGDestroy(amg));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGCreate(SkuaAMGSource A, const SkuaAMGSettings *settings, SkuaAMGHints hints, SkuaAMG *amg, SkuaAMGFault *fault)
{
  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  PetscCall(PetscNew(amg));
  (*amg)->settings = *settings;
  PetscCall(Build(A, &hints, amg, fault));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A matrix that needed no coarse level may need one now. */
PetscErrorCode SkuaAMGRefresh(SkuaAMGSource A, SkuaAMG *amg)
{
  const PetscInt count     = (*amg)->count;
  PetscBool      same_rows = PETSC_FALSE;
  SkuaAMGFault   fault;

  PetscFunctionBegin;
  if (count > 1) PetscCall(PetscLayoutCompare(A.matrix ? A.matrix->rmap : A.packed->rmap, (*amg)->level[0].P->rmap, &same_rows));
  if (same_rows) PetscCall(Build(A, NULL, amg, &fault));
  if (!same_rows || (*amg && (*amg)->count < count)) PetscCall(SkuaAMGDestroy(amg));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGIsOf(SkuaAMG amg, Mat A, PetscBool *is_of)
{
  return SkuaMatCheckTrust(A, &amg->on_trust, is_of);
}

PetscReal SkuaAMGThreshold(SkuaAMG amg)
{
  return amg->settings.threshold;
}

PetscInt SkuaAMGLevelCount(SkuaAMG amg)
{
  return amg->count;
}

PetscErrorCode SkuaAMGGetLevelInfo(SkuaAMG amg, PetscInt l, SkuaAMGLevelInfo *info)
{
  enum { RANKS, ENTRIES, STORED, BYTES, SUMS };
  const SkuaAMGLevel *level      = &amg->level[l];
  const SkuaDist      matrices[] = {level->A, level->transposed, level->P, level->R};
  const PetscInt64    n          = level->A->rmap->n;
  PetscInt64          sum[SUMS]  = {n > 0, level->entries}, entries, bytes;

  PetscFunctionBegin;
  for (int k = 0; k < 4; k++) {
    if (!matrices[k]) continue;
    SkuaDistGetPackedSize(matrices[k], &entries, &bytes);
    if (k == 0) sum[STORED] = entries;
    sum[BYTES] += bytes + SkuaHaloBytes(matrices[k]->halo);
  }
  sum[BYTES] += n * (PetscInt64)sizeof(PetscScalar) * (!!level->weight + !!level->b + !!level->x + !!level->work);
  if (level->P) sum[BYTES] += (n + level->R->rmap->n) * (PetscInt64)sizeof(PetscInt);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sum, SUMS, MPIU_INT64, MPI_SUM, level->A->rmap->comm));
  *info = (SkuaAMGLevelInfo){level->A->rmap->N, sum[RANKS], sum[ENTRIES], sum[STORED], sum[BYTES], (PetscBool)(level->packing.unit != 0),
                             level->direct};
  PetscFunctionReturn(PETSC_SUCCESS);
}
