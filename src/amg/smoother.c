/* What the cycle needs of one level's matrix. */
#include "amg/impl.h"

/* Floats leave noise of 10⁻⁷ in the smoother's result. Its energy in the stiffest rows must stay below that of smooth errors in the
   softest, which holds up to this ratio of their diagonals. Isolated rows need only fit into the floats' range. */
static const double most_contrast = 1e9, most_range = 1e50;

/* Thinning breaks up the stencils and blocks that the layout saves bytes on. On the finest level it must leave at most this share. */
static const PetscReal worthwhile_share = 0.7;

static PetscErrorCode AgreeOnFault(PetscLayout map, const skua_amg_survey *survey, PetscInt level, SkuaAMGFault *fault)
{
  /* A coarse row's diagonal is zero if it stands for a null vector. */
  const PetscInt found[2] = {survey->not_finite, level ? -1 : survey->zero_diagonal};
  PetscInt       first[2];

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) first[k] = found[k] < 0 ? map->N : map->rstart + found[k];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, first, 2, MPIU_INT, MPI_MIN, map->comm));
  if (first[0] < map->N) *fault = (SkuaAMGFault){SKUA_AMG_NOT_FINITE, level, first[0]};
  else if (first[1] < map->N) *fault = (SkuaAMGFault){SKUA_AMG_ZERO_DIAGONAL, level, first[1]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All ranks round alike, which keeps a symmetric matrix so. */
static PetscErrorCode ChooseUnit(MPI_Comm comm, const skua_amg_survey *survey, PetscReal *unit)
{
  PetscReal bound[4] = {survey->most, -survey->least, survey->most_coupled, -survey->least_coupled};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bound, 4, MPIU_REAL, MPI_MAX, comm));
  const PetscReal most = bound[0], least = -bound[1], middle = most > 0 ? PetscSqrtReal(most) * PetscSqrtReal(least) : 0;
  const PetscBool fits = (PetscBool)(most / most_range <= least && bound[2] / most_contrast <= -bound[3]);
  *unit                = fits && isnormal(middle) ? ldexp(1, ilogb(middle)) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A matrix that is small enough for an inverse is solved exactly, also if it is smoothed on its way to one rank. */
static PetscBool IsSmall(SkuaAMG amg, SkuaDist A)
{
  return (PetscBool)(A->rmap->N <= amg->settings.coarsest_rows);
}

PetscErrorCode SkuaAMGSurvey(SkuaAMG amg, PetscInt l, SkuaAMGFront *front, SkuaAMGFault *fault)
{
  const SkuaDist       A       = front->A;
  skua_amg_rows *const rows    = &front->rows;
  skua_packing *const  packing = &amg->level[l].packing;
  const size_t         kinds   = (size_t)A->rmap->n * sizeof(*rows->kind);
  skua_amg_survey      survey;

  PetscFunctionBegin;
  PetscCall(SkuaMalloc(NULL, A->rows.columns, &rows->kind));
  PetscCall(SkuaMalloc(NULL, A->rows.columns, &rows->cut));
  if (!l) PetscCall(SkuaMalloc(NULL, A->rmap->n, &rows->mass));
  SkuaCallDevice(NULL, front->component ? skua_start_copy(rows->kind, front->component, kinds) : skua_clear(rows->kind, kinds));
  SkuaCallDevice(NULL, skua_amg_survey_rows(&A->rows, !l, amg->is_system ? 0 : amg->settings.thinning, *rows, &survey));
  PetscCall(AgreeOnFault(A->rmap, &survey, l, fault));
  *packing = SkuaAMGPacking((PetscBool)!l, 0);
  if (amg->settings.single && !PetscDefined(USE_REAL_SINGLE) && !IsSmall(amg, A))
    PetscCall(ChooseUnit(A->rmap->comm, &survey, &packing->unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The cycle uses a level's matrix only to smooth the corrections from below and the residuals for them. Moving small entries to the
   diagonal leaves a constant's residual as it is, and changes the others' by a few percent. In a system, that would mix the components. */
static PetscErrorCode Thin(SkuaAMG amg, PetscBool finest, const SkuaAMGFront *front, skua_csr *thinned)
{
  const SkuaDist A      = front->A;
  PetscReal      excess = 0;
  PetscInt       kept;

  PetscFunctionBegin;
  if (amg->is_system || amg->settings.thinning == 0 || IsSmall(amg, A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDistShare(A, front->rows.cut));
  if (finest) {
    SkuaCallDevice(NULL, skua_amg_count_thinned(&A->rows, front->rows.cut, &kept));
    excess = (PetscReal)kept - worthwhile_share * (PetscReal)A->rows.entries;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &excess, 1, MPIU_REAL, MPI_SUM, A->rmap->comm));
  }
  if (excess <= 0) SkuaCallDevice(NULL, skua_amg_thin(&A->rows, front->rows.cut, thinned));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGPrepareSmoother(SkuaAMG amg, SkuaAMGLevel *level, SkuaAMGFront *front)
{
  SKUA_CSR(thinned);

  PetscFunctionBegin;
  PetscCall(Thin(amg, (PetscBool)(level == amg->level), front, &thinned));
  const skua_csr *const rows = thinned.start ? &thinned : &front->A->rows;
  PetscCall(SkuaMalloc(NULL, rows->rows, &level->weight));
  SkuaCallDevice(NULL, skua_amg_smoother_weights(rows, amg->settings.damping, front->rows.mass, level->weight));
  PetscCall(SkuaDistPack(front->A, rows, level->packing));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGPrepareInverse(SkuaAMGLevel *level, SkuaAMGFront *front)
{
  SKUA_CSR(inverse);

  PetscFunctionBegin;
  level->packing = SkuaAMGPacking(PETSC_FALSE, 0);
  SkuaCallDevice(NULL, skua_amg_invert(&front->A->rows, front->rows.mass, &inverse));
  PetscCall(SkuaDistPack(front->A, &inverse, level->packing));
  PetscFunctionReturn(PETSC_SUCCESS);
}
