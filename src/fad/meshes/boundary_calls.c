#include "fad/meshes/boundary_calls.h"

#include <petsc/private/petscdsimpl.h>

/* A field with more components, which is more than a tensor has, is projected each time. */
enum { MOST_COMPONENTS = 9 };

struct SkuaBoundaryCall {
  PetscInt    condition, dimension, components;
  PetscReal   x[3];
  PetscScalar u[MOST_COMPONENTS];
};

typedef PetscErrorCode Function(PetscInt dim, PetscReal t, const PetscReal x[], PetscInt components, PetscScalar u[], void *context);

typedef struct {
  DSBoundary         boundary;
  Function          *function; /* NULL unless the condition is essential and has one */
  void              *context;
  PetscInt           number;
  SkuaBoundaryCalls *calls;
} Condition;

static PetscErrorCode ListConditions(DM dm, PetscBool rates, PetscInt *count, Condition **conditions)
{
  PetscDS ds;

  PetscFunctionBegin;
  PetscCall(DMGetDS(dm, &ds));
  PetscCall(PetscDSGetNumBoundary(ds, count));
  PetscCall(PetscMalloc1(*count, conditions));
  DSBoundary b = ds->boundary;
  for (PetscInt k = 0; k < *count; k++, b = b->next)
    (*conditions)[k] = (Condition){b, b->type == DM_BC_ESSENTIAL ? (Function *)(rates ? b->func_t : b->func) : NULL, b->ctx, k, NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc can add a condition or a function, but take none away. */
static PetscInt CountFunctions(PetscInt count, const Condition conditions[])
{
  PetscInt functions = 0;

  for (PetscInt k = 0; k < count; k++) functions += conditions[k].function != NULL;
  return functions;
}

static PetscErrorCode CallAndRecord(PetscInt dim, PetscReal t, const PetscReal x[], PetscInt components, PetscScalar u[], void *context)
{
  const Condition *const   c     = context;
  SkuaBoundaryCalls *const calls = c->calls;

  PetscFunctionBegin;
  PetscCall(c->function(dim, t, x, components, u, c->context));
  if (dim > 3 || components > MOST_COMPONENTS) calls->is_complete = PETSC_FALSE;
  if (!calls->is_complete) PetscFunctionReturn(PETSC_SUCCESS);
  if (calls->count == calls->room) {
    PetscCall(PetscRealloc((2 * calls->room + 1) * sizeof(*calls->call), &calls->call));
    calls->room = 2 * calls->room + 1;
  }
  struct SkuaBoundaryCall *const call = &calls->call[calls->count++];
  *call                               = (struct SkuaBoundaryCall){.condition = c->number, .dimension = dim, .components = components};
  PetscCall(PetscArraycpy(call->x, x, dim));
  PetscCall(PetscArraycpy(call->u, u, components));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PetscDSUpdateBoundary() could not put a context of NULL back. */
static void SetFunction(DSBoundary b, PetscBool rates, Function *function, void *context)
{
  *(rates ? &b->func_t : &b->func) = (void (*)(void))function;
  b->ctx                           = context;
}

PetscErrorCode SkuaPlexInsertEssential(DM dm, PetscBool rates, PetscReal time, Vec local, SkuaBoundaryCalls *calls)
{
  SKUA_HOST_SCOPED Condition *conditions = NULL;
  PetscInt                    count      = 0;

  PetscFunctionBegin;
  PetscCall(ListConditions(dm, rates, &count, &conditions));
  calls->functions   = CountFunctions(count, conditions);
  calls->count       = 0;
  calls->is_complete = PETSC_TRUE;
  for (Condition *c = conditions; c < conditions + count; c++) {
    c->calls = calls;
    if (c->function) SetFunction(c->boundary, rates, CallAndRecord, c);
  }
  const PetscErrorCode error =
      (rates ? DMPlexInsertTimeDerivativeBoundaryValues : DMPlexInsertBoundaryValues)(dm, PETSC_TRUE, local, time, NULL, NULL, NULL);
  for (const Condition *c = conditions; c < conditions + count; c++)
    if (c->function) SetFunction(c->boundary, rates, c->function, c->context);
  if (error) calls->is_complete = PETSC_FALSE;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBoundaryCallsStillHold(const SkuaBoundaryCalls *calls, DM dm, PetscBool rates, PetscReal time, PetscBool *hold)
{
  SKUA_HOST_SCOPED Condition *conditions = NULL;
  PetscInt                    count      = 0;

  PetscFunctionBegin;
  PetscCall(ListConditions(dm, rates, &count, &conditions));
  *hold = (PetscBool)(calls->is_complete && CountFunctions(count, conditions) == calls->functions);
  for (size_t k = 0; *hold && k < calls->count; k++) {
    const struct SkuaBoundaryCall *const call               = &calls->call[k];
    const Condition *const               c                  = &conditions[call->condition];
    PetscScalar                          u[MOST_COMPONENTS] = {0};

    if (c->function) PetscCall(c->function(call->dimension, time, call->x, call->components, u, c->context));
    PetscCall(PetscArraycmp(u, call->u, call->components, hold));
  }
  int everywhere = *hold;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, PetscObjectComm((PetscObject)dm)));
  *hold = (PetscBool)everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}
