/* What a block size, a near null space, coordinates and a null space do for elasticity. */
#include "amg/skuamg.h"

static Beam BeamWith(PetscInt block_size, Clamp clamp)
{
  return (Beam){.length = BY_PRECISION(80, 30), .height = 6, .block_size = block_size, .clamp = clamp};
}

static MatNullSpace RigidModes(Beam beam)
{
  Vec          coordinates = BeamCoordinates(beam);
  MatNullSpace modes;

  OK(MatNullSpaceCreateRigidBody(coordinates, &modes));
  OK(VecDestroy(&coordinates));
  return modes;
}

static void GiveCoordinates(KSP ksp, Beam beam)
{
  Vec          coordinates = BeamCoordinates(beam);
  PetscScalar *at;
  PetscInt     n;

  OK(VecGetLocalSize(coordinates, &n));
  OK(VecGetArray(coordinates, &at));
  OK(PCSetCoordinates(PCOf(ksp), 2, n / 2, at));
  OK(VecRestoreArray(coordinates, &at));
  OK(VecDestroy(&coordinates));
}

typedef enum { NO_HINT, NEAR_NULL_SPACE, COORDINATES, NULL_SPACE } Hint;

static PetscInt BeamIterations(Beam beam, Hint hint, const char *options)
{
  MatNullSpace modes = RigidModes(beam);
  Mat          A     = NewBeam(beam);
  KSP          ksp   = NewMultigrid(A, options);

  if (hint == NEAR_NULL_SPACE) OK(MatSetNearNullSpace(A, modes));
  if (hint == NULL_SPACE) OK(MatSetNullSpace(A, modes));
  if (hint == COORDINATES) GiveCoordinates(ksp, beam);
  const PetscInt iterations = ExpectConvergence(ksp, beam.clamp == NOT_CLAMPED ? modes : NULL, __FILE__, __LINE__);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
  OK(MatNullSpaceDestroy(&modes));
  return iterations;
}

TEST(skuamg_gains_from_a_block_size_and_again_from_rigid_body_modes_however_given)
{
  const PetscInt scalar = BeamIterations(BeamWith(1, ROWS_REMOVED), NO_HINT, "");
  const PetscInt blocks = BeamIterations(BeamWith(2, ROWS_REMOVED), NO_HINT, "");
  const PetscInt modes  = BeamIterations(BeamWith(2, ROWS_REMOVED), NEAR_NULL_SPACE, "");

  assert_true(blocks < scalar);
  assert_true(modes < blocks);
  assert_int_equal(BeamIterations(BeamWith(1, ROWS_REMOVED), NEAR_NULL_SPACE, ""), modes);
  assert_int_equal(BeamIterations(BeamWith(2, ROWS_REMOVED), COORDINATES, ""), modes);
  assert_int_equal(BeamIterations(BeamWith(1, ROWS_REMOVED), COORDINATES, ""), modes);
}

TEST(skuamg_takes_about_the_reduced_systems_iterations_with_dirichlet_rows_kept)
{
  const char *const options = "-ksp_type gmres -ksp_gmres_restart 100";
  const PetscInt    reduced = BeamIterations(BeamWith(2, ROWS_REMOVED), NEAR_NULL_SPACE, options);

  for (Clamp clamp = ROWS_ZEROED; clamp <= ROWS_AND_COLUMNS_ZEROED; clamp++)
    assert_in_range(BeamIterations(BeamWith(2, clamp), NEAR_NULL_SPACE, options), 2, reduced + reduced / 4);
}

TEST(skuamg_takes_its_modes_from_the_null_space_of_a_free_body)
{
  assert_true(BeamIterations(BeamWith(1, NOT_CLAMPED), NULL_SPACE, "") < BeamIterations(BeamWith(2, NOT_CLAMPED), NO_HINT, ""));
}

TEST(skuamg_uses_coordinates_that_come_after_a_solve_in_the_next)
{
  const Beam beam = BeamWith(2, ROWS_REMOVED);
  Mat        A    = NewBeam(beam);
  KSP        ksp  = NewMultigrid(A, "");

  const PetscInt without = CONVERGES(ksp);
  GiveCoordinates(ksp, beam);
  assert_true(CONVERGES(ksp) < without);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(skuamg_ignores_the_coordinates_of_a_scalar_problem)
{
  Mat            A        = NewDiffusion((Diffusion){.width = WIDTH});
  const PetscInt expected = ITERATIONS(A, "");
  KSP            ksp      = NewMultigrid(A, "");

  GiveCoordinates(ksp, (Beam){WIDTH, WIDTH, 1, NOT_CLAMPED});
  assert_int_equal(CONVERGES(ksp), expected);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(skuamg_refuses_a_near_null_space_of_another_size)
{
  MatNullSpace modes = RigidModes(BeamWith(2, NOT_CLAMPED));
  Mat          A     = NewBeam((Beam){.length = 10, .height = 6, .block_size = 2});
  KSP          ksp   = NewMultigrid(A, "");

  OK(MatSetNearNullSpace(A, modes));
  FAILS_WITH("A vector of the near null space", PCSetUp(PCOf(ksp)));
  OK(MatSetNearNullSpace(A, NULL));
  CONVERGES(ksp);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
  OK(MatNullSpaceDestroy(&modes));
}

/* D A D has the near null vector D⁻¹ 1. */
TEST(skuamg_interpolates_a_near_null_vector_that_is_not_constant)
{
  Mat          A = NewDiffusion((Diffusion){.width = WIDTH});
  MatNullSpace space;
  Vec          d;

  OK(MatCreateVecs(A, &d, NULL));
  Randomize(d, 3);
  OK(VecShift(d, 3));
  OK(MatDiagonalScale(A, d, d));
  const PetscInt without = ITERATIONS(A, "");
  OK(VecReciprocal(d));
  OK(VecNormalize(d, NULL));
  OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &d, &space));
  OK(MatSetNearNullSpace(A, space));
  assert_true(ITERATIONS(A, "") < without);
  OK(MatNullSpaceDestroy(&space));
  OK(VecDestroy(&d));
  OK(MatDestroy(&A));
}
