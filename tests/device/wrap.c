#include "device/wrap.h"
#include "support/harness.h"

#include <petsc/private/pcimpl.h>

/* Each set-up adds its digit to the number. */
static int trace;

typedef struct {
  struct _PCOps standard;
  int          *cleared;
} Data;

static const SkuaWrapper inner, outer;

static PetscErrorCode Pass(PC pc, const SkuaWrapper *wrapper, int digit)
{
  Data *data;

  trace = 10 * trace + digit;
  OK(SkuaGetWrapperData(pc, wrapper, &data));
  return data->standard.setup(pc);
}

static PetscErrorCode Outer(PC pc)
{
  return Pass(pc, &outer, 1);
}

static PetscErrorCode Inner(PC pc)
{
  return Pass(pc, &inner, 2);
}

static PetscErrorCode First(PETSC_UNUSED PC pc)
{
  trace = 10 * trace + 3;
  return PETSC_SUCCESS;
}

static PetscErrorCode Second(PETSC_UNUSED PC pc)
{
  trace = 10 * trace + 4;
  return PETSC_SUCCESS;
}

static PetscErrorCode Clear(void *data)
{
  if (((Data *)data)->cleared) ++*((Data *)data)->cleared;
  return PETSC_SUCCESS;
}

static const struct _PCOps inner_ops = {.setup = Inner, .reset = Inner}, outer_ops = {.setup = Outer};
static const SkuaWrapper   inner = {SKUA_WRAPPER(inner_ops, Data), .clear = Clear}, outer = {SKUA_WRAPPER(outer_ops, Data)};

static PetscErrorCode Create(PC pc)
{
  pc->ops->setup = First;
  return PETSC_SUCCESS;
}

static int Trace(PC pc)
{
  trace = 0;
  OK(pc->ops->setup(pc));
  return trace;
}

TEST(wrappers_nest_and_follow_what_they_wrap)
{
  Data *data;
  int   cleared = 0;
  PC    pc;

  OK(PCRegister("wrapped", Create));
  OK(SkuaWrapType(&PCList, "wrapped", &inner));
  OK(SkuaWrapType(&PCList, "wrapped", &outer));
  OK(SkuaWrapType(&PCList, "missing", &outer));
  OK(PCCreate(PETSC_COMM_WORLD, &pc));
  OK(PCSetType(pc, "wrapped"));
  assert_int_equal(Trace(pc), 123);
  assert_null(pc->ops->reset);

  OK(SkuaRewrap(pc));
  assert_int_equal(Trace(pc), 123);
  pc->ops->setup = Second;
  OK(SkuaRewrap(pc));
  assert_int_equal(Trace(pc), 124);

  OK(SkuaGetWrapperData(pc, &inner, &data));
  data->cleared = &cleared;
  OK(SkuaUnwrap(pc));
  assert_int_equal(Trace(pc), 4);
  assert_int_equal(cleared, 1);
  OK(SkuaGetWrapperData(pc, &inner, &data));
  assert_null(data);
  OK(PCDestroy(&pc));
}
