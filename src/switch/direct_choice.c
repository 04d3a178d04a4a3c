/* Which direct solves go to the device. Unlike a Krylov method, one gains wherever its caller runs: it costs far more than its copies. */
#include "switch/direct.h"

/* One GPU factors about as fast as twice this many cores. */
static const PetscMPIInt most_ranks = 128;

static const PetscReal default_zero_pivot = 100 * PETSC_MACHINE_EPSILON;

/* The options that tune a package without changing what it computes. One with a value counts only with that value. */
static const char *const harmless_options[] = {
    "mat_mumps_icntl_7",
    "mat_mumps_icntl_13",
    "mat_mumps_icntl_14",
    "mat_mumps_icntl_20",
    "mat_mumps_icntl_23",
    "mat_mumps_icntl_28",
    "mat_mumps_icntl_29",
    "mat_mumps_cntl_1",
    "mat_superlu_colperm",
    "mat_superlu_dist_colperm",
    "mat_superlu_dist_rowperm",
    "mat_superlu_dist_fact",
    "mat_superlu_dist_replacetinypivot",
    "redundant_ksp_type preonly",
    "redundant_pc_type lu",
};

static PetscBool IsRedundant(PC pc)
{
  return SkuaIsOneOf(pc, " redundant ");
}

PetscErrorCode SkuaPCNamesSkua(PC pc, PetscBool *names)
{
  MatSolverType package = NULL;

  PetscFunctionBegin;
  if (!IsRedundant(pc)) PetscCall(PCFactorGetMatSolverType(pc, &package));
  PetscCall(PetscStrcasecmp(package, MATSOLVERSKUA, names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It is NULL if that cannot factor the matrix, which the own set-up will report. A default is recorded, as that set-up would do. */
static PetscErrorCode GetPackage(PC pc, SkuaDirectPC *d, MatSolverType *package)
{
  PetscErrorCode (*create)(Mat, MatFactorType, Mat *);
  Mat F;

  PetscFunctionBegin;
  *package = MATSOLVERPETSC;
  if (IsRedundant(pc)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFactorGetMatSolverType(pc, package));
  PetscCall(MatSolverTypeGet(*package, pc->pmat->hdr.type_name, SkuaIsOneOf(pc, " lu ") ? MAT_FACTOR_LU : MAT_FACTOR_CHOLESKY, NULL, NULL,
                             &create));
  if (!create) *package = NULL;
  if (!create || *package) PetscFunctionReturn(PETSC_SUCCESS);
  d->is_default = PETSC_TRUE;
  PetscCall(PCFactorSetUpMatSolverType(pc));
  PetscCall(d->standard.getfactoredmatrix(pc, &F));
  PetscCall(MatFactorGetSolverType(F, package));
  PetscCall(PCFactorSetMatSolverType(pc, *package));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsPetscs(MatSolverType package)
{
  return (PetscBool)(package && !strcasecmp(package, MATSOLVERPETSC));
}

static SkuaObstacleKind JudgePackage(const SkuaDirectPC *d, MatSolverType package)
{
  const MatSolverType others[] = {MATSOLVERMUMPS, MATSOLVERSUPERLU, MATSOLVERSUPERLU_DIST, MATSOLVERUMFPACK, MATSOLVERCHOLMOD};

  if (!package) return SKUA_DIRECT_SOLVE;
  if (IsPetscs(package)) return SKUA_NO_OBSTACLE;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(others); k++)
    if (!strcasecmp(package, others[k])) return d->is_default || skua_settings.substitute ? SKUA_NO_OBSTACLE : SKUA_OTHER_PACKAGE;
  return SKUA_DIRECT_SOLVE;
}

/* `text` starts with an option's name after the prefix, and goes on with its value. */
static PetscBool IsHarmless(const char *text)
{
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(harmless_options); k++) {
    const size_t length = strlen(harmless_options[k]);

    if (!strncasecmp(text, harmless_options[k], length) && (!text[length] || text[length] == ' ')) return PETSC_TRUE;
  }
  return PETSC_FALSE;
}

/* Whether an option that only the own solver would read asks for more than a solve. The harmless ones are marked as used. */
static PetscErrorCode HasFeatureOption(PC pc, MatSolverType package, PetscBool *has)
{
  const char *const      prefix = pc->hdr.prefix ? pc->hdr.prefix : "";
  SKUA_HOST_SCOPED char *all    = NULL;
  char                   stem[512], name[512];
  PetscBool              used;

  PetscFunctionBegin;
  if (IsRedundant(pc)) PetscCall(PetscSNPrintf(stem, sizeof(stem), "-%sredundant_", prefix));
  else PetscCall(PetscSNPrintf(stem, sizeof(stem), "-%smat_%s_", prefix, package));
  PetscCall(PetscOptionsGetAll(pc->hdr.options, &all));
  for (const char *at = all; at && (at = strcasestr(at, stem)); at++) {
    if (at != all && at[-1] != ' ') continue;
    if (!IsHarmless(at + 1 + strlen(prefix))) *has = PETSC_TRUE;
    else {
      PetscCall(PetscSNPrintf(name, sizeof(name), "%.*s", (int)strcspn(at, " "), at));
      PetscCall(PetscOptionsHasName(pc->hdr.options, NULL, name, &used));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A shift to make the pivots positive changes the matrix on purpose. The other shifts act only where the device hands back anyway.
   Nor can the device tell whether a pivot of PETSc's would be below a threshold that the program has raised. */
static PetscErrorCode UsesAFeature(PC pc, const SkuaDirectPC *d, MatSolverType package, PetscBool *uses)
{
  MatFactorShiftType shift    = MAT_SHIFT_NONE;
  PetscBool          in_place = PETSC_FALSE;
  PetscReal          zero     = 0;

  PetscFunctionBegin;
  if (!IsRedundant(pc)) {
    PetscCall(PCFactorGetUseInPlace(pc, &in_place));
    PetscCall(PCFactorGetShiftType(pc, &shift));
    PetscCall(PCFactorGetZeroPivot(pc, &zero));
  }
  *uses = (PetscBool)(d->shows_parts || in_place || shift == MAT_SHIFT_POSITIVE_DEFINITE || zero > default_zero_pivot);
  PetscCall(HasFeatureOption(pc, package, uses));
  PetscBool plain = (PetscBool) !*uses;
  PetscCall(SkuaOnAllRanks(pc->pmat, &plain));
  *uses = (PetscBool)!plain;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Weigh(PC pc, MatSolverType package, PetscBool paid, int drivers, SkuaObstacleKind *kind)
{
  const SkuaSharing sharing = {1, pc->pmat->rmap->size, drivers};
  PetscBool         pending = PETSC_FALSE;
  PetscReal         seconds;

  PetscFunctionBegin;
  *kind = SkuaJudgeRows(pc->pmat->rmap->N, sharing);
  if (!*kind) PetscCall(SkuaStartIsPending(pc, &pending));
  if (!pending) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDirectGuessHostSeconds(pc->pmat, IsPetscs(package), &seconds));
  PetscCall(SkuaJudgeStart(pc, paid ? -seconds : seconds, sharing, kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The questions that may start the GPU's driver, or load cuDSS. */
static PetscErrorCode JudgeDevice(PC pc, MatSolverType package, PetscBool paid, SkuaObstacleKind *kind)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  SkuaGroup      group;
  PetscBool      found;

  PetscFunctionBegin;
  if (SkuaDevicesMayBeShared()) {
    PetscCall(SkuaGroupFind(comm, &group));
    PetscCall(Weigh(pc, package, paid, group->most_drivers, kind));
    if (*kind) PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaGroupFindWhole(comm, &group));
  PetscCall(SkuaDirectHasLibrary(group, &found));
  if (!found) *kind = SKUA_NO_CUDSS;
  else PetscCall(SkuaJudgeDevice((PetscObject)pc, group, 0, kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What the settings and the matrix's kind and size say. */
static PetscErrorCode JudgeCheaply(PC pc, SkuaDirectPC *d, MatSolverType *package, SkuaObstacleKind *kind)
{
  const Mat A = pc->pmat;
  PetscBool kept, takes = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(SkuaPCIsKeptOnHost(pc, &kept));
  *kind = !skua_settings.switched_on || kept ? SKUA_SWITCHED_OFF
          : !*skua_settings.cudss || !A      ? SKUA_DIRECT_SOLVE
          : A->rmap->size > most_ranks       ? SKUA_TOO_MANY_RANKS
          : A->rmap->N < 1                   ? SKUA_TOO_FEW_ROWS
                                             : SkuaJudgeRows(A->rmap->N, (SkuaSharing){1, 1, 1});
  if (*kind) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDirectTakes(A, &takes));
  if (takes) PetscCall(GetPackage(pc, d, package));
  *kind = JudgePackage(d, *package);
  if (!*kind && A->nullsp) *kind = SKUA_SINGULAR;
  if (!*kind) *kind = d->handed_back;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJudgeDirect(PC pc, SkuaDirectPC *d, PetscBool paid, SkuaObstacleKind *kind)
{
  MatSolverType package = NULL;
  PetscBool     uses    = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(JudgeCheaply(pc, d, &package, kind));
  if (!*kind) PetscCall(UsesAFeature(pc, d, package, &uses));
  if (uses) *kind = SKUA_PACKAGE_FEATURE;
  if (!*kind) PetscCall(Weigh(pc, package, paid, PetscMax(SkuaDeviceLeastSharers() / pc->pmat->rmap->size, 1), kind));
  if (!*kind) PetscCall(JudgeDevice(pc, package, paid, kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJudgeDirectBlock(PC pc, PetscBool *fits, PetscReal *seconds)
{
  MatSolverType package = NULL;
  PetscBool     uses    = PETSC_TRUE;
  PetscReal     own     = 0;
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetDirect(pc, &d));
  PetscCall(SkuaDirectTakes(pc->pmat, fits));
  if (*fits) PetscCall(GetPackage(pc, d, &package));
  if (!JudgePackage(d, package)) PetscCall(UsesAFeature(pc, d, package, &uses));
  *fits = (PetscBool)!uses;
  if (*fits && seconds) PetscCall(SkuaDirectGuessHostSeconds(pc->pmat, IsPetscs(package), &own));
  if (seconds) *seconds += own;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaNoteHostFactor(PC pc, SkuaDirectPC *d)
{
  MatSolverType package;
  PetscReal     seconds;

  PetscFunctionBegin;
  PetscCall(GetPackage(pc, d, &package));
  PetscCall(SkuaDirectGuessHostSeconds(pc->pmat, IsPetscs(package), &seconds));
  skua_switch.seconds_on_host += seconds;
  PetscFunctionReturn(PETSC_SUCCESS);
}
