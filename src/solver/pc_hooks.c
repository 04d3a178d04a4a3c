/* KSPSetUp() sets the preconditioner up after the method's own set-up has returned. So that is wrapped too, for the types that have
   work for the device in it, or solvers inside them. */
#include "solver/switch.h"

#define HOOKS "Skua_PC"

typedef struct {
  PetscErrorCode (*setup)(PC), (*setuponblocks)(PC); /* PETSc's */
  PetscBool device_expected;
} Hooks;

static struct {
  PCType name;
  PetscErrorCode (*create)(PC);
} types[] = {{PCJACOBI, NULL},     {PCPBJACOBI, NULL}, {PCMG, NULL},  {PCGAMG, NULL},
             {PCFIELDSPLIT, NULL}, {PCBJACOBI, NULL},  {PCASM, NULL}, {PCKSP, NULL}};

static PetscErrorCode GetHooks(PC pc, Hooks **hooks)
{
  return SkuaObjectEnsureData((PetscObject)pc, HOOKS, sizeof(**hooks), hooks);
}

PetscErrorCode SkuaPCExpectDevice(PC pc, PetscBool expected)
{
  Hooks *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(pc, &hooks));
  hooks->device_expected = expected;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(PC pc, PetscBool on_blocks)
{
  SkuaObstacle obstacle = {SKUA_SWITCHED_OFF, NULL};
  SkuaVisit    visit;
  Hooks       *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(pc, &hooks));
  if (hooks->device_expected) PetscCall(SkuaPCFindObstacle(pc, &obstacle));
  SkuaVisitBegin(&visit, (PetscBool)!obstacle.kind, PETSC_FALSE);
  PetscErrorCode error = SkuaVisitTakePC(pc);
  if (!error) error = on_blocks ? hooks->setuponblocks(pc) : hooks->setup(pc);
  PetscCall(SkuaVisitEnd(&visit));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUpOnBlocks_Skua(PC pc)
{
  return Run(pc, PETSC_TRUE);
}

/* Block Jacobi chooses how to set up its blocks only here. */
static PetscErrorCode PCSetUp_Skua(PC pc)
{
  Hooks *hooks;

  PetscFunctionBegin;
  PetscCall(Run(pc, PETSC_FALSE));
  if (!pc->ops->setuponblocks || pc->ops->setuponblocks == PCSetUpOnBlocks_Skua) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetHooks(pc, &hooks));
  hooks->setuponblocks   = pc->ops->setuponblocks;
  pc->ops->setuponblocks = PCSetUpOnBlocks_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCCreate_Skua(PC pc)
{
  size_t k = 0;
  Hooks *hooks;

  PetscFunctionBegin;
  while (strcmp(types[k].name, pc->hdr.type_name) != 0) k++;
  PetscCall(types[k].create(pc));
  PetscCall(GetHooks(pc, &hooks));
  hooks->setup   = pc->ops->setup;
  pc->ops->setup = PCSetUp_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRegisterPCHooks(void)
{
  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) {
    PetscCall(PetscFunctionListFind(PCList, types[k].name, &types[k].create));
    PetscCall(PCRegister(types[k].name, PCCreate_Skua));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
