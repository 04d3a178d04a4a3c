/* Grid points and elements share one engine. Both are sites: each reads the unknowns at its nodes, and gives some outputs. */
#pragma once

#include "halo/halo.h"
#include "interop/csr/pattern.h"
#include "mat/assembly/assembly.h"

#include <skua/jacobian.h>

/* A vector's entries on this rank's own nodes and then its ghost nodes, on the device. */
typedef struct {
  PetscInt     size; /* numbers for each node */
  SkuaHalo     halo; /* NULL on one rank */
  PetscScalar *values;
} SkuaLocalField;

/* What the user sets, and all grids of a hierarchy share. */
typedef struct {
  const SkuaKernel *kernel;
  void             *constants;
  PetscScalar      *parameters;
} SkuaPhysics;

typedef struct {
  int unused;
} SkuaResidualOps;

struct SkuaResidualObject {
  PETSCHEADER(SkuaResidualOps);
  SkuaResidual source; /* of the grid that this one was derived from, which then has the physics */
  SkuaPhysics  physics;

  /* The mesh. Local nodes count the rank's own, then its ghosts. */
  PetscLayout nodes;
  PetscInt    ghost_count, *ghost_nodes;
  SkuaLaunch  mesh; /* the part of a launch that does not change */
  char       *matrix_type;
  PetscInt    block_size; /* of the Jacobian */

  /* Work space, made at first use. */
  SkuaLocalField u, u_dot, direction, auxiliary;
  skua_pattern  *sum_of_outputs; /* of elements, for each local unknown */
  PetscScalar   *outputs, *derivatives;
  SkuaAssembly   assembly;
  struct {
    PetscObjectId    id;
    PetscObjectState nonzero_state;
  } last_matrix; /* which is known to have the pattern */

  /* Dirichlet values: local unknowns, rising, so the rank's own come first. */
  struct {
    PetscInt     count, own, *unknowns, *on_device;
    PetscScalar *values; /* on the device */
  } fixed;

  /* Auxiliary fields. A derived grid gets them from its source, through `transfer`. */
  Vec              fields, transfer_scale;
  Mat              transfer;
  PetscObjectState source_state;

  PetscReal time, shift;
  Vec       rate;
};

static inline const SkuaPhysics *SkuaResidualPhysics(SkuaResidual r)
{
  while (r->source) r = r->source;
  return &r->physics;
}

static inline SkuaShape SkuaResidualShape(SkuaResidual r)
{
  return SkuaResidualPhysics(r)->kernel->shape;
}

/* residual.c */
PetscErrorCode SkuaResidualCheck(SkuaResidual r);
PetscErrorCode SkuaResidualCreateEmpty(MPI_Comm comm, const SkuaKernel *kernel, SkuaResidual *r);

/* mesh.c. `nodes` is each site's global nodes, and is renumbered in place. */
PetscErrorCode SkuaResidualSetMesh(SkuaResidual r, PetscInt own_nodes, PetscInt sites, PetscInt nodes[]);
PetscErrorCode SkuaResidualCreateStarForest(SkuaResidual r, PetscInt size, PetscSF *sf);
PetscErrorCode SkuaLocalFieldSetUp(SkuaResidual r, PetscInt size, SkuaLocalField *field);
PetscErrorCode SkuaLocalFieldGather(SkuaResidual r, Vec v, PetscInt size, SkuaLocalField *field);
PetscErrorCode SkuaLocalFieldReset(SkuaLocalField *field);

/* grid.c */
PetscErrorCode SkuaResidualDerive(SkuaResidual source, DM from, DM to, PetscBool coarser, SkuaResidual *r);
PetscErrorCode SkuaResidualUpdateAuxiliary(SkuaResidual r);

/* evaluate.c: fills in all of a launch but its direction and its output, and runs it. */
PetscErrorCode SkuaResidualCheckVector(SkuaResidual r, Vec v, const char *name);
PetscErrorCode SkuaResidualPrepare(SkuaResidual r, Vec u, SkuaLaunch *launch);
PetscErrorCode SkuaResidualLaunch(SkuaResidual r, SkuaRun *run, SkuaLaunch *launch);

/* matrix_free.c: moves a shell of SkuaResidualCreateMatrixFree() to u. Says whether J is one. */
PetscErrorCode SkuaMatrixFreeUpdate(SkuaResidual r, Vec u, Mat J, PetscBool *is_matrix_free);
