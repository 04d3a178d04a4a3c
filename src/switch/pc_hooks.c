/* KSPSetUp() sets the preconditioner up after the method's own set-up has returned. So that is wrapped too, for the types that have
   work for the device in it, or solvers inside them. Those that scatter to their solvers have their applications wrapped as well. */
#include "switch/switch.h"

#define HOOKS "Skua_PC"

typedef struct {
  struct _PCOps standard;
  PetscBool     scatters, device_expected;
} Hooks;

static struct {
  PCType    name;
  PetscBool scatters;
  PetscErrorCode (*create)(PC);
} types[] = {{.name = PCJACOBI},
             {.name = PCPBJACOBI},
             {.name = PCILU},
             {.name = PCICC},
             {.name = PCMG},
             {.name = PCGAMG},
             {.name = PCKSP},
             {PCFIELDSPLIT, PETSC_TRUE, NULL},
             {PCBJACOBI, PETSC_TRUE, NULL},
             {PCASM, PETSC_TRUE, NULL}};

static PetscErrorCode GetHooks(PC pc, Hooks **hooks)
{
  return SkuaObjectEnsureData((PetscObject)pc, HOOKS, sizeof(**hooks), NULL, hooks);
}

PetscErrorCode SkuaPCExpectDevice(PC pc, PetscBool expected)
{
  Hooks *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(pc, &hooks));
  hooks->device_expected = expected;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc, PetscBool on_blocks)
{
  SkuaObstacle obstacle = {SKUA_SWITCHED_OFF, NULL};
  SkuaVisit    visit;
  Hooks       *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(pc, &hooks));
  if (hooks->device_expected || SkuaMatHasSkuaVectors(pc->pmat)) PetscCall(SkuaPCFindObstacle(pc, &obstacle));
  /* A new pattern gets a new look. */
  SkuaVisitBegin(&visit, (PetscBool)(!obstacle.kind || (obstacle.kind == SKUA_NARROW && obstacle.object == (PetscObject)pc)), PETSC_FALSE);
  PetscErrorCode error = SkuaVisitTakePC(pc);
  if (!error) error = on_blocks ? hooks->standard.setuponblocks(pc) : hooks->standard.setup(pc);
  PetscCall(SkuaVisitEnd(&visit));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyInVisit(PC pc, PetscBool transposed, Vec x, Vec y, PetscErrorCode (*standard)(PC, Vec, Vec))
{
  PetscBool done = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(SkuaVisitTakePC(pc));
  PetscCall(SkuaPCApplyParts(pc, transposed, x, y, &done));
  SkuaVecPromiseArrays(PETSC_TRUE); /* until the visit ends, and not in those inside it */
  if (!done) PetscCall(standard(pc, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Inside a solve, that has chosen the side. A program may also apply the preconditioner itself. */
static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  const SkuaNesting nesting  = SkuaCurrentNesting();
  SkuaObstacle      obstacle = {nesting == SKUA_INSIDE_DEVICE ? SKUA_NO_OBSTACLE : SKUA_SWITCHED_OFF, NULL};
  SkuaVisit         visit;
  Hooks            *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(pc, &hooks));
  PetscErrorCode (*const standard)(PC, Vec, Vec) = transposed ? hooks->standard.applytranspose : hooks->standard.apply;
  if (nesting != SKUA_INSIDE_DEVICE && SkuaVecGetMode(x) == SKUA_NAMED) PetscCall(SkuaPCFindObstacle(pc, &obstacle));
  if (obstacle.kind || !SkuaVecIsAttached(x) || !SkuaVecIsAttached(y)) {
    PetscCall(standard(pc, x, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  SkuaVisitBegin(&visit, PETSC_TRUE, PETSC_TRUE);
  const PetscErrorCode error = ApplyInVisit(pc, transposed, x, y, standard);
  PetscCall(SkuaVisitEnd(&visit));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Skua(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Skua(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

static PetscErrorCode PCSetUpOnBlocks_Skua(PC pc)
{
  return SetUp(pc, PETSC_TRUE);
}

#define WRAP(SLOT, OURS) \
  do { \
    if (pc->ops->SLOT && pc->ops->SLOT != (OURS)) hooks->standard.SLOT = pc->ops->SLOT; \
    if (pc->ops->SLOT) pc->ops->SLOT = (OURS); \
  } while (0)

/* Some types choose their other operations only here. */
static PetscErrorCode PCSetUp_Skua(PC pc)
{
  Hooks *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(pc, &hooks));
  if (hooks->scatters && (!pc->setupcalled || pc->flag != SAME_NONZERO_PATTERN)) PetscCall(SkuaPCForgetParts(pc));
  PetscCall(SetUp(pc, PETSC_FALSE));
  WRAP(setuponblocks, PCSetUpOnBlocks_Skua);
  if (hooks->scatters) WRAP(apply, PCApply_Skua);
  if (hooks->scatters) WRAP(applytranspose, PCApplyTranspose_Skua);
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
  hooks->scatters = types[k].scatters;
  WRAP(setup, PCSetUp_Skua);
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
