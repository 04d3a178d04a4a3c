/* Matrices that multigrid cannot help, and a device that is full. */
#include "amg/skuamg.h"
#include "pc/pc.h"

static const Diffusion laplacian = {.width = 16};

/* On the last rank. */
enum { BAD_ROW = 250 };

static void Spoil(Mat A, PetscInt column, PetscScalar value)
{
  if (Rank() == Ranks() - 1) OK(MatSetValue(A, BAD_ROW, column, value, INSERT_VALUES));
  Assemble(A);
}

TEST(skuamg_names_the_row_that_it_fails_on_and_recovers_with_a_good_matrix)
{
  const struct {
    PetscInt       column;
    PetscScalar    value;
    PCFailedReason reason;
    const char    *cause, *options;
  } faults[] = {{BAD_ROW, 0, PC_FACTOR_NUMERIC_ZEROPIVOT, "row 250 has a zero on the diagonal", ""},
                {BAD_ROW, NAN, PC_SETUP_ERROR, "row 250 has an infinity or a NaN", "-ksp_type gmres"},
                {BAD_ROW - 1, -INFINITY, PC_SETUP_ERROR, "row 250 has an infinity or a NaN", "-ksp_type preonly"}};

  FOR_EACH (fault, faults) {
    Mat            A   = NewDiffusion(laplacian);
    KSP            ksp = NewMultigrid(A, fault->options);
    PCFailedReason reason;

    for (int round = 0; round < 2; round++) { /* in the first set-up, and in one for new values */
      Spoil(A, fault->column, fault->value);
      assert_int_equal(ReasonOfASolve(ksp), KSP_DIVERGED_PC_FAILED);
      OK(PCGetFailedReason(PCOf(ksp), &reason));
      assert_int_equal(reason, fault->reason);
      assert_non_null(strstr(ViewOf(PCOf(ksp)).text, fault->cause));
      SetDiffusion(A, laplacian);
      assert_true(ReasonOfASolve(ksp) > 0);
      assert_null(strstr(ViewOf(PCOf(ksp)).text, "failed"));
    }
    Spoil(A, fault->column, fault->value);
    OK(PCSetErrorIfFailure(PCOf(ksp), PETSC_TRUE));
    FAILS_WITH(fault->cause, PCSetUp(PCOf(ksp)));
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

/* The last rows are constraints, whose diagonal is not stored. */
static bool AsSaddlePoint(PetscInt row, PetscInt column, PETSC_UNUSED PetscScalar *value)
{
  return row < BAD_ROW || column < BAD_ROW;
}

TEST(skuamg_suggests_a_field_split_for_a_saddle_point)
{
  Mat A = NewDiffusion(laplacian), saddle = MapEntries(A, AsSaddlePoint);
  KSP ksp = NewMultigrid(saddle, "-ksp_type gmres");

  assert_int_equal(ReasonOfASolve(ksp), KSP_DIVERGED_PC_FAILED);
  assert_non_null(strstr(ViewOf(PCOf(ksp)).text, "row 250 has a zero on the diagonal. For a saddle point, try -pc_type fieldsplit"));
  DestroySolver(&ksp);
  OK(MatDestroy(&saddle));
  OK(MatDestroy(&A));
}

TEST(skuamg_lets_cg_find_a_matrix_indefinite_and_recovers)
{
  const PetscReal shifts[] = {-0.9, -3.9};

  FOR_EACH (shift, shifts) {
    Mat A = NewDiffusion(laplacian);

    OK(MatShift(A, *shift));
    KSP                      ksp    = NewMultigrid(A, "");
    const KSPConvergedReason reason = ReasonOfASolve(ksp);
    assert_true(reason == KSP_DIVERGED_INDEFINITE_MAT || reason == KSP_DIVERGED_INDEFINITE_PC);
    assert_true(ViewOf(PCOf(ksp)).complexity < 4);
    SetDiffusion(A, laplacian);
    assert_in_range(CONVERGES(ksp), 2, 16);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_refuses_a_matrix_that_is_not_square_each_time)
{
  Mat square = NewDiffusion(laplacian), wide = NewMat(MATAIJ, (Shape){SCATTERED, 30, 60, 4}, 1);
  KSP ksp = NewMultigrid(wide, "");

  for (int round = 0; round < 2; round++) FAILS_WITH("needs a square matrix", PCSetUp(PCOf(ksp)));
  OK(KSPSetOperators(ksp, square, square));
  CONVERGES(ksp);
  DestroySolver(&ksp);
  OK(MatDestroy(&square));
  OK(MatDestroy(&wide));
}

/* A rank that runs out of memory leaves the others waiting, so each rank has a solver of its own. */
static PC NewLocalMultigrid(Mat *A)
{
  const Beam   beam  = {.length = 9, .height = 5, .block_size = 2, .clamp = ROWS_REMOVED};
  Mat          whole = NewBeam(beam);
  MatNullSpace modes;
  Vec          at;
  PC           pc;

  OK(MatCreateRedundantMatrix(whole, Ranks(), PETSC_COMM_SELF, MAT_INITIAL_MATRIX, A));
  OK(MatDestroy(&whole));
  OK(VecCreateSeq(PETSC_COMM_SELF, (*A)->rmap->n, &at));
  OK(VecSetBlockSize(at, 2));
  Randomize(at, 1);
  OK(MatNullSpaceCreateRigidBody(at, &modes));
  OK(MatSetNearNullSpace(*A, modes));
  OK(MatNullSpaceDestroy(&modes));
  OK(VecDestroy(&at));
  OK(PCCreate(PETSC_COMM_SELF, &pc));
  OK(PCSetOperators(pc, *A, *A));
  OK(PCSetFromOptions(pc));
  return pc;
}

/* Calls `step` with more and more room on the device, until it succeeds. No failure may keep memory. Gives their number. */
static int FailuresBeforeSuccess(PetscErrorCode (*step)(PC, Vec, Vec), PC pc, Vec b, Vec x)
{
  const size_t before   = skua_memory_used().now;
  int          failures = 0;

  for (size_t room = 64;; room += room / 4, failures++) {
    skua_limit_memory(before + room);
    CatchErrors();
    const PetscErrorCode error = step(pc, b, x);
    skua_limit_memory(SIZE_MAX);
    if (!error) break;
    ExpectCaught(error, "bytes asked for", __FILE__, __LINE__);
    assert_true(skua_memory_used().now <= before);
  }
  OK(PetscPopErrorHandler());
  return failures;
}

static PetscErrorCode SetUp(PC pc, PETSC_UNUSED Vec b, PETSC_UNUSED Vec x)
{
  return PCSetUp(pc);
}

/* PCApplyTranspose() itself would leave b locked after an error. */
static PetscErrorCode ApplyTranspose(PC pc, Vec b, Vec x)
{
  return pc->ops->applytranspose(pc, b, x);
}

TEST(skuamg_on_a_full_device_says_so_leaks_nothing_and_works_once_there_is_room)
{
  KSP holder = NewMultigrid(NULL, "-pc_skuamg_coarse_rows 10"); /* of the options */
  Mat A;
  Vec b, x[SIDES];
  PC  pc = NewLocalMultigrid(&A);

  ON_BOTH (s) OK(MatCreateVecs(A, &x[s], s == PLAIN ? &b : NULL));
  Randomize(b, 1);
  OK(PCApplyTranspose(pc, b, x[PLAIN]));
  OK(VecScale(x[PLAIN], 0.5));
  OK(PCReset(pc));
  OK(PCSetOperators(pc, A, A));
  const size_t before = skua_memory_used().now;
  assert_true(FailuresBeforeSuccess(SetUp, pc, b, x[SKUA]) > 10);
  OK(MatScale(A, 2));
  assert_true(FailuresBeforeSuccess(SetUp, pc, b, x[SKUA]) > 10);
  assert_true(FailuresBeforeSuccess(ApplyTranspose, pc, b, x[SKUA]) > 10);
  ASSERT_TWINS(x);
  OK(PCDestroy(&pc));
  assert_int_equal(skua_memory_used().now, before);
  DestroyTwins(x);
  OK(VecDestroy(&b));
  OK(MatDestroy(&A));
  DestroySolver(&holder);
}
