/* The -skua switch. PETSc has no hook around a solve, so every KSP type is wrapped, and so are the preconditioners that can run on the
   device. At each set-up and solve, the wrapper looks for an obstacle, and opens a visit to the device or the host for the length of the
   call. Nothing that an earlier call decided binds a later one. */
#pragma once

#include "pc/pc.h"
#include "switch/obstacle.h"
#include "switch/switch.h"
#include "vec/borrow/adoption.h"

#include <petsc/private/kspimpl.h>

/* visit.c: the stack of solves and set-ups in progress. */

/* Where a solver is called from. */
typedef enum { SKUA_OUTERMOST, SKUA_INSIDE_HOST, SKUA_INSIDE_DEVICE } SkuaNesting;

/* A visit that is not solving is a set-up, a monitor or a convergence test, in which the program's own code may well run. */
typedef enum { SKUA_NOT_SOLVING, SKUA_SOLVING } SkuaActivity;

/* Visits to the device that lie directly inside each other form a stay, which the outermost of them leads. */
typedef struct SkuaVisit {
  struct SkuaVisit    *outer;
  struct SkuaVisit    *leader; /* NULL on the host */
  PC                   pc;     /* a leader's, which has the workspace; referenced, since a callback may replace it */
  SkuaGroup            group;  /* of a stay that is handed to drivers */
  PetscInt64           stay;   /* its number, which no other stay has */
  SkuaActivity         activity;
  PetscBool            is_shell; /* whether it runs the program's operator or preconditioner, for a solve on the device */
  SkuaVecRegime        regime_outside;
  struct SkuaBorrowed *borrowed;
} SkuaVisit;

typedef struct {
  SkuaVisit *visit; /* the innermost, or NULL */
  PetscInt64 stays; /* so far */
  /* Entries of vectors that may cross the bus for solves on the host inside a stay, such as multigrid's coarsest. */
  PetscInt64 expected_entries;
  PetscReal  seconds_on_host; /* an estimate, for the solves that were not worth starting the device */
  PetscBool  ran_skuamg;      /* whether any solve has had skuamg for its preconditioner */
} SkuaSwitch;

extern SkuaSwitch skua_switch;

static inline PetscInt64 SkuaUnexpectedEntries(void)
{
  return skua_counters.vector_entries - skua_switch.expected_entries;
}

/* What the last KSP to use a preconditioner was like, for a set-up of the preconditioner, which is not told of it. */
typedef struct {
  PetscBool known, host_only, single_step;
  PetscInt  most_iterations, basis; /* the second counts the vectors that it keeps between restarts */
  PetscBool inner;                  /* PETSc indents the KSPs that it makes inside other solvers, but not always their PCs */
} SkuaMethod;

/* What the switch keeps of a solver. It hangs on the PC, which the set-ups and the solves all reach, and outlasts changes of type. */
typedef struct {
  SkuaWorkspace    workspace;
  SkuaMethod       method;
  PetscObjectState counted;            /* the state of the matrix whose set-up on the host SkuaNoteHostSolve() has counted */
  PetscBool        prepared;           /* by SkuaPCPrepare(), since its last set-up */
  PetscBool        is_for_eigenvalues; /* it only stands for an eigensolver */
  double           set_up_seconds;     /* that the journal has not been told of */

  /* What SkuaJudgeRoom() has found, and for what. */
  struct {
    PetscObjectId    matrix;
    PetscObjectState pattern;
    SkuaGroup        group;
    SkuaObstacleKind kind;
  } room;
} SkuaSolver;

PetscErrorCode SkuaPCGetSolver(PC pc, SkuaSolver **solver);
SkuaNesting    SkuaCurrentNesting(void);

/* `pc` is the visiting solver's. A visit must be ended even if its work fails: ending gives back what was borrowed, and then returns
   `error`. Neither is collective, but for the end of a stay that has a group. */
PetscErrorCode SkuaVisitBegin(SkuaVisit *visit, PC pc, PetscBool on_device, SkuaActivity activity);
PetscErrorCode SkuaVisitEnd(SkuaVisit *visit, PetscErrorCode error);

/* Borrow an object until the visit ends. The matrix must be borrowable. Collective. */
PetscErrorCode SkuaVisitBorrowMat(SkuaVisit *visit, Mat A);
PetscErrorCode SkuaVisitBorrowVec(SkuaVisit *visit, Vec v);
PetscErrorCode SkuaVisitBorrowShell(SkuaVisit *visit, Mat A);

/* Whether any visit in progress is to the device; and the group of any that has the same ranks as this solver. */
PetscBool SkuaAnyVisitIsOnDevice(void);
SkuaGroup SkuaVisitsGetGroup(KSP ksp);

/* Brings the vectors that those visits have borrowed to the host, for a callback of this solver. Collective if it has such a group. */
PetscErrorCode SkuaVisitsExposeVectors(KSP ksp);

/* The same for one vector, if it is among them. */
PetscErrorCode SkuaVisitsExposeIfBorrowed(Vec v);

/* take.c: if the current visit is to the device, borrows or adopts what the solver works on. Collective. */
PetscErrorCode SkuaTakeKSP(KSP ksp);
PetscErrorCode SkuaTakePC(PC pc);

/* For a matrix of the program's, which may be NULL. The visit must be to the device. */
PetscErrorCode SkuaTakeOperator(Mat A);

/* obstacles.c: the search for what keeps a solver off the device. */

/* A search for the first obstacle. */
typedef struct {
  SkuaObstacle found;
  SkuaGroup    group;       /* if the solve would be handed to drivers. The search then does that for the blocks of its preconditioners */
  PC           needs_room;  /* the solver that must fit on the device before the search uses it, or NULL */
  PetscBool    superficial; /* whether it looks at types and settings alone */
} SkuaSearch;

/* The parts that a set-up has yet to make count as no obstacle, nor with `anew` those that it is about to replace. These are collective,
   and all ranks agree on whether there is one. */
PetscErrorCode SkuaSearchKSP(KSP ksp, SkuaSearch *search);
PetscErrorCode SkuaSearchPC(PC pc, PetscBool anew, SkuaSearch *search);
PetscErrorCode SkuaSearchMat(Mat A, SkuaSearch *search);
PetscErrorCode SkuaSearchVectors(KSP ksp, SkuaSearch *search);

/* Whether the preconditioner, or one among its parts, is a skuamg of the program's own choice. Collective. */
PetscErrorCode SkuaPCContainsSkuamg(PC pc, PetscBool *contains);

/* These methods work on the host arrays, or call another library. So may one that the program has registered. */
PetscBool SkuaKSPIsHostMethod(KSP ksp);

/* Whether the object's type is one of `names`, which has a space before and after each. */
PetscBool SkuaIsOneOf(void *object, const char *names);

/* Calls `visit` on A or, if A only combines other matrices, on those. A may be NULL. */
PetscErrorCode SkuaMatForEachPart(Mat A, PetscErrorCode (*visit)(Mat, void *), void *context);

/* placement.c: where a solver runs, as seen from the current visit. All are collective. */

typedef struct {
  SkuaObstacle obstacle;
  SkuaGroup    group;    /* whose drivers do the work, if ranks share devices */
  SkuaObstacle to_group; /* why those ranks take turns on their device instead */
} SkuaPlacement;

PetscErrorCode SkuaPlaceSolve(KSP ksp, SkuaPlacement *placement);

/* Where the solve that follows a set-up is likely to be. With `anew`, the set-up replaces the preconditioner's parts. */
PetscErrorCode SkuaPlaceKSPSetUp(KSP ksp, SkuaPlacement *placement);
PetscErrorCode SkuaPlacePCSetUp(PC pc, PetscBool anew, SkuaPlacement *placement);
PetscErrorCode SkuaKSPNoteMethod(KSP ksp);

/* Whether a solve takes a few steps at most, with a light preconditioner. Not collective. */
PetscBool SkuaKSPIsSmoother(KSP ksp);

/* SkuaVisitBegin(), to the side and with the group that a placement has chosen. Not collective. */
PetscErrorCode SkuaVisitPlace(SkuaVisit *visit, PC pc, SkuaPlacement placement, SkuaActivity activity);

/* Ends a set-up: hands over what the solve will need. With `has_blocks`, the inner solvers have been set up too. */
PetscErrorCode SkuaPCPrepare(PC pc, PetscBool has_blocks);

/* worth.c: whether a solve gains enough. */

/* How a solver's ranks would use their devices. */
typedef struct {
  int devices;          /* those of its ranks that drive */
  int members, drivers; /* the most ranks that one drives for, and the most that drive the same device */
} SkuaSharing;

/* The start of a device counts only until some rank has made it. Collective. */
PetscErrorCode SkuaJudgeWorth(PC pc, PetscInt most_iterations, SkuaSharing sharing, SkuaObstacleKind *kind);
PetscErrorCode SkuaStartIsPending(PC pc, PetscBool *pending);

/* The two halves of that judgement. The second is for a start that is pending, and work that would take the host `seconds` more. */
SkuaObstacleKind SkuaJudgeRows(PetscInt rows, SkuaSharing sharing);
PetscErrorCode   SkuaJudgeStart(PC pc, PetscReal seconds, SkuaSharing sharing, SkuaObstacleKind *kind);

/* Counts a solve that was not worth a start. */
PetscErrorCode SkuaNoteHostSolve(KSP ksp);

/* Starts the driver in the background, if the solver's settings and size already point to the device. */
PetscErrorCode SkuaKSPForesee(KSP ksp);

/* room.c: whether there is a device, and room on it. Under -skua_strict these find no obstacle. Otherwise they start the device. */

/* For `bytes` from each of the solver's ranks, which are all zero or all positive. Collective. */
PetscErrorCode SkuaJudgeDevice(PetscObject solver, SkuaGroup group, size_t bytes, SkuaObstacleKind *kind);

/* For what a solve with this preconditioner is likely to need. Collective. */
PetscErrorCode SkuaJudgeRoom(PC pc, SkuaGroup group, SkuaObstacleKind *kind);

/* Of this rank's rows as CSR. */
PetscErrorCode SkuaMatCountBytes(Mat A, size_t *bytes);

/* substitute.c: skuamg in the place of another algebraic multigrid. All but the first are collective. */

typedef enum {
  SKUA_NO_CHOICE,    /* the type is not gamg, BoomerAMG or ml */
  SKUA_UNDECIDED,    /* its next set-up will substitute, if the solve is to be on the device */
  SKUA_POSTPONED,    /* the same, but the program's type runs until the solves are worth a start of the device */
  SKUA_SUBSTITUTED,  /* skuamg stands in */
  SKUA_OWN_CHOICE,   /* the program's type runs */
  SKUA_OWN_FOR_ROOM, /* the same, because skuamg did not fit on the device */
} SkuaChoice;

/* pc may be NULL. */
PetscErrorCode SkuaPCGetChoice(PC pc, SkuaChoice *choice);

/* Readies a substitute that stands in for a solve on the device. */
PetscErrorCode SkuaPCConfirmSubstitute(PC pc);

/* If a substitute stands in, sets the program's type up in its place, until PCReset(). `why` is for the report. */
PetscErrorCode SkuaPCGiveWay(PC pc, const char *why);

/* Withdraws for good each substitute that was applied in that trial. The own set-ups are left to the next PCSetUp(). */
PetscErrorCode SkuaSubstitutesFallBack(PetscInt64 trial, const char *outcome);

/* direct.c: cuDSS in the place of another direct solver. Both are collective. */

/* What keeps the factor on the host, or would at the next set-up. It is SKUA_DIRECT_SOLVE for a type that is never served. */
PetscErrorCode SkuaPCGetDirectObstacle(PC pc, SkuaObstacleKind *kind);

/* Before a solve: factors blocks that are due, and moves a factor that was not worth a start of the device once its solves are. */
PetscErrorCode SkuaPCReviewDirect(PC pc);

/* trial.c: a solve that fails with a substitute is done again. */

/* Calls `solve`, and after a fallback `solve_again`. *guess is NULL or a vector like x, which the caller keeps between solves and destroys.
   `solve` must call SkuaTrialSaveGuess() in its visit, so that x is copied on the side where it is. Collective. */
PetscErrorCode SkuaSolveOnTrial(KSP ksp, Vec *guess, PetscErrorCode (*solve)(KSP), PetscErrorCode (*solve_again)(KSP));
PetscErrorCode SkuaTrialSaveGuess(KSP ksp);

/* Tells the trial in progress that a substitute is applied, and gives its number, or 0 if there is none. */
PetscInt64 SkuaTrialNoteSubstitute(void);

/* For a solve that does not test its convergence: a substitute gives way, unless a trial is in progress. Collective. */
PetscErrorCode SkuaPCRequireTrial(PC pc);

/* callbacks.c: the program's monitors and convergence test see its vectors as they would without Skua. */

/* Calls `solve`, and tells whether a callback had the solution copied to the host. */
PetscErrorCode SkuaSolveWithCallbacks(KSP ksp, PetscErrorCode (*solve)(KSP), PetscBool *copied);

/* shells.c: the program's own operator or preconditioner in a solve on the device. None of these is collective. */

/* Whether the matrix or preconditioner has such a type, and the switch is on. */
PetscBool SkuaIsShell(void *object);

/* A preconditioner stays wrapped. A matrix must be unwrapped again by the caller for whom it `is_new`, since a copy would get its table. */
PetscErrorCode SkuaPCWrapShell(PC pc);
PetscErrorCode SkuaMatWrapShell(Mat A, PetscBool *is_new);

/* verify.c: fails unless the device and PETSc's host code find the same residual. Collective. */
PetscErrorCode SkuaVerifySolve(KSP ksp);

/* override.c: both do nothing without -skua_override, and are collective. */

/* For the method's set-up. If the method is `replaced`, the new one has been set up, and the old one's wrapper is gone. */
PetscErrorCode SkuaKSPOverride(KSP ksp, PetscBool *replaced);
PetscErrorCode SkuaPCOverride(PC pc);

/* reasons.c: an obstacle in words. If options would remove it, they follow SKUA_ADVICE, and end the text. */

enum { SKUA_TEXT_LENGTH = 384 };
#define SKUA_ADVICE "; try "

PetscErrorCode SkuaExplain(SkuaObstacle obstacle, char text[SKUA_TEXT_LENGTH]);

/* journal.c: what ran where. Solves that would get the same line share an entry. */

typedef struct SkuaEntry SkuaEntry;

PetscErrorCode SkuaJournalFind(KSP ksp, PetscBool on_device, SkuaPlacement placement, SkuaEntry **entry);
PetscErrorCode SkuaJournalFindEigensolver(PetscObject eps, SkuaPlacement placement, SkuaEntry **entry);

/* The seconds of a solve are negative if it was not timed. */
void SkuaJournalCount(SkuaEntry *entry, PetscInt rows, double seconds, double set_up_seconds);

/* Adds a line on a preconditioner to the report, unless that has it already. */
PetscErrorCode SkuaJournalRemark(PC pc, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);

/* Warns at once that solves stay on the host for want of a device, unless a warning has been given. */
PetscErrorCode SkuaJournalWarnOfHost(SkuaObstacle obstacle);

/* How many solves the report puts on one side so far, of the solvers without a prefix. */
PetscInt64 SkuaJournalSolves(PetscBool on_device);

/* Notes an outermost solve that moved this many entries of vectors more than was expected, and warns once if that was in every iteration.
 */
PetscErrorCode SkuaJournalWatchTraffic(KSP ksp, SkuaPlacement placement, PetscBool callbacks_copied, PetscInt64 entries);

/* methods.c: false for a type that the program has registered. */
PetscBool SkuaKSPIsWrapped(KSP ksp);

/* preconditioners.c: a wrapper's destructor. PCSetType() calls it too, and the next type may have no wrappers to replace these. */
PetscErrorCode SkuaPCUnwrapAndDestroy(PC pc);

/* Each file's part of SkuaSwitchRegister(). */
PetscErrorCode SkuaWrapMethods(void);
PetscErrorCode SkuaWrapPreconditioners(void);
PetscErrorCode SkuaWrapSubstitutables(void);
PetscErrorCode SkuaWrapDirectSolvers(void);
PetscErrorCode SkuaWrapDirectBlocks(void);
PetscErrorCode SkuaWrapStopwatches(void);
PetscErrorCode SkuaWrapEigensolvers(void);
PetscErrorCode SkuaWrapScatters(void);
