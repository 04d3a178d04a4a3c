/* The -skua switch. PETSc has no hook around a solve, so each KSP type is registered again with its set-up and solve wrapped.
   The wrappers decide where the work runs, and borrow the program's objects for as long as it does. */
#pragma once

#include "switch/solver.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

/* obstacles.c: what keeps a solver off the device. */

typedef enum {
  SKUA_NO_OBSTACLE,
  SKUA_SWITCHED_OFF,
  SKUA_TOO_FEW_ROWS,
  SKUA_TOO_LITTLE_WORK,
  SKUA_HOST_METHOD,
  SKUA_HOST_VECTOR,
  SKUA_HOST_MATRIX,
  SKUA_HOST_PRECONDITIONER,
  SKUA_DIRECT_SOLVE,
  SKUA_FILL,
  SKUA_NARROW,
  SKUA_SHARED_BLOCK,
  SKUA_OWN_RESIDUAL,
  SKUA_ANOTHER_RANK,
} SkuaObstacleKind;

typedef struct {
  SkuaObstacleKind kind;
  PetscObject      object; /* that it lies in; not referenced */
} SkuaObstacle;

/* Where a solver is called from. */
typedef enum { SKUA_OUTERMOST, SKUA_INSIDE_HOST, SKUA_INSIDE_DEVICE } SkuaNesting;

/* The first obstacle, if any. Before a set-up, the parts that do not exist yet count as none. Both are collective, and all ranks
   agree on whether there is one. */
PetscErrorCode SkuaKSPFindObstacle(KSP ksp, SkuaNesting nesting, SkuaObstacle *obstacle);
PetscErrorCode SkuaPCFindObstacle(PC pc, SkuaObstacle *obstacle);

/* Whether the program has put the solver on the device itself, by its types. Its parts then go there even without -skua. */
PetscBool SkuaKSPHasSkuaTypes(KSP ksp);

/* Calls `visit` on A or, if A only combines other matrices, on those. */
PetscErrorCode SkuaMatForEachPart(Mat A, PetscErrorCode (*visit)(Mat, void *), void *context);

/* visit.c: the stack of solves and set-ups in progress. */

typedef struct SkuaVisit {
  struct SkuaVisit *outer;
  PetscBool         on_device, solving;
  PetscBool         were_awake; /* the adopted vectors, before */
  PetscBool         were_promising;
  struct SkuaLoan  *loans;
} SkuaVisit;

SkuaNesting SkuaCurrentNesting(void);

/* A visit must be ended even if an error comes between. Ending gives back what it borrowed, and is not collective. */
void           SkuaVisitBegin(SkuaVisit *visit, PetscBool on_device, PetscBool solving);
PetscErrorCode SkuaVisitEnd(SkuaVisit *visit);

/* Moves what the solver works on to the side of the current visit. Collective. */
PetscErrorCode SkuaVisitTakeKSP(KSP ksp);
PetscErrorCode SkuaVisitTakePC(PC pc);

/* Whether any visit in progress has borrowed a vector; and bringing all those to the host. */
PetscBool      SkuaVisitsHoldVectors(void);
PetscErrorCode SkuaVisitsExposeVectors(void);

/* callbacks.c: the program's monitors and convergence test run as they would without Skua, on the host. */

typedef struct SkuaCallbacks {
  struct SkuaCallbacks *outer;
  KSP                   ksp;
  PetscBool             any;
  PetscErrorCode (*monitor[MAXKSPMONITORS])(KSP, PetscInt, PetscReal, void *);
  PetscErrorCode (*converged)(KSP, PetscInt, PetscReal, KSPConvergedReason *, void *);
} SkuaCallbacks;

void SkuaWrapCallbacks(KSP ksp, SkuaCallbacks *callbacks);
void SkuaUnwrapCallbacks(const SkuaCallbacks *callbacks);

/* verify.c: fails unless the device and PETSc's host code find the same residual. Collective. */
PetscErrorCode SkuaVerifySolve(KSP ksp);

/* journal.c: what ran where. Solves that would get the same line share an entry. */

typedef struct SkuaEntry SkuaEntry;

PetscErrorCode SkuaJournalFind(KSP ksp, PetscBool on_device, SkuaObstacle obstacle, SkuaEntry **entry);
void           SkuaJournalCount(SkuaEntry *entry, KSP ksp);

/* Notes an outermost solve that moved this many entries of vectors, and warns once if that was in every iteration. */
PetscErrorCode SkuaJournalWatchTraffic(KSP ksp, SkuaObstacle obstacle, PetscBool has_callbacks, PetscInt64 entries);

/* incomplete.c: what, if anything, keeps an ILU or ICC on the host. */
PetscErrorCode SkuaPCLocateFactor(PC pc, SkuaObstacleKind *kind);

/* additive.c: applies a block Jacobi, Schwarz or field split itself, if it is one that PETSc would apply on the host. Collective. */
PetscErrorCode SkuaPCApplyParts(PC pc, PetscBool transposed, Vec x, Vec y, PetscBool *done);
PetscErrorCode SkuaPCForgetParts(PC pc);

/* ksp_hooks.c and pc_hooks.c */

PetscErrorCode SkuaRegisterKSPHooks(void);
PetscErrorCode SkuaRegisterPCHooks(void);

/* Tells a preconditioner, before its set-up, whether its solver expects to run on the device. */
PetscErrorCode SkuaPCExpectDevice(PC pc, PetscBool expected);
