/* An operator or a preconditioner that is the program's own code, in a solve on the device. Each application is a visit to the host, like
   a monitor's, so the code finds its vectors as it would without Skua. They cross the bus only when it asks for their entries: a solve
   that it runs on the device takes them where they are. */
#include "switch/impl.h"

/* The data of each is just the table that it replaced. */
static const SkuaWrapper on_matrix, on_preconditioner;

PetscBool SkuaIsShell(void *object)
{
  return (PetscBool)(skua_settings.switched_on && SkuaIsOneOf(object, " shell mffd python "));
}

/* One application, with its inputs and its output. The second input may be NULL, or the output. */
typedef struct {
  Vec              in[2], out;
  SkuaGroup        group;
  PetscObjectState states;  /* of the inputs, summed */
  PetscInt64       entries; /* that had crossed the bus unexpectedly */
  PetscBool        in_stay;
  SkuaVisit        visit;
} Call;

static PetscObjectState SumStates(const Call *call)
{
  return call->in[0]->hdr.state + (call->in[1] ? call->in[1]->hdr.state : 0);
}

static PetscErrorCode Fetch(Vec v, PETSC_UNUSED void *context)
{
  const PetscScalar *array;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(v, &array));
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may reach its own vectors through pointers that it has kept. */
static PetscErrorCode ExposeIfBorrowed(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVisitsExposeIfBorrowed(v);
}

static PetscErrorCode Discard(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecDiscard(v);
}

static PetscErrorCode SpareClearing(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecSpareClearing(v);
}

/* One of a group's ranks cannot fetch from its driver alone, so there all do it beforehand. */
static PetscErrorCode Begin(Call *call)
{
  const SkuaVecRegime regime = SkuaVecGetRegime();

  PetscFunctionBegin;
  call->in_stay = (PetscBool)(regime.awake != NULL);
  if (!call->in_stay) PetscFunctionReturn(PETSC_SUCCESS);
  call->group   = SkuaVecGetGroup(call->out);
  call->entries = SkuaUnexpectedEntries();
  for (int k = 0; k < 2; k++) {
    PetscCall(SkuaVecAdoptOperand(call->in[k]));
    if (call->group) PetscCall(SkuaVecForEachPart(call->in[k], Fetch, NULL));
  }
  PetscCall(SkuaVecAdoptOperand(call->out));
  if (call->out != call->in[1]) PetscCall(SkuaVecForEachPart(call->out, Discard, NULL));
  else if (call->group) PetscCall(SkuaVecExposeParts(call->out));
  for (int k = 0; k < 3; k++) PetscCall(SkuaVecForEachPart(k < 2 ? call->in[k] : call->out, ExposeIfBorrowed, NULL));
  call->states = SumStates(call);
  PetscCall(SkuaVisitBegin(&call->visit, NULL, PETSC_FALSE, SKUA_NOT_SOLVING));
  call->visit.is_shell = PETSC_TRUE;
  PetscCall(SkuaVecForEachPart(call->out, SpareClearing, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A group's ranks must agree on where each vector is valid, though some may have written to it and others not. */
static PetscErrorCode Reconcile(const Call *call)
{
  int written = SumStates(call) != call->states;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &written, 1, MPI_INT, MPI_LOR, call->group->comm));
  for (int k = 0; k < 2 && written; k++) PetscCall(SkuaVecExposeParts(call->in[k]));
  PetscCall(SkuaVecExposeParts(call->out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What the call has moved is no fault of the solver's, and nor is the way back for its output. */
static PetscErrorCode End(Call *call, PetscErrorCode error)
{
  PetscFunctionBegin;
  PetscCall(call->in_stay ? SkuaVisitEnd(&call->visit, error) : error);
  if (call->group) PetscCall(Reconcile(call));
  if (call->in_stay) skua_switch.expected_entries += SkuaUnexpectedEntries() - call->entries + call->out->map->n;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Defines the wrapper of the operation SLOT, whose parameters end with the inputs x and z and the output y. */
#define APPLICATION(WRAPPER, OPS, SLOT, Z, PARAMETERS, ...) \
  static PetscErrorCode WRAPPER##_##SLOT PARAMETERS \
  { \
    Call              call = {.in = {x, Z}, .out = y}; \
    const struct OPS *standard; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(shell, &(WRAPPER), &standard)); \
    PetscCall(Begin(&call)); \
    PetscCall(End(&call, standard->SLOT(__VA_ARGS__))); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

APPLICATION(on_matrix, _MatOps, mult, NULL, (Mat shell, Vec x, Vec y), shell, x, y)
APPLICATION(on_matrix, _MatOps, multtranspose, NULL, (Mat shell, Vec x, Vec y), shell, x, y)
APPLICATION(on_matrix, _MatOps, multadd, z, (Mat shell, Vec x, Vec z, Vec y), shell, x, z, y)
APPLICATION(on_matrix, _MatOps, multtransposeadd, z, (Mat shell, Vec x, Vec z, Vec y), shell, x, z, y)
APPLICATION(on_preconditioner, _PCOps, apply, NULL, (PC shell, Vec x, Vec y), shell, x, y)
APPLICATION(on_preconditioner, _PCOps, applytranspose, NULL, (PC shell, Vec x, Vec y), shell, x, y)
APPLICATION(on_preconditioner, _PCOps, applysymmetricleft, NULL, (PC shell, Vec x, Vec y), shell, x, y)
APPLICATION(on_preconditioner, _PCOps, applysymmetricright, NULL, (PC shell, Vec x, Vec y), shell, x, y)

/* The rest of a preconditioner's code, which an outer solve on the device may call. */
#define ON_HOST(SLOT, PARAMETERS, ...) \
  static PetscErrorCode on_preconditioner_##SLOT PARAMETERS \
  { \
    const struct _PCOps *standard; \
    SkuaVisit            visit; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(shell, &on_preconditioner, &standard)); \
    if (!SkuaVecGetRegime().awake) PetscCall(standard->SLOT(__VA_ARGS__)); \
    else { \
      PetscCall(SkuaVisitBegin(&visit, NULL, PETSC_FALSE, SKUA_NOT_SOLVING)); \
      PetscCall(SkuaVisitEnd(&visit, standard->SLOT(__VA_ARGS__))); \
    } \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

ON_HOST(setup, (PC shell), shell)
ON_HOST(presolve, (PC shell, KSP ksp, Vec b, Vec x), shell, ksp, b, x)
ON_HOST(postsolve, (PC shell, KSP ksp, Vec b, Vec x), shell, ksp, b, x)

static const struct _MatOps matrix_operations = {.mult             = on_matrix_mult,
                                                 .multtranspose    = on_matrix_multtranspose,
                                                 .multadd          = on_matrix_multadd,
                                                 .multtransposeadd = on_matrix_multtransposeadd};

static const struct _PCOps preconditioner_operations = {.apply               = on_preconditioner_apply,
                                                        .applytranspose      = on_preconditioner_applytranspose,
                                                        .applysymmetricleft  = on_preconditioner_applysymmetricleft,
                                                        .applysymmetricright = on_preconditioner_applysymmetricright,
                                                        .setup               = on_preconditioner_setup,
                                                        .presolve            = on_preconditioner_presolve,
                                                        .postsolve           = on_preconditioner_postsolve,
                                                        .destroy             = SkuaPCUnwrapAndDestroy};

static const SkuaWrapper on_matrix         = {SKUA_WRAPPER(matrix_operations, struct _MatOps)};
static const SkuaWrapper on_preconditioner = {SKUA_WRAPPER(preconditioner_operations, struct _PCOps)};

static PetscErrorCode Wrap(void *shell, const SkuaWrapper *wrapper, PetscBool *is_new)
{
  void *data;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(shell, wrapper, &data));
  *is_new = (PetscBool)!data;
  PetscCall(data ? SkuaRewrap(shell) : SkuaWrap(shell, wrapper, &data)); /* the program may have set an operation since */
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatWrapShell(Mat A, PetscBool *is_new)
{
  return Wrap(A, &on_matrix, is_new);
}

/* Not by its type, which petsc4py may register after Skua has started. */
PetscErrorCode SkuaPCWrapShell(PC pc)
{
  PetscBool is_new;

  return Wrap(pc, &on_preconditioner, &is_new);
}
