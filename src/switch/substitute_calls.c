/* The program's calls to gamg, hypre and ml that matter to a substitute. They reach the type through composed functions, which are not in
   its table of operations, and so are replaced one by one. */
#include "switch/substitute.h"

/* gamg accepts NULL for the coordinates, which a rank without points may give as well. */
static PetscErrorCode SetCoordinates(PC pc, PetscInt dimension, PetscInt points, PetscReal *coordinates)
{
  int               given = coordinates || !points;
  SkuaSubstitution *s;
  SkuaChoice        choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetSubstitution(pc, &s));
  PetscCall(((PetscErrorCode(*)(PC, PetscInt, PetscInt, PetscReal *))s->calls[SET_COORDINATES])(pc, dimension, points, coordinates));
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice != SKUA_UNDECIDED && choice != SKUA_SUBSTITUTED) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &given, 1, MPI_INT, MPI_LAND, PetscObjectComm((PetscObject)pc)));
  if (given) PetscCall(SkuaSubstitutionSetCoordinates(s, dimension, points, coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetKind(PC pc, int call, const char *kind)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetSubstitution(pc, &s));
  PetscCall(((PetscErrorCode(*)(PC, const char *))s->calls[call])(pc, kind));
  PetscCall(SkuaSubstitutionFollowKind(s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetOwnParts(PC pc, int call, void *count, void *parts)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetSubstitution(pc, &s));
  PetscCall(SkuaPCGiveWay(pc, "the program asked for its levels"));
  PetscCall(((PetscErrorCode(*)(PC, void *, void *))s->calls[call])(pc, count, parts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetHypreType(PC pc, const char *kind)
{
  return SetKind(pc, SET_HYPRE_TYPE, kind);
}

static PetscErrorCode SetGAMGType(PC pc, const char *kind)
{
  return SetKind(pc, SET_GAMG_TYPE, kind);
}

static PetscErrorCode GetInterpolations(PC pc, void *count, void *parts)
{
  return GetOwnParts(pc, GET_INTERPOLATIONS, count, parts);
}

static PetscErrorCode GetOperators(PC pc, void *count, void *parts)
{
  return GetOwnParts(pc, GET_OPERATORS, count, parts);
}

static PetscErrorCode GetMarkers(PC pc, void *count, void *parts)
{
  return GetOwnParts(pc, GET_MARKERS, count, parts);
}

PetscErrorCode SkuaSubstitutionIntercept(SkuaSubstitution *s)
{
  const struct {
    const char *name;
    SkuaSlot    function;
  } ours[CALLS] = {
      [SET_COORDINATES]    = {"PCSetCoordinates_C", (SkuaSlot)SetCoordinates},
      [SET_HYPRE_TYPE]     = {"PCHYPRESetType_C", (SkuaSlot)SetHypreType},
      [SET_GAMG_TYPE]      = {"PCGAMGSetType_C", (SkuaSlot)SetGAMGType},
      [GET_INTERPOLATIONS] = {"PCGetInterpolations_C", (SkuaSlot)GetInterpolations},
      [GET_OPERATORS]      = {"PCGetCoarseOperators_C", (SkuaSlot)GetOperators},
      [GET_MARKERS]        = {"PCHYPREGetCFMarkers_C", (SkuaSlot)GetMarkers},
  };

  PetscFunctionBegin;
  for (int k = 0; k < CALLS && skua_settings.substitute; k++) {
    SkuaSlot own;

    PetscCall(PetscObjectQueryFunction((PetscObject)s->pc, ours[k].name, &own));
    if (!own || own == ours[k].function) continue;
    s->calls[k] = own;
    PetscCall(PetscObjectComposeFunction((PetscObject)s->pc, ours[k].name, ours[k].function));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
