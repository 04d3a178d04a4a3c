/* Direct solves in the blocks of ranks that share a device. */
#include "direct/directs.h"
#include "group/groups.h"
#include "pc/joined.h"

static const char *const solvers[] = {
    "-pc_type bjacobi -sub_pc_type lu",
    "-ksp_type bicg -pc_type bjacobi -pc_bjacobi_local_blocks 2 -sub_pc_type lu",
    "-pc_type asm -pc_asm_local_blocks 2 -sub_pc_type lu",
    "-pc_type gasm -pc_gasm_overlap 1 -sub_pc_type lu",
};

static bool DriversHaveFactored(KSP ksp)
{
  SkuaDirect *direct;

  OK(SkuaPCGetJoinedFactor(ksp->pc, &direct));
  return direct->exists;
}

static KSP FirstBlock(KSP ksp)
{
  PetscInt count;
  KSP     *blocks;

  OK(SkuaPCGetBlocks(ksp->pc, &count, &blocks));
  return blocks[0];
}

TEST(direct_blocks_are_factored_by_their_driver_alone)
{
  SkuaDirectPC *block;
  Vec           x;

  NeedDrivers();
  NeedCudss();
  Mat A = NewDiffusion((Diffusion){.width = 24, .wind = 0.5}), idle = NewDiffusion((Diffusion){.width = 24, .idle_rank = true});
  FOR_EACH (options, solvers) {
    AssertDriven(A, *options);
    KSP ksp = NewSolver(A, *options);
    Solve(ksp, &x);
    OK(SkuaPCGetDirect(FirstBlock(ksp)->pc, &block));
    assert_true(DriversHaveFactored(ksp) && !block->has_own && !block->direct.exists);
    OK(VecDestroy(&x));
    DestroySolver(&ksp);
  }
  AssertSameSwitchedSolve(idle, "-ksp_type cg -pc_type asm -pc_asm_type basic -sub_pc_type cholesky");
  OK(MatDestroy(&A));
  OK(MatDestroy(&idle));
}

typedef enum { NEW_VALUES, HOST_METHOD, FAILED_SOLVE, ANOTHER_BLOCK, CHANGES } Change;

static void Make(Change change, KSP ksp)
{
  if (change == NEW_VALUES) OK(MatShift(ksp->pc->mat, 0.5));
  if (change == HOST_METHOD) OK(KSPSetType(ksp, SKUA_COMPLEX ? KSPFBCGSR : KSPIBCGS));
  if (change == FAILED_SOLVE) fake_cudss.solves_until_garbage = 3;
  if (change == ANOTHER_BLOCK && Rank() == 1) OK(PCSetType(FirstBlock(ksp)->pc, PCJACOBI));
}

TEST(direct_blocks_follow_a_change_with_petscs_iterations)
{
  NeedDrivers();
  NeedFakeCudss();
  FOR_EACH (options, solvers)
    for (Change change = NEW_VALUES; change < CHANGES; change++) {
      PetscInt iterations[SIDES];
      Vec      x[SIDES];

      ON_BOTH (s) {
        Mat A   = NewDiffusion((Diffusion){.width = 24, .wind = 0.5});
        KSP ksp = NewSolver(A, *options);

        Switch(s);
        fake_cudss.solves_until_garbage = 0;
        Solve(ksp, &x[s]);
        OK(VecDestroy(&x[s]));
        Make(change, ksp);
        iterations[s] = Solve(ksp, &x[s]);
        assert_int_equal(DriversHaveFactored(ksp), s == SKUA && change < FAILED_SOLVE);
        DestroySolver(&ksp);
        OK(MatDestroy(&A));
      }
      if (PetscAbsInt(iterations[SKUA] - iterations[PLAIN]) > 1)
        fail_msg("%d iterations, not %d, after change %d of %s", (int)iterations[SKUA], (int)iterations[PLAIN], (int)change, *options);
      ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-7);
      DestroyTwins(x);
    }
}
