/* Standard vectors that compute on the device while a solver works there.

   Such a vector is adopted: it keeps its type's name, gains an array on the device, and belongs to the workspace of one solver. At most one
   workspace is awake, that of the solver which is running on the device. Its vectors have Skua's operations. All other adopted vectors are
   asleep: they have PETSc's arithmetic, and their entries stay where they are until someone asks for them. */
#pragma once

#include "vec/vec.h"

typedef enum { SKUA_PLAIN, SKUA_ASLEEP, SKUA_AWAKE, SKUA_NAMED /* of type skua, and so always on the device */ } SkuaVecMode;

SkuaVecMode SkuaVecGetMode(Vec v);

/* Starts zeroed. It holds no references: a vector leaves it when it is destroyed. */
typedef struct SkuaWorkspace {
  struct Vec_Skua *first;
} SkuaWorkspace;

/* Lets go of the vectors, which stay asleep until another workspace adopts them. */
void SkuaWorkspaceClear(SkuaWorkspace *workspace);

/* For the vectors whose entries a driver holds. The first brings those to the host, so that one rank alone may read them, and is
   collective. The second gives them up. */
PetscErrorCode SkuaWorkspaceFetch(const SkuaWorkspace *workspace);
void           SkuaWorkspaceAbandon(const SkuaWorkspace *workspace);

/* What standard vectors do at present. The switch sets it. */
typedef struct {
  SkuaWorkspace *awake;           /* NULL on the host */
  SkuaGroup      group;           /* if the ranks that share a device hand the solve to one of them */
  PetscBool      solving;         /* whether a solve is running, and not a set-up, a monitor or a convergence test */
  PetscBool      adopts_factors;  /* whether VecPointwiseMult() adopts its second factor; see pc/jacobi.c */
  Vec            adopts_terms_of; /* VecAXPY() adopts what it adds to this vector; see switch/methods.c */
  PetscBool      lazy_arrays;     /* see lazy_array.h */
} SkuaVecRegime;

SkuaVecRegime SkuaVecGetRegime(void);

/* Its cost is that of the two workspaces concerned, whatever others exist. */
void SkuaVecSetRegime(SkuaVecRegime regime);

/* Whether v is standard with PETSc's own operations, adopted already, or named. */
PetscErrorCode SkuaVecIsAdoptable(Vec v, PetscBool *adoptable);

/* Both put v, or the parts of a nested v, in the workspace that is awake. They do nothing if none is, nor to NULL, a named vector or one
   that cannot be adopted, nor in a group to one with other ranks. All of v's ranks must call them, because awake and sleeping vectors
   communicate in different ways.

   The first is for a vector that the program does not use. The second is for any operand of a multiply, and acts only during a solve:
   that finds vectors in a solver's private data, whenever and wherever it made them. */
PetscErrorCode SkuaVecAdopt(Vec v);
PetscErrorCode SkuaVecAdoptOperand(Vec v);

/* Borrowing adopts a vector of the program's for a while. Giving it back leaves it as it was, with its host array valid. But if
   that was stale, then no one is using a pointer to it, and the entries stay on the device both ways. */
typedef struct {
  PetscBool      was_plain, host_was_stale;
  SkuaWorkspace *home; /* where it goes back to, if not NULL */
} SkuaVecOrigin;

PetscErrorCode SkuaVecBorrow(Vec v, SkuaVecOrigin *origin);
PetscErrorCode SkuaVecGiveBack(Vec v, SkuaVecOrigin origin);

/* Makes v's host array the valid one, for someone who may read or write it without telling. */
PetscErrorCode SkuaVecExpose(Vec v);

/* The same for v or its parts. v may be NULL. */
PetscErrorCode SkuaVecExposeParts(Vec v);

/* Calls `visit` on v or, if that is nested, on its parts. v may be NULL. */
PetscErrorCode SkuaVecForEachPart(Vec v, PetscErrorCode (*visit)(Vec, void *), void *context);

/* Takes a vector that is about to lose its state out of its workspace, and unwraps its local form. */
PetscErrorCode SkuaVecDisown(struct Vec_Skua *state);
