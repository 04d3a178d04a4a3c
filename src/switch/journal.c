/* What ran where, and why: the solvers' lines of -skua_view, and the warnings that take their place without it. */
#include "switch/impl.h"

enum { TEXT_LENGTH = SKUA_TEXT_LENGTH };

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
  PetscBool   is_timed;
  double      seconds, set_up_seconds;
};

typedef struct Remark {
  struct Remark *next;
  char           text[TEXT_LENGTH];
} Remark;

static struct {
  SkuaEntry *entries;
  Remark    *remarks, *advice; /* the second is what has been printed */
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

/* A solver that stays on the host inside a solve on the device, as multigrid's coarsest does, is where it should be. */
static PetscErrorCode ExplainPlacement(SkuaPlacement placement, char text[TEXT_LENGTH])
{
  char why[TEXT_LENGTH];

  PetscFunctionBegin;
  PetscCall(SkuaExplain(placement.obstacle, text));
  char *const advice = strstr(text, SKUA_ADVICE);
  if (advice && SkuaAnyVisitIsOnDevice()) *advice = '\0';
  if (placement.obstacle.kind || !placement.to_group.kind) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaExplain(placement.to_group, why));
  (void)snprintf(text, TEXT_LENGTH, "its ranks take turns there: %.300s", why);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Appends the text unless the list has it already, and tells whether it did. */
static PetscErrorCode Enlist(Remark **link, const char *text, PetscBool *is_new)
{
  PetscFunctionBegin;
  while (*link && strcmp((*link)->text, text) != 0) link = &(*link)->next;
  *is_new = (PetscBool) !*link;
  if (!*is_new) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(link));
  PetscCall(PetscStrncpy((*link)->text, text, TEXT_LENGTH));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a text that is about to be printed. */
static PetscErrorCode DropRepeatedAdvice(char *text)
{
  char *const advice = strstr(text, SKUA_ADVICE);
  PetscBool   is_new = PETSC_TRUE;

  PetscFunctionBegin;
  if (advice) PetscCall(Enlist(&journal.advice, advice, &is_new));
  if (!is_new) *advice = '\0';
  PetscFunctionReturn(PETSC_SUCCESS);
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

static PetscErrorCode Find(SkuaEntry *wanted, SkuaPlacement placement, SkuaEntry **entry)
{
  SkuaEntry **link = &journal.entries;

  PetscFunctionBegin;
  PetscCall(ExplainPlacement(placement, wanted->reason));
  wanted->drivers = placement.group ? placement.group->count : 0;
  wanted->ranks   = placement.group ? placement.group->size : 0;
  while (*link && ((*link)->on_device != wanted->on_device || (*link)->ranks != wanted->ranks ||
                   strcmp((*link)->solver, wanted->solver) != 0 || strcmp((*link)->reason, wanted->reason) != 0))
    link = &(*link)->next;
  if (!*link) {
    PetscCall(PetscNew(link));
    **link = *wanted;
  }
  *entry = *link;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJournalFind(KSP ksp, PetscBool on_device, SkuaPlacement placement, SkuaEntry **entry)
{
  SkuaEntry        wanted = {.has_prefix = (PetscBool)(*Prefix((PetscObject)ksp) != '\0')};
  SkuaObstacleKind direct;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetDirectObstacle(ksp->pc, &direct));
  wanted.on_device = (PetscBool)(on_device || placement.obstacle.kind == SKUA_ONLY_DIRECT);
  wanted.straddles = wanted.on_device ? NULL : SkuaIsOneOf(ksp->pc, " skuamg ") ? PCSKUAMG : !direct ? "its factors" : NULL;
  PetscCall(Describe(ksp, wanted.solver));
  PetscCall(Find(&wanted, placement, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJournalFindEigensolver(PetscObject eps, SkuaPlacement placement, SkuaEntry **entry)
{
  SkuaEntry wanted = {.on_device = (PetscBool)!placement.obstacle.kind, .has_prefix = PETSC_TRUE};

  (void)snprintf(wanted.solver, TEXT_LENGTH, "eigensolver%s%s (%s)", eps->prefix ? " " : "", Prefix(eps), eps->type_name);
  return Find(&wanted, placement, entry);
}

void SkuaJournalCount(SkuaEntry *entry, PetscInt rows, double seconds, double set_up_seconds)
{
  entry->solves++;
  entry->most_rows = PetscMax(entry->most_rows, rows);
  entry->seconds += PetscMax(seconds, 0);
  entry->set_up_seconds += set_up_seconds;
  if (seconds >= 0) entry->is_timed = PETSC_TRUE;
}

PetscErrorCode SkuaJournalRemark(PC pc, const char *format, ...)
{
  const char *prefix = Prefix((PetscObject)pc);
  Remark      wanted = {.next = NULL};
  PetscBool   is_new;
  va_list     arguments;

  PetscFunctionBegin;
  if (!skua_settings.view) PetscFunctionReturn(PETSC_SUCCESS);
  (void)snprintf(wanted.text, TEXT_LENGTH, "preconditioner%s%s (%s): ", *prefix ? " " : "", prefix, pc->hdr.type_name);
  const size_t used = strlen(wanted.text);
  va_start(arguments, format);
  (void)vsnprintf(wanted.text + used, TEXT_LENGTH - used, format, arguments);
  va_end(arguments);
  PetscCall(Enlist(&journal.remarks, wanted.text, &is_new));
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
    PetscCall(SkuaExplain(obstacle, journal.largest.reason));
  }
  if (journal.warned || !rows->n || ksp->its < 2 || moved / rows->n <= most_vectors_a_solve || moved / rows->n < ksp->its)
    PetscFunctionReturn(PETSC_SUCCESS);
  journal.warned = PETSC_TRUE;
  PetscCall(Describe(ksp, solver));
  PetscCall(SkuaExplain(obstacle, reason));
  PetscCall(DropRepeatedAdvice(reason));
  PetscCall(PetscFPrintf(PETSC_COMM_WORLD, skua_settings.view ? PETSC_STDOUT : PETSC_STDERR,
                         "skua: warning: %s copies vectors in every iteration: %s\n", solver,
                         *reason                               ? reason
                         : callbacks_copied && placement.group ? "the program's monitor or convergence test may read the solution's array"
                         : callbacks_copied
                             ? "a monitor or a convergence test may read the solution's array; if none does, try -skua_trust_state"
                             : "-skua_view shows what runs on the host"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJournalWarnOfHost(SkuaObstacle obstacle)
{
  char reason[TEXT_LENGTH];

  PetscFunctionBegin;
  if (journal.warned || skua_settings.view) PetscFunctionReturn(PETSC_SUCCESS);
  journal.warned = PETSC_TRUE;
  PetscCall(SkuaExplain(obstacle, reason));
  PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "skua: warning: a solve runs on the host: %s\n", reason));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaJournalHasWarned(void)
{
  return journal.warned;
}

PetscErrorCode SkuaJournalView(void)
{
  PetscFunctionBegin;
  for (SkuaEntry *e = journal.entries; e; e = e->next) {
    char driven[64] = "";

    if (!e->solves) continue;
    PetscCall(DropRepeatedAdvice(e->reason));
    if (e->ranks) (void)snprintf(driven, sizeof(driven), ", driven by %d of %d ranks", e->drivers, e->ranks);
    if (e->straddles) (void)snprintf(driven, sizeof(driven), ", with copies to and from %s on the device", e->straddles);
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "skua: %s: %lld solve%s of up to %" PetscInt_FMT " rows on the %s%s%s%s\n", e->solver,
                          (long long)e->solves, e->solves == 1 ? "" : "s", e->most_rows, e->on_device ? "device" : "host", driven,
                          !*e->reason    ? ""
                          : e->on_device ? ", but "
                                         : ": ",
                          e->reason));
    if (e->is_timed)
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "skua:   %.3f s in its solves, and %.3f s in set-ups\n", e->seconds, e->set_up_seconds));
  }
  for (Remark *r = journal.remarks; r; r = r->next) {
    PetscCall(DropRepeatedAdvice(r->text));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "skua: %s\n", r->text));
  }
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

static PetscErrorCode ClearList(Remark **list)
{
  PetscFunctionBegin;
  for (Remark *remark; (remark = *list);) {
    *list = remark->next;
    PetscCall(PetscFree(remark));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJournalClear(void)
{
  PetscFunctionBegin;
  for (SkuaEntry *entry; (entry = journal.entries);) {
    journal.entries = entry->next;
    PetscCall(PetscFree(entry));
  }
  PetscCall(ClearList(&journal.remarks));
  PetscCall(ClearList(&journal.advice));
  skua_switch.ran_skuamg      = PETSC_FALSE;
  skua_switch.seconds_on_host = 0;
  journal.warned              = PETSC_FALSE;
  journal.largest.rows        = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
