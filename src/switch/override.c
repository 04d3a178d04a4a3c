/* -skua_override: the options that the report suggests take effect even if the program sets its solver in code, or reads no options. Only
   those are read, since a second KSPSetFromOptions() would add each monitor again. */
#include "switch/impl.h"

/* Tells whether the option names another type than the object has. */
static PetscErrorCode GetOtherType(PetscObject object, const char *option, char *type, size_t length, PetscBool *other)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(object->options, object->prefix, option, type, length, other));
  if (*other && object->type_name && !strcmp(type, object->type_name)) *other = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCOverride(PC pc)
{
  char      type[256];
  PetscInt  number;
  PetscBool given;

  PetscFunctionBegin;
  if (!skua_settings.override || !pc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetOtherType(&pc->hdr, "-pc_type", type, sizeof(type), &given));
  if (given) PetscCall(PCSetFromOptions(pc));
  if (pc->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsGetInt(pc->hdr.options, pc->hdr.prefix, "-pc_factor_levels", &number, &given));
  if (given) PetscCall(PCFactorSetLevels(pc, number));
  PetscCall(PetscOptionsGetInt(pc->hdr.options, pc->hdr.prefix, "-pc_bjacobi_blocks", &number, &given));
  if (given) PetscCall(PCBJacobiSetTotalBlocks(pc, number, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The KSPSetUp() that has called the old type's set-up goes on afterwards. It has had the DM make the operators, and will scale them. */
static PetscErrorCode SetUpAgain(KSP ksp)
{
  const DM dm = ksp->dm;

  PetscFunctionBegin;
  PetscCheck(!SKUA_KSP_SCALES_DIAGONALLY(ksp), PetscObjectComm((PetscObject)ksp), PETSC_ERR_SUP,
             "-skua_override cannot change the method of a solver that scales its matrix by the diagonal");
  ksp->dm                    = NULL;
  const PetscErrorCode error = KSPSetUp(ksp);
  ksp->dm                    = dm;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaKSPOverride(KSP ksp, PetscBool *replaced)
{
  char type[256];

  PetscFunctionBegin;
  *replaced = PETSC_FALSE;
  if (!skua_settings.override) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCOverride(ksp->pc));
  PetscCall(PetscOptionsGetReal(ksp->hdr.options, ksp->hdr.prefix, "-ksp_rtol", &ksp->rtol, NULL));
  PetscCall(GetOtherType(&ksp->hdr, "-ksp_type", type, sizeof(type), replaced));
  if (!*replaced) PetscFunctionReturn(PETSC_SUCCESS);
  if (SkuaIsOneOf(ksp, " preonly none ")) PetscCall(KSPSetNormType(ksp, KSP_NORM_DEFAULT));
  PetscCall(KSPSetType(ksp, type));
  PetscCall(SetUpAgain(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
