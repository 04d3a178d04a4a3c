#include "device/subclass.h"
#include "fad/meshes/closures.h"
#include "fad/meshes/essential.h"

#include <petscds.h>

/* The DM and its residuals share one. The DM's end clears it. */
struct SkuaPlexLink {
  DM  dm;
  int references;
};

static PetscErrorCode Unlink(struct SkuaPlexLink **link)
{
  PetscFunctionBegin;
  if (*link && --(*link)->references == 0) PetscCall(PetscFree(*link));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForgetDM(void *data)
{
  struct SkuaPlexLink **link = data;

  if (*link) (*link)->dm = NULL;
  return Unlink(link);
}

PetscErrorCode SkuaResidualGetPlex(SkuaResidual r, DM *dm)
{
  PetscFunctionBegin;
  *dm = r->plex->link->dm;
  PetscCheck(*dm, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The DMPlex of %s has been destroyed", r->hdr.type_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindConditions(DM dm, PetscBool *has_conditions)
{
  DMBoundaryConditionType type;
  const char             *name;
  PetscInt                count;
  PetscDS                 ds;

  PetscFunctionBegin;
  PetscCall(DMGetDS(dm, &ds));
  PetscCall(PetscDSGetNumBoundary(ds, &count));
  for (PetscInt b = 0; b < count; b++) {
    PetscCall(PetscDSGetBoundary(ds, b, NULL, &type, &name, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    PetscCheck(type == DM_BC_ESSENTIAL || !(type & DM_BC_ESSENTIAL), PetscObjectComm((PetscObject)dm), PETSC_ERR_SUP,
               "The values of the condition \"%s\" may depend on the solution. Use DM_BC_ESSENTIAL", name);
    if (type == DM_BC_ESSENTIAL) *has_conditions = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Computes the essential values, or their derivatives by time, on the host. */
static PetscErrorCode Project(SkuaResidual r, PetscBool rates, PetscScalar *on_device)
{
  SKUA_HOST_SCOPED PetscScalar *values = NULL;
  const PetscScalar            *all;
  PetscBool                     same = PETSC_FALSE;
  DM                            dm;
  SKUA_VEC(local);

  PetscFunctionBegin;
  PetscCall(SkuaResidualGetPlex(r, &dm));
  PetscCall(SkuaBoundaryCallsStillHold(&r->plex->calls[rates], dm, rates, r->time, &same));
  if (same) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(SkuaPlexInsertEssential(dm, rates, r->time, local, &r->plex->calls[rates]));
  PetscCall(PetscMalloc1(r->plex->essential_count, &values));
  PetscCall(VecGetArrayRead(local, &all));
  for (PetscInt k = 0; k < r->plex->essential_count; k++) values[k] = all[r->plex->essential_entries[k]];
  PetscCall(VecRestoreArrayRead(local, &all));
  PetscCall(SkuaCopyToDevice(on_device, values, (size_t)r->plex->essential_count * sizeof(*values)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UpdateEssential(SkuaResidual r)
{
  struct SkuaPlexData *const plex  = r->plex;
  const PetscObjectState     state = SkuaResidualPhysics(r)->boundary_state;

  PetscFunctionBegin;
  if (!plex->has_conditions) PetscFunctionReturn(PETSC_SUCCESS);
  if (plex->time != r->time || plex->boundary_state != state) {
    PetscCall(Project(r, PETSC_FALSE, r->essential));
    plex->time           = r->time;
    plex->boundary_state = state;
    plex->has_rates      = PETSC_FALSE;
  }
  if (r->rate && !plex->has_rates) {
    PetscCall(Project(r, PETSC_TRUE, r->essential_rates));
    plex->has_rates = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyPlexData(SkuaResidual r)
{
  PetscFunctionBegin;
  PetscCall(Unlink(&r->plex->link));
  PetscCall(DMDestroy(&r->plex->auxiliary));
  PetscCall(PetscFree(r->plex->essential_entries));
  for (int k = 0; k < 2; k++) PetscCall(PetscFree(r->plex->calls[k].call));
  PetscCall(PetscFree(r->plex));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualLinkPlex(SkuaResidual r, DM dm)
{
  SKUA_HOST_SCOPED PetscInt *numbers = NULL;
  struct SkuaPlexLink      **link;
  PetscInt                   length = 0, count = 0;

  PetscFunctionBegin;
  PetscCall(PetscNew(&r->plex));
  r->ops->destroy          = DestroyPlexData;
  r->ops->update_essential = UpdateEssential;
  r->plex->boundary_state  = -1;
  PetscCall(SkuaObjectEnsureData((PetscObject)dm, "Skua_Link", sizeof(*link), ForgetDM, &link));
  if (!*link) {
    PetscCall(PetscNew(link));
    **link = (struct SkuaPlexLink){dm, 1};
  }
  (*link)->references++;
  r->plex->link = *link;

  PetscCall(FindConditions(dm, &r->plex->has_conditions));
  if (!r->plex->has_conditions) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPlexNumberEntries(dm, &length, &numbers));
  for (PetscInt i = 0; i < length; i++) count += numbers[i] < 0;
  PetscCall(PetscMalloc1(count, &r->plex->essential_entries));
  for (PetscInt i = 0; i < length; i++)
    if (numbers[i] < 0) r->plex->essential_entries[r->plex->essential_count++] = i;
  PetscCall(SkuaMalloc(r, count, &r->essential));
  PetscCall(SkuaMalloc(r, count, &r->essential_rates));
  PetscFunctionReturn(PETSC_SUCCESS);
}
