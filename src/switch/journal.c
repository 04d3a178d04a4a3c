/* What ran where, and why: the solvers' lines of -skua_view, and the warnings that take their place without it. */
#include "switch/impl.h"

enum { TEXT_LENGTH = 384 };

/* No solve that stays on the device moves more whole vectors than this. */
static const PetscInt most_vectors_a_solve = 8;

struct SkuaEntry {
  SkuaEntry  *next;
  char        solver[TEXT_LENGTH], reason[TEXT_LENGTH];
  PetscBool   on_device, has_prefix;
  const char *straddles;      /* of a solve on the host, the part that is on the device all the same; or NULL */
  int         drivers, ranks; /* of a solve that was handed over */
  PetscInt64  solves;
  PetscInt    most_rows;
};

typedef struct Remark {
  struct Remark *next;
  char           text[TEXT_LENGTH];
} Remark;

static struct {
  SkuaEntry *entries;
  Remark    *remarks;
  PetscBool  warned;

  /* Of the largest outermost solve that stayed on the host. */
  struct {
    PetscInt rows;
    char     reason[TEXT_LENGTH];
  } largest;
} journal;

static const char *Prefix(PetscObject object)
{
  return object && object->prefix ? object->prefix : "";
}

static void Explain(SkuaObstacle obstacle, char text[TEXT_LENGTH])
{
  const char *type = obstacle.object && obstacle.object->type_name ? obstacle.object->type_name : "", *prefix = Prefix(obstacle.object);

#define SAY(...) (void)snprintf(text, TEXT_LENGTH, __VA_ARGS__)
  switch (obstacle.kind) {
  case SKUA_NO_OBSTACLE:
  case SKUA_ONLY_DIRECT: *text = '\0'; break;
  case SKUA_SWITCHED_OFF: SAY("its vectors or its matrix are not of Skua's types; try -skua"); break;
  case SKUA_TOO_FEW_ROWS:
    SAY("it has fewer than %" PetscInt_FMT " rows a %s; try -skua_min_rows 0", skua_settings.min_rows,
        SkuaDevicesMayBeShared() ? "device" : "rank");
    break;
  case SKUA_TOO_LITTLE_WORK: SAY("it does too little between the copies of b and x; try -%sksp_type gmres", prefix); break;
  case SKUA_HOST_METHOD: SAY("%s runs on the host; try -%sksp_type gmres", type, prefix); break;
  case SKUA_HOST_VECTOR: SAY("a vector of type %s is not standard, or has operations of the program's own", type); break;
  case SKUA_HOST_MATRIX: SAY("a matrix of type %s multiplies on the host; try an assembled one, of type aij", type); break;
  case SKUA_INTERLEAVED_NEST: SAY("the blocks of a nest have interleaved rows or columns; try a matrix of type aij"); break;
  case SKUA_HOST_PRECONDITIONER: SAY("%s runs on the host; try -%spc_type %s", type, prefix, *prefix ? "jacobi" : PCSKUAMG); break;
  case SKUA_HOST_MULTIGRID:
    SAY("%s runs on the host%s", type, skua_settings.substitute ? ", and skuamg does not stand in for it" : "; try -skua_substitute");
    break;
  case SKUA_DEVICE_FULL: SAY("the device had no room for skuamg in the place of %s; try more devices", type); break;
  case SKUA_DIRECT_SOLVE: SAY("%s is a direct solve on the host; try -%sksp_type gmres -%spc_type skuamg", type, prefix, prefix); break;
  case SKUA_FILL: SAY("%s with fill runs on the host for baij and sbaij; try aij, or -%spc_factor_levels 0", type, prefix); break;
  case SKUA_NARROW:
    SAY("%s has too little parallelism in this matrix, whose rows wait for each other; try -%spc_type %s", type, prefix,
        *prefix ? "jacobi" : PCSKUAMG);
    break;
  case SKUA_SHARED_BLOCK: SAY("a block of %s spans several ranks; try -%spc_bjacobi_local_blocks 1", type, prefix); break;
  case SKUA_OWN_RESIDUAL: SAY("the program computes multigrid's residuals; try PCMGResidualDefault"); break;
  case SKUA_ANOTHER_RANK: SAY("a block of %s runs on another rank's host; try -%ssub_pc_type jacobi", type, prefix); break;
  case SKUA_NOT_WORTH_A_START: SAY("the solves so far take less time than the GPU's start; try -skua_min_rows 0"); break;
  case SKUA_PARTS_UNKNOWN: SAY("its inner solvers are not known yet"); break;
  case SKUA_TOO_FEW_ROWS_TO_SHARE: SAY("it has too few rows for the ranks that share a device; try -skua_min_rows 0"); break;
  case SKUA_OTHER_RANKS: SAY("it has fewer ranks than the solver around it, which one rank drives for several"); break;
  case SKUA_NO_CUDSS:
    if (strcmp(skua_backend(), "Cuda") != 0) SAY("%s is a direct solve, which needs cuDSS and so a build for an NVIDIA GPU", type);
    else SAY("%s needs cuDSS, which was not found: pip install 'nvidia-cudss-cu12==1.*', and name its libcudss.so.1 by -skua_cudss", type);
    break;
  case SKUA_OTHER_PACKAGE: SAY("%s uses a package other than PETSc's own; try -skua_substitute", type); break;
  case SKUA_PACKAGE_FEATURE: SAY("the program uses the factor of %s itself, or a setting that only its own package has", type); break;
  case SKUA_TOO_MANY_RANKS: SAY("%s has so many ranks that they outrun the one GPU which would factor for them", type); break;
  case SKUA_NOT_FINITE: SAY("the matrix of %s has an infinity or a NaN", type); break;
  case SKUA_INACCURATE: SAY("the device's factors for %s left too large a residual, even after refinement", type); break;
  case SKUA_SINGULAR: SAY("the matrix of %s is singular, or nearly so", type); break;
  case SKUA_UNSYMMETRIC: SAY("the matrix of %s is not symmetric", type); break;
  case SKUA_FACTORS_TOO_LARGE: SAY("the device has no room for the factors of %s", type); break;
  case SKUA_CUDSS_FAILED: SAY("cuDSS reported an error for %s, which CUDSS_LOG_LEVEL=1 shows", type); break;
  case SKUA_NAMED_PART: SAY("an object of type %s has a device on each rank; try standard types", type); break;
  case SKUA_UNJOINED_BLOCKS:
    SAY("one rank can drive the blocks of %s only if all are preonly, with the same one of ilu, icc, sor and jacobi", type);
    break;
  case SKUA_UNEQUAL_BLOCKS:
    SAY("one rank cannot reproduce the blocks of %s, which have failed, were shifted, or differ in their settings or inodes", type);
    break;
  case SKUA_OWN_FUNCTION: SAY("the program's own function removes a null space; try a null space of vectors"); break;
  }
#undef SAY
}

static void ExplainPlacement(SkuaPlacement placement, char text[TEXT_LENGTH])
{
  char why[TEXT_LENGTH];

  Explain(placement.obstacle, text);
  if (placement.obstacle.kind || !placement.to_group.kind) return;
  Explain(placement.to_group, why);
  (void)snprintf(text, TEXT_LENGTH, "its ranks take turns there: %.300s", why);
}

static PetscErrorCode Describe(KSP ksp, char text[TEXT_LENGTH])
{
  const char *prefix = Prefix((PetscObject)ksp), *pc = ksp->pc->hdr.type_name;
  SkuaChoice  choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(ksp->pc, &choice));
  (void)snprintf(text, TEXT_LENGTH, "solver%s%s (%s, %s%s)", *prefix ? " " : "", prefix, ksp->hdr.type_name,
                 choice == SKUA_SUBSTITUTED ? "skuamg for " : "", pc ? pc : PCNONE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJournalFind(KSP ksp, PetscBool on_device, SkuaPlacement placement, SkuaEntry **entry)
{
  SkuaEntry wanted = {.on_device = on_device, .has_prefix = (PetscBool)(*Prefix((PetscObject)ksp) != '\0')}, **link = &journal.entries;
  SkuaObstacleKind direct;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetDirectObstacle(ksp->pc, &direct));
  if (placement.obstacle.kind == SKUA_ONLY_DIRECT) wanted.on_device = on_device = PETSC_TRUE;
  wanted.straddles = on_device ? NULL : SkuaIsOneOf(ksp->pc, " skuamg ") ? PCSKUAMG : !direct ? "its factors" : NULL;
  PetscCall(Describe(ksp, wanted.solver));
  ExplainPlacement(placement, wanted.reason);
  wanted.drivers = placement.group ? placement.group->count : 0;
  wanted.ranks   = placement.group ? placement.group->size : 0;
  while (*link && ((*link)->on_device != on_device || (*link)->ranks != wanted.ranks || strcmp((*link)->solver, wanted.solver) != 0 ||
                   strcmp((*link)->reason, wanted.reason) != 0))
    link = &(*link)->next;
  if (!*link) {
    PetscCall(PetscNew(link));
    **link = wanted;
  }
  *entry = *link;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaJournalCount(SkuaEntry *entry, KSP ksp)
{
  entry->solves++;
  entry->most_rows = PetscMax(entry->most_rows, ksp->vec_rhs->map->N);
}

PetscErrorCode SkuaJournalRemark(PC pc, const char *format, ...)
{
  const char *prefix = Prefix((PetscObject)pc);
  Remark      wanted = {.next = NULL}, **link = &journal.remarks;
  va_list     arguments;

  PetscFunctionBegin;
  if (!skua_settings.view) PetscFunctionReturn(PETSC_SUCCESS);
  (void)snprintf(wanted.text, TEXT_LENGTH, "preconditioner%s%s (%s): ", *prefix ? " " : "", prefix, pc->hdr.type_name);
  const size_t used = strlen(wanted.text);
  va_start(arguments, format);
  (void)vsnprintf(wanted.text + used, TEXT_LENGTH - used, format, arguments);
  va_end(arguments);
  while (*link && strcmp((*link)->text, wanted.text) != 0) link = &(*link)->next;
  if (*link) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(link));
  **link = wanted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscInt64 SkuaJournalSolves(PetscBool on_device)
{
  PetscInt64 solves = 0;

  for (const SkuaEntry *e = journal.entries; e; e = e->next)
    if (e->on_device == on_device && !e->has_prefix) solves += e->solves;
  return solves;
}

PetscErrorCode SkuaJournalWatchTraffic(KSP ksp, SkuaPlacement placement, PetscBool callbacks_copied, PetscInt64 moved)
{
  const SkuaObstacle obstacle = placement.obstacle;
  const PetscLayout  rows     = ksp->vec_rhs->map;
  char               solver[TEXT_LENGTH], reason[TEXT_LENGTH];

  PetscFunctionBegin;
  if (obstacle.kind && obstacle.kind != SKUA_ONLY_DIRECT && rows->N > journal.largest.rows) {
    journal.largest.rows = rows->N;
    Explain(obstacle, journal.largest.reason);
  }
  if (journal.warned || !rows->n || ksp->its < 2 || moved / rows->n <= most_vectors_a_solve || moved / rows->n < ksp->its)
    PetscFunctionReturn(PETSC_SUCCESS);
  journal.warned = PETSC_TRUE;
  PetscCall(Describe(ksp, solver));
  Explain(obstacle, reason);
  PetscCall(PetscFPrintf(PETSC_COMM_WORLD, skua_settings.view ? PETSC_STDOUT : PETSC_STDERR,
                         "skua: warning: %s copies vectors in every iteration: %s\n", solver,
                         *reason                               ? reason
                         : callbacks_copied && placement.group ? "the program's monitor or convergence test may read the solution's array"
                         : callbacks_copied
                             ? "a monitor or a convergence test may read the solution's array; if none does, try -skua_trust_state"
                             : "-skua_view shows what runs on the host"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJournalView(void)
{
  PetscFunctionBegin;
  for (const SkuaEntry *e = journal.entries; e; e = e->next) {
    char driven[64] = "";

    if (!e->solves) continue;
    if (e->ranks) (void)snprintf(driven, sizeof(driven), ", driven by %d of %d ranks", e->drivers, e->ranks);
    if (e->straddles) (void)snprintf(driven, sizeof(driven), ", with copies to and from %s on the device", e->straddles);
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "skua: %s: %lld solve%s of up to %" PetscInt_FMT " rows on the %s%s%s%s\n", e->solver,
                          (long long)e->solves, e->solves == 1 ? "" : "s", e->most_rows, e->on_device ? "device" : "host", driven,
                          !*e->reason    ? ""
                          : e->on_device ? ", but "
                                         : ": ",
                          e->reason));
  }
  for (const Remark *r = journal.remarks; r; r = r->next) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "skua: %s\n", r->text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaSwitchRanSkuamg(void)
{
  return skua_switch.ran_skuamg;
}

const char *SkuaJournalWhyUnused(void)
{
  return journal.largest.rows        ? journal.largest.reason
         : skua_settings.switched_on ? "the program made no linear solve"
                                     : "no object took its types; try -skua";
}

PetscErrorCode SkuaJournalClear(void)
{
  PetscFunctionBegin;
  for (SkuaEntry *entry; (entry = journal.entries);) {
    journal.entries = entry->next;
    PetscCall(PetscFree(entry));
  }
  for (Remark *remark; (remark = journal.remarks);) {
    journal.remarks = remark->next;
    PetscCall(PetscFree(remark));
  }
  skua_switch.ran_skuamg      = PETSC_FALSE;
  skua_switch.seconds_on_host = 0;
  journal.warned              = PETSC_FALSE;
  journal.largest.rows        = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
