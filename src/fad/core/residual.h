/* The SkuaResidual object, and the engine that all meshes share. A residual is a sum of *terms*, and a term is a kernel with its
   *sites*: grid points, elements, cells or faces. Each site reads the unknowns at its *nodes*, and gives some outputs. A DMDA's node is a
   grid point with all its fields, and any other node is a single unknown. */
#pragma once

#include "fad/core/nodes.h"
#include "interop/csr/pattern.h"
#include "interop/fad/couplings.h"
#include "interop/fad/jets.h"
#include "mat/assembly/assembly.h"

#include <skua/jacobian.h>

/* Some fields of a DMPlex on the sites of a term. All arrays are on the device. */
typedef struct {
  skua_tabulation basis;
  PetscInt       *nodes; /* each site's, for each function of the basis */
} SkuaCellFields;

typedef struct {
  const SkuaKernel *kernel;
  SkuaLaunch        mesh;      /* the part of a launch that does not change. The term owns its arrays */
  skua_couplings   *couplings; /* made with the Jacobian's pattern, unless the sites are grid points */

  /* For cells and faces. The geometry has no nodes: mesh.coordinates lists its coefficients. The unknowns' nodes are mesh.nodes, where a
     negative one is an essential value. */
  skua_tabulation basis, geometry;
  SkuaCellFields  auxiliary;
  PetscInt       *cells; /* on the host: each site's number in the DM, or that of its cell */
  char           *label; /* or NULL */
} SkuaTerm;

/* How the terms' outputs are added up for each entry of a local vector, in a fixed order. */
typedef struct {
  skua_pattern *pattern;
  PetscScalar  *outputs, *local; /* the second is that vector, if it has ghosts */
} SkuaSum;

/* Outputs may belong to the sites' equations, to the unknowns that they read, or to the auxiliary fields that they read. */
typedef enum { SKUA_TO_EQUATIONS, SKUA_TO_INPUTS, SKUA_TO_AUXILIARY, SKUA_DESTINATIONS } SkuaDestination;

/* What the user sets, and all terms and all grids of a hierarchy share. */
typedef struct {
  const SkuaKernel *kernel; /* the first term's */
  void             *constants;
  PetscScalar      *parameters;
  PetscObjectState  boundary_state; /* raised when a DMPlex's essential values may have changed */
} SkuaPhysics;

/* Only a residual on a DMPlex has these. */
typedef struct {
  PetscErrorCode (*update_essential)(SkuaResidual r);             /* for r's time */
  PetscErrorCode (*set_up_auxiliary)(SkuaResidual r, Vec fields); /* makes auxiliary_nodes, and the terms' tables of them */
  PetscErrorCode (*destroy)(SkuaResidual r);
} SkuaResidualOps;

struct SkuaResidualObject {
  PETSCHEADER(SkuaResidualOps);
  SkuaResidual source; /* of the DM that this one's was coarsened or refined from, which then has the physics; or NULL */
  SkuaPhysics  physics;

  /* The mesh. Only the first term may be grid points. */
  SkuaNodes nodes;
  PetscInt  node_size; /* unknowns at each node */
  SkuaTerm *terms;
  PetscInt  term_count;
  char     *matrix_type;
  PetscInt  block_size; /* of the Jacobian */

  /* Of a DMPlex. */
  struct SkuaPlexData *plex;
  SkuaNodes            auxiliary_nodes;
  PetscScalar         *essential, *essential_rates; /* on the device */

  /* Work space, made at first use. */
  SkuaLocalField u, u_dot, direction, auxiliary;
  SkuaSum        sums[SKUA_DESTINATIONS];
  PetscScalar   *derivatives, *jets, *matrices; /* the last two serve one batch of sites */
  size_t         jets_length, matrices_length;
  unsigned      *needs_repair, launches; /* a word on the device, and the number of the last launch: see SkuaLaunch */
  SkuaLaunch     last_on_grid;
  PetscBool      has_explained_nan;
  SkuaAssembly   assembly;
  struct {
    PetscObjectId    id;
    PetscObjectState nonzero_state;
  } last_matrix; /* which is known to have the pattern */

  /* Dirichlet values: local unknowns, rising, so the rank's own come first. */
  struct {
    PetscBool    is_set;
    PetscInt     count, own, *unknowns, *on_device;
    PetscScalar *values; /* on the device */
  } fixed;
  PetscBool is_right_side; /* then a fixed unknown's equation is zero */

  /* Auxiliary fields. A derived grid gets them from its source, through `transfer`. */
  Vec              fields, transfer_scale;
  Mat              transfer;
  PetscObjectState source_state;

  /* From SkuaResidualSetTime(); `rate` is u_dot. */
  PetscReal time, shift;
  Vec       rate;
};

static inline SkuaPhysics *SkuaResidualPhysics(SkuaResidual r)
{
  while (r->source) r = r->source;
  return &r->physics;
}

static inline PetscBool SkuaKernelIsForGrid(const SkuaKernel *kernel)
{
  return (PetscBool)(kernel->shape.stencil == SKUA_STAR || kernel->shape.stencil == SKUA_BOX);
}

static inline PetscBool SkuaKernelIsForPlex(const SkuaKernel *kernel)
{
  return (PetscBool)(kernel->shape.stencil == SKUA_PLEX_CELL || kernel->shape.stencil == SKUA_PLEX_FACE);
}

static inline PetscBool SkuaResidualIsOnGrid(SkuaResidual r)
{
  return SkuaKernelIsForGrid(SkuaResidualPhysics(r)->kernel);
}

static inline const SkuaNodes *SkuaResidualAuxiliaryNodes(SkuaResidual r)
{
  return r->plex ? &r->auxiliary_nodes : &r->nodes;
}

/* residual.c. A new residual has its nodes, and no terms yet. It shares the physics of `source`, or if that is NULL, has its own for
   `kernel`. */
PetscErrorCode SkuaResidualCheck(SkuaResidual r);
PetscErrorCode SkuaResidualCreateEmpty(MPI_Comm comm, const SkuaKernel *kernel, SkuaResidual source, PetscInt own_nodes, PetscInt node_size,
                                       SkuaResidual *r);

/* Frees the work space that depends on the terms or on the ghosts. */
PetscErrorCode SkuaResidualResetWork(SkuaResidual r);

/* terms.c. Checks that a kernel was compiled for this build, and for sites of the kind of `stencil`. If r is not NULL, the kernel must
   also have its constants and parameters. */
PetscErrorCode SkuaKernelCheck(const SkuaKernel *kernel, SkuaStencil stencil, SkuaResidual r);

/* Makes `term` r's last, and empties it. `nodes` lists each site's global nodes if those are grid points, and else its unknowns. It is
   overwritten. Collective. */
PetscErrorCode SkuaResidualAppendTerm(SkuaResidual r, SkuaTerm *term, PetscInt nodes[]);
void           SkuaTermLeave(SkuaTerm *term);
void           SkuaTabulationLeave(skua_tabulation *basis);

/* A term that is freed when it goes out of scope. */
#define SKUA_TERM(name, its_kernel) \
  SKUA_SCOPED_BY(SkuaTermLeave) SkuaTerm name = {.kernel = (its_kernel), .mesh = {.grid_size = {1, 1, 1}, .extent = {1, 1, 1}, .points = 1}}

/* Where the term's outputs go. */
skua_table SkuaTermTable(SkuaResidual r, const SkuaTerm *term, SkuaDestination destination);

/* launch.c. What a term computes for each site. */
typedef enum {
  SKUA_VALUES,      /* its outputs */
  SKUA_DIRECTIONAL, /* their derivatives along state->direction and state->parameter */
  SKUA_JACOBIAN,    /* each output's derivatives by its unknowns */
  SKUA_ADJOINT,     /* one number for each input of the kind state->varied: see SkuaLaunch */
  SKUA_OBJECTIVE,   /* numbers whose sum is its share of an objective: one for each of shape.fields if it is a cell or a face */
} SkuaTask;

/* Does that for `count` sites from `first` on, at the `state` that SkuaResidualPrepare() described. Not collective. */
PetscErrorCode SkuaTermRun(SkuaResidual r, const SkuaTerm *term, SkuaTask task, const SkuaLaunch *state, PetscInt first, PetscInt count,
                           PetscScalar *out);

/* How many of the term's sites make a batch, if each needs `numbers` of work space. Makes *space that large, and *length its length. */
PetscErrorCode SkuaTermPlanBatch(const SkuaTerm *term, size_t numbers, PetscScalar **space, size_t *length, PetscInt *sites);

/* After F has left this local unknown's equation not finite: prints, once, if its grid point stepped outside the stencil. Not collective.
 */
PetscErrorCode SkuaResidualExplainNaN(SkuaResidual r, PetscInt unknown);

/* auxiliary.c: transfers the source's auxiliary fields to this residual's grid, if they have changed. */
PetscErrorCode SkuaResidualUpdateAuxiliary(SkuaResidual r);

/* Gives a derived residual the interpolation between the DMs of its source's auxiliary fields and of its own. */
PetscErrorCode SkuaResidualCreateTransfer(SkuaResidual r, DM from, DM to, PetscBool coarser);

/* dirichlet.c: tells the ghosts that a new term has brought whether they are fixed. */
PetscErrorCode SkuaResidualRespreadDirichlet(SkuaResidual r);

/* For each fixed unknown i, to_i = from_i + factor value_i, where `from` may be NULL for zero. The other entries stay. */
PetscErrorCode SkuaResidualSetFixedEntries(SkuaResidual r, Vec from, PetscScalar factor, Vec to);

/* evaluate.c. Checks that v has the residual's sizes; `name` is for the message. */
PetscErrorCode SkuaResidualCheckVector(SkuaResidual r, Vec v, const char *name);

/* The first gathers the state at u, and describes it. The second adds a direction, which is zero at the fixed unknowns. */
PetscErrorCode SkuaResidualPrepare(SkuaResidual r, Vec u, SkuaLaunch *state);
PetscErrorCode SkuaResidualPrepareDirection(SkuaResidual r, Vec v, const char *name, SkuaLaunch *state);

/* Runs all terms, and adds their outputs into the owners' entries of `result`. Unless that is of auxiliary fields, a fixed unknown's
   result is its entry of `from`, if any, plus `factor` times its Dirichlet value. */
PetscErrorCode SkuaResidualEvaluate(SkuaResidual r, SkuaTask task, const SkuaLaunch *state, Vec from, PetscScalar factor, Vec result);

/* F as if the Dirichlet values were those that u has: the fixed unknowns' equations give zero. */
PetscErrorCode SkuaResidualComputeFreeFunction(SkuaResidual r, Vec u, Vec f);

/* jacobian.c: checks that A has a row and a column for each of this rank's unknowns; `name` is for the message. */
PetscErrorCode SkuaResidualCheckMatrix(SkuaResidual r, Mat A, const char *name);

/* adjoint.c: checks that r has such a variable. */
PetscErrorCode SkuaResidualCheckVariable(SkuaResidual r, SkuaVariable variable);

/* matrix_free.c. A shell for the derivative of F by `variable`. Unless that is the unknowns, it can only multiply by its transpose. */
PetscErrorCode SkuaMatrixFreeCreate(SkuaResidual r, SkuaVariable variable, Mat *J);

/* Says whether J is such a shell, and if so moves it to u. */
PetscErrorCode SkuaMatrixFreeUpdate(SkuaResidual r, Vec u, Mat J, PetscBool *is_matrix_free);
