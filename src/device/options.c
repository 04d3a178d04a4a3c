/* Skua's options, which are read once. */
#include "device/device.h"

/* Near this many rows, a core does an iteration of CG in the time that a GPU takes to launch one. */
static const PetscInt default_min_rows = 10000;

/* Starting and ending a GPU takes about half a second. This is twice that, because the work of a solve is only a guess. */
static const PetscReal gpu_start_seconds = 1;

SkuaSettings skua_settings;

static PetscErrorCode ReadDeviceOptions(SkuaSettings *s)
{
  const char *const memories[] = {"auto", "separate"};
  const char *const layouts[]  = {"auto", "patterns", "blocks", "offsets", "columns"};
  PetscInt          memory = 0, layout = SKUA_ENCODE_BEST;
  PetscBool         fuse = PETSC_TRUE;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Skua device options", "Skua");
  PetscCall(PetscOptionsInt("-skua_device", "The GPU to use, if not the one for the rank's place on its node", NULL, 0, &s->device,
                            &s->device_given));
  PetscCall(PetscOptionsInt("-skua_ranks_per_device", "How many of a node's ranks hand their rows to one of them; 0 for those with one GPU",
                            NULL, 0, &s->ranks_per_device, NULL));
  PetscCall(PetscOptionsEList("-skua_memory", "Give a CPU back end arrays of its own, as a GPU has", NULL, memories, 2, memories[0],
                              &memory, NULL));
  PetscCall(
      PetscOptionsReal("-skua_memory_limit", "The most device memory for a rank, in MiB; 0 for all", NULL, 0, &s->memory_limit, NULL));
  PetscCall(PetscOptionsEList("-skua_layout", "How matrices store their columns", NULL, layouts, 5, layouts[0], &layout, NULL));
  PetscCall(PetscOptionsBool("-skua_fuse", "Let vector operations and multiplies share a kernel", NULL, fuse, &fuse, NULL));
  PetscOptionsEnd();
  PetscCheck(s->memory_limit >= 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-skua_memory_limit %g is negative",
             (double)s->memory_limit);
  PetscCheck(s->ranks_per_device >= 0 && s->ranks_per_device <= PETSC_MPI_INT_MAX, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-skua_ranks_per_device %" PetscInt_FMT " is not a number of ranks", s->ranks_per_device);

  const PetscReal limit = s->memory_limit * 1024 * 1024;
  s->poison             = (PetscBool)(memory && !skua_backend_is_gpu());
  s->separate           = (PetscBool)(memory || skua_backend_is_gpu());
  s->encoding           = (skua_encoding)layout;
  s->may_leave_to_petsc = (PetscBool)(!s->separate && layout == SKUA_ENCODE_BEST && !strcmp(skua_backend(), "Serial"));
  s->min_rows           = memory ? 0 : default_min_rows;
  skua_limit_memory(limit > 0 && limit < (PetscReal)SIZE_MAX ? (size_t)limit : SIZE_MAX);
  skua_allow_fusion(fuse);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadSolverOptions(SkuaSettings *s)
{
  PetscBool rows_given = PETSC_FALSE;

  PetscFunctionBegin;
  if (!strcmp(skua_backend(), "Cuda")) PetscCall(PetscStrncpy(s->cudss, "libcudss.so.1", sizeof(s->cudss)));
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Skua solver options", "Skua");
  PetscCall(PetscOptionsBool(
      "-skua_substitute", "Put skuamg in the place of other algebraic multigrids, and cuDSS in that of other direct solvers; implies -skua",
      NULL, PETSC_FALSE, &s->substitute, NULL));
  s->switched_on = s->substitute;
  PetscCall(
      PetscOptionsBool("-skua", "Run every linear solve on the device, where that helps", NULL, s->switched_on, &s->switched_on, NULL));
  PetscCall(PetscOptionsBool("-skua_view", "Report at exit what ran where, and why", NULL, PETSC_FALSE, &s->view, NULL));
  PetscCall(PetscOptionsBool("-skua_override", "Let -ksp_type, -ksp_rtol and -pc_type win over the program's code", NULL, PETSC_FALSE,
                             &s->override, NULL));
  PetscCall(PetscOptionsBool("-skua_strict", "Stop if there is no device or no room on it, and do not solve on the host", NULL, PETSC_FALSE,
                             &s->strict, NULL));
  PetscCall(PetscOptionsBool("-skua_verify", "Check each solve's residual against PETSc's host code", NULL, PETSC_FALSE, &s->verify, NULL));
  PetscCall(PetscOptionsBool("-skua_trust_state", "The program reaches its arrays only through PETSc's calls", NULL, PETSC_FALSE,
                             &s->trust_state, NULL));
  PetscCall(PetscOptionsInt("-skua_min_rows", "Leave a system with fewer rows a device on the host", NULL, s->min_rows, &s->min_rows,
                            &rows_given));
  PetscCall(PetscOptionsString("-skua_cudss", "The file of cuDSS's library, for direct solves; none to leave those on the host", NULL,
                               s->cudss, s->cudss, sizeof(s->cudss), &s->cudss_given));
  PetscOptionsEnd();
  PetscCheck(s->min_rows >= 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-skua_min_rows %" PetscInt_FMT " is negative", s->min_rows);
  if (!strcmp(s->cudss, "none")) *s->cudss = '\0';
  s->start_seconds = skua_backend_is_gpu() && s->min_rows && !rows_given ? gpu_start_seconds : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether any option asks for one of Skua's types. It searches the database's text, because a query would mark the option as used, and
   so hide it from -options_left. */
static PetscErrorCode NamesAType(PetscBool *named)
{
  const char *const uses[] = {"vec_type skua", "vec_type seqskua", "vec_type mpiskua", "aijskua", "pc_type skuamg", "solver_type skua"};
  char             *all;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetAll(NULL, &all));
  *named = PETSC_FALSE;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(uses); i++)
    if (all && strstr(all, uses[i])) *named = PETSC_TRUE;
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaReadOptions(void)
{
  PetscFunctionBegin;
  skua_settings = (SkuaSettings){.view = PETSC_FALSE};
  PetscCall(ReadDeviceOptions(&skua_settings));
  PetscCall(ReadSolverOptions(&skua_settings));
  PetscCall(NamesAType(&skua_settings.asked_for));
  if (skua_settings.switched_on) skua_settings.asked_for = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
