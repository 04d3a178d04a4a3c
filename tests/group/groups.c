#include "group/groups.h"

const Shape group_grid = {STENCIL, 576, 576, 24};

void NeedDrivers(void)
{
  if (!HasDrivers()) skip();
}

void AssertDriven(Mat A, const char *options)
{
  const int64_t launches = skua_launches();
  const bool    is_exact = strstr(options, "skuamg"), has_coarse_solve = strstr(options, "gamg");
  SkuaPlacement placement;
  SkuaGroup     group;
  Vec           x;

  if (IS_LACKING(options)) return;
  AssertSameSwitchedSolve(A, options);
  KSP ksp = NewSolver(A, options);
  Solve(ksp, &x);
  OK(SkuaPlaceSolve(ksp, &placement));
  OK(SkuaGroupFind(PETSC_COMM_WORLD, &group));
  if (!placement.group) fail_msg("no driver took the solve with %s", options);
  if (!is_exact && !has_coarse_solve && CostOfAnIteration(ksp).vector_entries) fail_msg("an iteration copies vectors with %s", options);
  if (!group->drives || SkuaGroupLength(group, A->rmap)) assert_int_equal(skua_launches() > launches, group->drives);
  OK(VecDestroy(&x));
  DestroySolver(&ksp);
}

void OnRanks(int color, int key, void (*test)(void))
{
  const MPI_Comm world = PETSC_COMM_WORLD;

  OK(MPI_Comm_split(world, color, key, &PETSC_COMM_WORLD));
  test();
  OK(MPI_Comm_free(&PETSC_COMM_WORLD));
  PETSC_COMM_WORLD = world;
}
