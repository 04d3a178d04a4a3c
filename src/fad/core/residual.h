/* The SkuaResidual object, and the engine that grid points and elements share. Both are *sites*: each reads the unknowns at its *nodes*,
   and gives some outputs. A DMDA's node is a grid point with all its fields, and an element's node is a single unknown. */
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
  SkuaResidual source; /* of the DMDA that this one's was coarsened or refined from, which then has the physics; or NULL */
  SkuaPhysics  physics;

  /* The mesh. Local nodes count the rank's own, then its ghosts. */
  PetscLayout nodes; /* the map of global nodes to ranks */
  PetscInt    ghost_count, *ghost_nodes;
  SkuaLaunch  mesh; /* the part of a launch that does not change */
  char       *matrix_type;
  PetscInt    block_size; /* of the Jacobian */

  /* Work space, made at first use. */
  SkuaLocalField u, u_dot, direction, auxiliary;
  skua_pattern  *sum_of_outputs; /* of elements, for each local unknown */
  PetscScalar   *outputs, *derivatives;
  unsigned      *needs_repair, launches; /* a word on the device, and the number of the last launch: see SkuaLaunch */
  SkuaLaunch     last_launch;
  PetscBool      has_explained_nan;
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

  /* From SkuaResidualSetTime(); `rate` is u_dot. */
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

/* residual.c. A new residual has no mesh yet. If `kernel` is NULL, the caller must give it a source. */
PetscErrorCode SkuaResidualCheck(SkuaResidual r);
PetscErrorCode SkuaResidualCreateEmpty(MPI_Comm comm, const SkuaKernel *kernel, SkuaResidual *r);

/* nodes.c. `nodes` lists each site's global nodes, and is overwritten by their local numbers. */
PetscErrorCode SkuaResidualSetMesh(SkuaResidual r, PetscInt own_nodes, PetscInt sites, PetscInt nodes[]);

/* The star forest from the owners' entries to the ghosts, for a vector with `size` numbers for each node. The caller destroys it. */
PetscErrorCode SkuaResidualCreateStarForest(SkuaResidual r, PetscInt size, PetscSF *sf);

/* Fills a field from such a vector, as DMGlobalToLocal() would; and frees what it holds. */
PetscErrorCode SkuaLocalFieldGather(SkuaResidual r, Vec v, PetscInt size, SkuaLocalField *field);
PetscErrorCode SkuaLocalFieldReset(SkuaLocalField *field);

/* auxiliary.c: transfers the source's auxiliary fields to this residual's grid, if they have changed. */
PetscErrorCode SkuaResidualUpdateAuxiliary(SkuaResidual r);

/* evaluate.c. Checks that v has the residual's sizes; `name` is for the message. */
PetscErrorCode SkuaResidualCheckVector(SkuaResidual r, Vec v, const char *name);

/* The first gathers the state at u, and describes it in `launch`. The caller adds the output, and any direction, for the second. */
PetscErrorCode SkuaResidualPrepare(SkuaResidual r, Vec u, SkuaLaunch *launch);
PetscErrorCode SkuaResidualLaunch(SkuaResidual r, SkuaRun *run, SkuaLaunch *launch);

/* After F has left this local unknown's equation not finite: prints, once, if its grid point stepped outside the stencil. Not collective.
 */
PetscErrorCode SkuaResidualExplainNaN(SkuaResidual r, PetscInt unknown);

/* F as if the Dirichlet values were those that u has: the fixed unknowns' equations give zero. */
PetscErrorCode SkuaResidualComputeFreeFunction(SkuaResidual r, Vec u, Vec f);

/* For each fixed unknown i, to_i = from_i + factor value_i, where `from` may be NULL for zero. The other entries stay. */
PetscErrorCode SkuaResidualSetFixedEntries(SkuaResidual r, Vec from, PetscScalar factor, Vec to);

/* matrix_free.c: says whether J is a shell of SkuaResidualCreateMatrixFree(), and if so moves it to u. */
PetscErrorCode SkuaMatrixFreeUpdate(SkuaResidual r, Vec u, Mat J, PetscBool *is_matrix_free);
