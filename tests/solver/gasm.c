/* PCGASM on the device, against PETSc's. */
#include "support/elliptic.h"
#include "support/solves.h"

#include <petsc/private/kspimpl.h>

static const Diffusion problem = {.width = 24, .wind = 0.3};

/* With several subdomains on a rank, PETSc's own inner ones are right only if the partition keeps the rows' order. */
TEST(gasm_has_petscs_iterations_in_each_type_and_copies_no_vector)
{
  const char *const types[] = {"basic", "restrict", "interpolate", "none"};
  Mat               A       = NewDiffusion(problem);
  char              options[256];

  FOR_EACH (type, types)
    for (int transposes = 0; transposes < 2; transposes++) {
      OK(PetscSNPrintf(options, sizeof(options),
                       "-ksp_type %s -pc_type gasm -pc_gasm_overlap 2 -pc_gasm_total_subdomains %d -pc_gasm_type %s",
                       transposes ? KSPBICG : KSPGMRES, (type == types ? 2 : 1) * Ranks(), *type));
      AssertSameSwitchedSolve(A, options);
      KSP ksp = NewSolver(A, options);
      assert_int_equal(CostOfAnIteration(ksp).vector_entries, 0);
      DestroySolver(&ksp);
    }
  OK(MatDestroy(&A));
}

TEST(gasm_follows_new_values_and_a_new_type)
{
  PetscInt iterations[SIDES][3];
  Vec      x[SIDES];

  ON_BOTH (s) {
    Switch(s);
    Mat A   = NewDiffusion(problem);
    KSP ksp = NewSolver(A, "-pc_type gasm -pc_gasm_overlap 3 -sub_pc_type sor");
    for (int round = 0; round < 3; round++) {
      if (round) OK(VecDestroy(&x[s]));
      if (round == 1) OK(PCGASMSetType(ksp->pc, PC_GASM_BASIC));
      if (round == 2) OK(MatShift(A, 0.2));
      iterations[s][round] = Solve(ksp, &x[s]);
    }
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  assert_memory_equal(iterations[SKUA], iterations[PLAIN], sizeof(iterations[PLAIN]));
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
  DestroyTwins(x);
}
