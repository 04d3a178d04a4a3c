/* Multiplies that share a kernel with the vector operations after them. */
#include "support/solves.h"
#include "support/transports.h"

#include "interop/runtime/runtime.h"

enum { VECTORS = 5, STEPS = 400 };

/* With complex scalars, the three differ. */
static PetscErrorCode AnyDot(int step, Vec x, Vec y, PetscScalar *dot)
{
  return step % 3 == 0 ? VecDot(x, y, dot) : step % 3 == 1 ? VecDot(y, x, dot) : VecTDot(x, y, dot);
}

/* Most steps take the last one's result, as a smoother's do, and the rest any vector. Gives the sum of the reductions. */
static PetscScalar RunSequence(Mat A, Vec v[VECTORS], int seed)
{
  PetscScalar total = 0, dot;
  PetscReal   norm;

  for (int step = 0, last = 0; step < STEPS; step++) {
    const int first = Hash(seed, step) < 0.8 ? last : (int)(VECTORS * Hash(seed + 1, step));
    const int gap   = 1 + (int)((VECTORS - 2) * Hash(seed + 2, step));
    const Vec x = v[first], y = v[(first + gap) % VECTORS], z = v[(first + gap + 1) % VECTORS];

    last = (first + gap) % VECTORS;
    switch ((int)(10 * Hash(seed + 3, step))) {
    case 0:
    case 1: OK(MatMult(A, x, y)); break;
    case 2: OK(MatMultAdd(A, x, z, y)); break;
    case 3: OK(VecAYPX(v[last = first], -1, y)); break;
    case 4: OK(VecAXPBYPCZ(v[last = first], 0.3, 0.5, -0.4, y, z)); break;
    case 5: OK(VecWAXPY(y, 0.5, x, z)); break;
    case 6: OK(VecPointwiseMult(y, x, v[VECTORS])); break;
    case 7:
      OK(MatMult(A, x, y));
      OK(AnyDot(step, x, y, &dot));
      total += dot;
      break;
    case 8: /* as in CG, but sometimes with a change between the norm and the dot product */
      OK(VecAXPY(x, 0.5, z));
      OK(VecPointwiseMult(y, x, v[VECTORS]));
      OK(VecNorm(y, NORM_2, &norm));
      if (step % 2) OK(VecShift(x, 0.1));
      OK(AnyDot(step, x, y, &dot));
      total += dot + norm;
      break;
    default: Randomize(y, step);
    }
  }
  return total;
}

TEST(random_sequences_of_multiplies_and_updates_give_aijs_results)
{
  const Shape squares[] = {{STENCIL, 2500, 2500, 50},
                           {TANGLED, 1501, 1501, 6},
                           {BLOCKS, 1080, 1080, 3},
                           {POWER_LAW, 3000, 3000, 0},
                           {MOSTLY_EMPTY, 500, 500, 3}};

  FOR_EACH (shape, squares) {
    PetscScalar total[SIDES];
    PetscReal   norm;
    Mat         A[SIDES];
    Vec         v[SIDES][VECTORS + 1];

    MatTwins(*shape, 1, A);
    OK(MatNorm(A[PLAIN], NORM_INFINITY, &norm));
    ON_BOTH (s) {
      OK(MatScale(A[s], 1 / norm));
      for (int k = 0; k <= VECTORS; k++) v[s][k] = RandomVec(s == SKUA ? VECSKUA : VECSTANDARD, shape->rows, k);
      const SkuaCounters before = skua_counters;
      total[s]                  = RunSequence(A[s], v[s], (int)shape->rows);
      assert_int_equal(skua_counters.device_multiplies > before.device_multiplies, s == SKUA);
      assert_int_equal(skua_counters.host_multiplies, before.host_multiplies);
    }
    ASSERT_CLOSE(total[SKUA], total[PLAIN], 1e-11);
    for (int k = 0; k <= VECTORS; k++) {
      ASSERT_SAME_VEC(v[SKUA][k], v[PLAIN][k], 1e-11);
      ON_BOTH (s) OK(VecDestroy(&v[s][k]));
    }
    DestroyMatTwins(A);
  }
}

/* The ghosts' terms are added to each result afterwards, which must allow for those that a later step has overwritten. */
TEST(a_multiply_whose_later_steps_overwrite_its_arrays_gives_aijs_results)
{
  const Shape shape = {STENCIL, 900, 900, 30};
  Mat         A[SIDES];
  Vec         v[SIDES][4];

  MatTwins(shape, 1, A);
  for (int overwritten = 1; overwritten < 4; overwritten++)
    for (int step = 0; step < 2; step++) {
      ON_BOTH (s) {
        for (int k = 0; k < 4; k++) v[s][k] = RandomVec(s == SKUA ? VECSKUA : VECSTANDARD, shape.rows, k);
        const Vec x = v[s][0], y = v[s][1], r = v[s][2], scale = v[s][3], scaled = step == 0 ? v[s][overwritten] : r;

        OK(VecScale(r, 2)); /* brings them to the device, which would otherwise come between the steps */
        OK(VecScale(scale, 2));
        OK(MatMult(A[s], x, y));
        OK(VecAYPX(r, -1, y));
        OK(VecPointwiseMult(scaled, r, scale));
        if (step == 1 && overwritten == 2) OK(VecAXPY(r, 0.5, x));
        else if (step == 1) OK(VecWAXPY(v[s][overwritten], 0.5, scaled, x));
      }
      for (int k = 0; k < 4; k++) {
        ASSERT_SAME_VEC(v[SKUA][k], v[PLAIN][k], 1e-13);
        ON_BOTH (s) OK(VecDestroy(&v[s][k]));
      }
    }
  DestroyMatTwins(A);
}

TEST(fused_multiplies_give_the_same_bits_on_every_halo_transport)
{
  const Shape shape = {TANGLED, 1501, 1501, 6};
  PetscScalar first = 0;
  PetscReal   norm;
  Vec         v[VECTORS + 1];

  if (Ranks() == 1) skip();
  FOR_EACH (wishes, all_wishes) {
    Wish(wishes);
    Mat A = NewMat(MATAIJSKUA, shape, 1);
    OK(MatNorm(A, NORM_INFINITY, &norm));
    OK(MatScale(A, 1 / norm));
    for (int k = 0; k <= VECTORS; k++) v[k] = RandomVec(VECSKUA, shape.rows, k);
    const PetscScalar total = RunSequence(A, v, 1);
    if (wishes == all_wishes) first = total;
    assert_true(isfinite(PetscAbsScalar(total)) && total == first);
    for (int k = 0; k <= VECTORS; k++) OK(VecDestroy(&v[k]));
    OK(MatDestroy(&A));
  }
}

/* Rank 0's multiply is still waiting at the barrier, which the others reach only with their results. */
TEST(a_waiting_multiply_keeps_no_other_rank_waiting_for_its_halo)
{
  const Shape        shape = {STENCIL, 30000, 30000, 10000};
  const PetscScalar *values;
  Mat                A[SIDES];
  Vec                x[SIDES], y[SIDES];

  if (Ranks() == 1) skip();
  FOR_EACH (wishes, all_wishes) {
    Wish(wishes);
    MatTwins(shape, 1, A);
    RandomTwins(shape.rows, 1, x);
    RandomTwins(shape.rows, 2, y);
    ON_BOTH (s) {
      OK(MatMult(A[s], x[s], y[s]));
      if (Rank() > 0) OK(VecGetArrayRead(y[s], &values));
      OK(MPI_Barrier(PETSC_COMM_WORLD));
      if (Rank() > 0) OK(VecRestoreArrayRead(y[s], &values));
    }
    ASSERT_TWINS(y);
    DestroyTwins(x);
    DestroyTwins(y);
    DestroyMatTwins(A);
  }
}

static int64_t LaunchesOfASolve(KSP ksp, PetscInt iterations)
{
  Vec x;

  OK(KSPSetTolerances(ksp, 1e-30, 0, PETSC_DEFAULT, iterations));
  const int64_t before = skua_launches();
  Solve(ksp, &x);
  OK(VecDestroy(&x));
  return skua_launches() - before;
}

/* The GPU's form of a multiply leaves a dot product's shares to another kernel. */
#ifdef SKUA_SIMULATE_GPU
  #define KERNELS_OF_CG 4
#else
  #define KERNELS_OF_CG (skua_backend_is_gpu() ? 4 : 3)
#endif

/* Packing, unpacking and the ghosts' block add three to the GPU's form. */
TEST(an_iteration_of_cg_takes_three_or_four_kernels_and_one_of_chebyshev_one_and_a_halo_adds_three)
{
  const char *const methods[] = {"-ksp_type cg -pc_type jacobi",
                                 "-ksp_type chebyshev -pc_type jacobi -ksp_chebyshev_eigenvalues 0.1,2 -ksp_norm_type none"};
  PetscBool         fused     = PETSC_TRUE;

  OK(PetscOptionsGetBool(NULL, NULL, "-skua_fuse", &fused, NULL));
  if (!fused) skip();
  FOR_EACH (wishes, all_wishes) {
    Wish(wishes);
    Mat A = NewMat(MATAIJSKUA, (Shape){STENCIL, 900, 900, 30}, 1);
    for (int k = 0; k < 2; k++) {
      const int kernels = Ranks() > 1 ? (k ? 1 : 4) + 3 : k ? 1 : KERNELS_OF_CG;
      KSP       ksp     = NewSolver(A, methods[k]);

      LaunchesOfASolve(ksp, 5);
      assert_int_equal(LaunchesOfASolve(ksp, 11) - LaunchesOfASolve(ksp, 5), 6 * kernels);
      DestroySolver(&ksp);
    }
    OK(MatDestroy(&A));
  }
}
