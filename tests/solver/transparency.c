/* What a program can see under -skua: nothing. */
#include "support/solves.h"

#include <dlfcn.h>
#include <petsc/private/kspimpl.h>
#include <petsc/private/matimpl.h>
#include <petsc/private/vecimpl.h>

enum { WIDTH = 24, ROWS = WIDTH * WIDTH, MOST_ITERATIONS = 400 };

static const Shape grid = {STENCIL, ROWS, ROWS, WIDTH};
static const char  cg[] = "-ksp_type cg -pc_type jacobi";

/* A solver for a plain matrix, with vectors on arrays that the program owns. */
typedef struct {
  Mat         A;
  KSP         ksp;
  Vec         x, b;
  PetscInt    n;
  PetscScalar solution[ROWS], load[ROWS], seen[MOST_ITERATIONS];
} Program;

static void Start(Program *p, int side, const char *options)
{
  Switch(side);
  *p     = (Program){.A = NewMat(MATAIJ, grid, 1)};
  p->ksp = NewSolver(p->A, options);
  OK(MatGetLocalSize(p->A, &p->n, NULL));
  OK(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, p->n, ROWS, p->solution, &p->x));
  OK(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, p->n, ROWS, p->load, &p->b));
  Randomize(p->b, 3);
}

static void Finish(Program *p)
{
  DestroySolver(&p->ksp);
  OK(VecDestroy(&p->x));
  OK(VecDestroy(&p->b));
  OK(MatDestroy(&p->A));
}

/* Runs `script` without the switch and with it, and compares the program's arrays. The device must have multiplied. */
static void AssertSameArrays(const char *options, void (*script)(Program *))
{
  static Program   p[SIDES];
  const PetscInt64 before = skua_counters.device_multiplies;

  ON_BOTH (s) {
    Start(&p[s], s, options);
    script(&p[s]);
    Finish(&p[s]);
  }
  for (PetscInt i = 0; i < ROWS; i++) ExpectClose(p[SKUA].solution[i], p[PLAIN].solution[i], 1e-8, 1, __FILE__, __LINE__);
  for (PetscInt i = 0; i < 20; i++) ExpectClose(p[SKUA].seen[i], p[PLAIN].seen[i], 1e-10, 1, __FILE__, __LINE__);
  assert_true(p[PLAIN].solution[0] != 0 && isfinite(PetscAbsScalar(p[PLAIN].solution[0])));
  assert_true(skua_counters.device_multiplies > before);
}

static PetscScalar *ValuesBehindItsBack(Mat A)
{
  PetscScalar *values;
  Mat          block = A;

  if (Ranks() > 1) OK(MatMPIAIJGetSeqAIJ(A, &block, NULL, NULL));
  OK(MatSeqAIJGetCSRAndMemType(block, NULL, NULL, &values, NULL));
  return values;
}

TEST(the_switch_gives_back_objects_as_it_found_them)
{
  static Program p;

  Start(&p, SKUA, cg);
  const struct _MatOps of_matrix = *p.A->ops;
  const struct _VecOps of_vector = *p.x->ops;
  const size_t         before    = skua_memory_used().now;
  OK(KSPSolve(p.ksp, p.b, p.x));
  assert_memory_equal(p.A->ops, &of_matrix, sizeof(of_matrix));
  assert_memory_equal(p.x->ops, &of_vector, sizeof(of_vector));
  assert_true(!p.A->spptr && p.x->petscnative && p.b->petscnative);
  AssertType(p.A, MATSEQAIJ, MATMPIAIJ);
  assert_true(HandsRowsOver() || skua_memory_used().now > before);
  Finish(&p);
  assert_int_equal(skua_memory_used().now, before);
}

TEST(the_switch_uploads_a_pattern_once_and_unchanged_values_once)
{
  static Program p;

  Start(&p, SKUA, "-ksp_type cg -pc_type none");
  OK(KSPSolve(p.ksp, p.b, p.x));
  for (int changed = 0; changed < 2 && Ranks() == 1 && skua_settings.separate; changed++) {
    const PetscInt64 before = CopiedBytes(), entries = 5 * ROWS - 4 * WIDTH;

    if (changed) OK(MatScale(p.A, 2));
    OK(KSPSolve(p.ksp, p.b, p.x));
    assert_int_equal(CopiedBytes() - before, sizeof(PetscScalar) * (2 * ROWS + changed * entries));
  }
  Finish(&p);
}

static void EditInPlace(Program *p)
{
  OK(KSPSolve(p->ksp, p->b, p->x));
  if (Rank() == 0) ValuesBehindItsBack(p->A)[0] *= 2;
  p->load[1] += 5;
  OK(KSPSolve(p->ksp, p->b, p->x));
  p->seen[0] = p->solution[0];
  OK(KSPSetInitialGuessNonzero(p->ksp, PETSC_TRUE));
  OK(KSPSetTolerances(p->ksp, 1e-12, PETSC_DEFAULT, PETSC_DEFAULT, 3));
  p->solution[2] = 7;
  OK(KSPSolve(p->ksp, p->b, p->x));
}

TEST(arrays_edited_in_place_between_solves_are_seen)
{
  AssertSameArrays(cg, EditInPlace);
}

/* After two iterations, x still depends on the preconditioner. */
static void EditInPlaceAndSetUpAgain(Program *p)
{
  OK(KSPSolve(p->ksp, p->b, p->x));
  if (Rank() == 0) ValuesBehindItsBack(p->A)[0] *= 100;
  OK(KSPReset(p->ksp));
  OK(KSPSetOperators(p->ksp, p->A, p->A));
  OK(KSPSetUp(p->ksp));
  OK(KSPSetTolerances(p->ksp, 1e-12, PETSC_DEFAULT, PETSC_DEFAULT, 2));
  OK(KSPSolve(p->ksp, p->b, p->x));
}

TEST(skuamg_is_built_from_values_that_were_edited_in_place)
{
  NEED_REAL_SCALARS();
  AssertSameArrays("-ksp_type cg -pc_type skuamg", EditInPlaceAndSetUpAgain);
}

static void ChangeThePattern(Program *p)
{
  OK(KSPSolve(p->ksp, p->b, p->x));
  OK(MatSetValue(p->A, 0, ROWS - 1, -0.1, INSERT_VALUES));
  OK(MatSetValue(p->A, ROWS - 1, 0, -0.1, INSERT_VALUES));
  Assemble(p->A);
  OK(KSPSolve(p->ksp, p->b, p->x));
}

TEST(a_new_pattern_between_solves_is_seen)
{
  AssertSameArrays(cg, ChangeThePattern);
}

TEST(trusting_the_state_misses_such_an_edit_and_verify_says_so)
{
  static Program p;

  Start(&p, SKUA, cg);
  skua_settings.trust_state = PETSC_TRUE;
  OK(KSPSolve(p.ksp, p.b, p.x));
  ValuesBehindItsBack(p.A)[0] *= BY_PRECISION(1.001, 2);
  FAILS_WITH("without -skua_trust_state", KSPSolve(p.ksp, p.b, p.x));
  assert_true(p.x->petscnative && (HasDrivers() || isfinite(PetscAbsScalar(p.solution[0]))));
  OK(VecLockReadPop(p.b)); /* PETSc's, which the error skipped */
  Finish(&p);
}

static PetscErrorCode ReadThroughPointer(PETSC_UNUSED KSP ksp, PetscInt iteration, PETSC_UNUSED PetscReal norm, void *program)
{
  Program *p = program;

  p->seen[iteration] = p->solution[0];
  return PETSC_SUCCESS;
}

static PetscErrorCode StopOnPointer(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason, void *program)
{
  *reason = iteration < 15 ? KSP_CONVERGED_ITERATING : KSP_CONVERGED_ITS;
  return ReadThroughPointer(ksp, iteration, norm, program);
}

static void Monitor(Program *p)
{
  OK(KSPMonitorSet(p->ksp, ReadThroughPointer, p, NULL));
  OK(KSPSolve(p->ksp, p->b, p->x));
}

static void TestConvergence(Program *p)
{
  OK(KSPSetConvergenceTest(p->ksp, StopOnPointer, p, NULL));
  OK(KSPSolve(p->ksp, p->b, p->x));
}

TEST(callbacks_may_read_the_solution_through_a_pointer)
{
  AssertSameArrays(cg, Monitor);
  AssertSameArrays(cg, TestConvergence);
}

/* As a Fortran program calls them: all arguments by address, and the status last. */
typedef void FortranSetter(KSP *, void (*)(void), void *, void (*)(void), PetscErrorCode *);

static void FortranMonitor(KSP *ksp, const PetscInt *iteration, const PetscReal *norm, void *program, PetscErrorCode *error)
{
  *error = ReadThroughPointer(*ksp, *iteration, *norm, program);
}

static void FortranTest(KSP *ksp, const PetscInt *iteration, const PetscReal *norm, KSPConvergedReason *reason, void *program,
                        PetscErrorCode *error)
{
  *error = StopOnPointer(*ksp, *iteration, *norm, reason, program);
}

static void FortranDestroy(PETSC_UNUSED void *program, PetscErrorCode *error)
{
  *error = PETSC_SUCCESS;
}

static void SolveFromFortran(Program *p, const char *setter, void (*callback)(void))
{
  PetscErrorCode error = PETSC_SUCCESS;

  ((FortranSetter *)dlsym(RTLD_DEFAULT, setter))(&p->ksp, callback, p, (void (*)(void))FortranDestroy, &error);
  OK(error);
  OK(KSPSolve(p->ksp, p->b, p->x));
}

static void MonitorFromFortran(Program *p)
{
  SolveFromFortran(p, "kspmonitorset_", (void (*)(void))FortranMonitor);
}

static void TestFromFortran(Program *p)
{
  SolveFromFortran(p, "kspsetconvergencetest_", (void (*)(void))FortranTest);
}

TEST(fortran_callbacks_may_read_the_solution_through_a_pointer)
{
  if (!dlsym(RTLD_DEFAULT, "kspmonitorset_")) skip(); /* this PETSc has no Fortran interface */
  AssertSameArrays(cg, MonitorFromFortran);
  AssertSameArrays(cg, TestFromFortran);
}

TEST(petscs_own_monitors_copy_nothing)
{
  static Program p;

  Start(&p, SKUA, "-ksp_type cg -pc_type jacobi -ksp_monitor_true_residual ascii:/dev/null");
  assert_int_equal(CostOfAnIteration(p.ksp).vector_entries, 0);
  Finish(&p);
}

static void SolveTransposed(Program *p)
{
  OK(MatSetValue(p->A, 0, 1, -3, INSERT_VALUES));
  Assemble(p->A);
  OK(KSPSolveTranspose(p->ksp, p->b, p->x));
}

TEST(a_transposed_solve_is_petscs)
{
  AssertSameArrays("-ksp_type gmres -pc_type jacobi", SolveTransposed);
}

/* Rows that sum to zero, as with Neumann conditions. */
static void SolveSingular(Program *p)
{
  MatNullSpace space;
  Vec          ones, sums;

  OK(MatCreateVecs(p->A, &ones, &sums));
  OK(MatGetRowSum(p->A, sums));
  OK(VecScale(sums, -1));
  OK(MatDiagonalSet(p->A, sums, ADD_VALUES));
  OK(VecSet(ones, 1.0 / WIDTH));
  OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &ones, &space));
  OK(MatSetNullSpace(p->A, space));
  OK(MatSetTransposeNullSpace(p->A, space));
  assert_int_equal(CostOfAnIteration(p->ksp).vector_entries, 0);
  OK(KSPSetTolerances(p->ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, MOST_ITERATIONS));
  OK(KSPSolve(p->ksp, p->b, p->x));
  OK(MatNullSpaceDestroy(&space));
  OK(VecDestroy(&ones));
  OK(VecDestroy(&sums));
}

/* Takes a little of the program's vector off, as a projection would. */
static PetscErrorCode Project(PETSC_UNUSED MatNullSpace space, Vec v, void *direction)
{
  PetscScalar share;

  OK(VecDot(v, direction, &share));
  return VecAXPY(v, -share / ROWS, direction);
}

static void ProjectThroughPointer(Program *p)
{
  PetscScalar *array, *kept;
  MatNullSpace space;
  Vec          direction;

  OK(MatCreateVecs(p->A, &direction, NULL));
  OK(VecSet(direction, 0.5));
  OK(VecGetArray(direction, &array));
  kept = array;
  OK(VecRestoreArray(direction, &array));
  OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 0, NULL, &space));
  OK(MatNullSpaceSetFunction(space, Project, direction));
  OK(MatSetNullSpace(p->A, space));
  OK(KSPSetTolerances(p->ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, 5));
  OK(KSPSolve(p->ksp, p->b, p->x));
  kept[0] = 3;
  OK(KSPSolve(p->ksp, p->b, p->x));
  OK(MatNullSpaceDestroy(&space));
  OK(VecDestroy(&direction));
}

TEST(a_null_spaces_function_may_use_a_vector_that_is_edited_in_place)
{
  AssertSameArrays("-ksp_type gmres -pc_type jacobi", ProjectThroughPointer);
}

TEST(a_null_space_is_removed_on_the_device)
{
  AssertSameArrays(cg, SolveSingular);
}

/* y = (A + I) x, as a script with NumPy views would have it: y's array is taken first, and used last. */
static PetscErrorCode MultiplyThroughPointers(Mat shell, Vec x, Vec y)
{
  const PetscScalar *from;
  PetscScalar       *to, *kept;
  Program           *p;

  OK(MatShellGetContext(shell, &p));
  OK(VecGetArray(y, &to));
  kept = to;
  OK(VecRestoreArray(y, &to));
  OK(MatMult(p->A, x, y));
  OK(VecGetArrayRead(x, &from));
  for (PetscInt i = 0; i < p->n; i++) kept[i] += from[i];
  return VecRestoreArrayRead(x, &from);
}

static void SolveWithShell(Program *p)
{
  Mat shell;

  OK(KSPSolve(p->ksp, p->b, p->x));
  OK(MatCreateShell(PETSC_COMM_WORLD, p->n, p->n, ROWS, ROWS, p, &shell));
  OK(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))MultiplyThroughPointers));
  OK(KSPSetOperators(p->ksp, shell, p->A));
  OK(KSPSolve(p->ksp, p->b, p->x));
  OK(MatDestroy(&shell));
}

TEST(a_shell_matrix_may_keep_pointers)
{
  AssertSameArrays(cg, SolveWithShell);
}

static PetscErrorCode SolveInside(PC pc, Vec x, Vec y)
{
  KSP inner;

  OK(PCShellGetContext(pc, &inner));
  return KSPSolve(inner, x, y);
}

static void PreconditionWithShell(Program *p)
{
  KSP outer = NewSolver(p->A, "-ksp_type fgmres -pc_type shell");
  PC  pc;

  OK(KSPGetPC(outer, &pc));
  OK(PCShellSetContext(pc, p->ksp));
  OK(PCShellSetApply(pc, SolveInside));
  OK(KSPSolve(outer, p->b, p->x));
  DestroySolver(&outer);
}

TEST(a_solve_inside_a_shell_preconditioner_runs_on_the_device)
{
  AssertSameArrays(cg, PreconditionWithShell);
}

static PetscErrorCode MultiplyByTwo(PETSC_UNUSED Mat A, Vec x, Vec y)
{
  return VecAXPBY(y, 2, 0, x);
}

TEST(an_operation_that_the_program_has_set_is_kept)
{
  static Program p;

  Start(&p, SKUA, cg);
  OK(MatSetOperation(p.A, MATOP_MULT, (void (*)(void))MultiplyByTwo));
  OK(KSPSolve(p.ksp, p.b, p.x));
  for (PetscInt i = 0; i < p.n; i++) ExpectClose(p.solution[i], p.load[i] / 2, 1e-8, 1, __FILE__, __LINE__);
  Finish(&p);
}

static PetscScalar FirstOfLocalForm(Vec v)
{
  const PetscScalar *entry;
  Vec                local;

  OK(VecGhostGetLocalForm(v, &local));
  OK(VecGetArrayRead(local, &entry));
  const PetscScalar first = entry[0];
  OK(VecRestoreArrayRead(local, &entry));
  OK(VecGhostRestoreLocalForm(v, &local));
  return first;
}

/* The residual is a duplicate of x, and stays on the device. */
static PetscErrorCode ReadLocalForm(KSP ksp, PetscInt iteration, PETSC_UNUSED PetscReal norm, void *program)
{
  ((Program *)program)->seen[iteration + 1] = FirstOfLocalForm(ksp->work[0]);
  return PETSC_SUCCESS;
}

static void SolveGhosted(Program *p)
{
  const PetscInt ghost = Rank() ? 0 : ROWS - 1;

  OK(VecDestroy(&p->x));
  OK(VecCreateGhost(PETSC_COMM_WORLD, p->n, ROWS, 1, &ghost, &p->x));
  OK(KSPMonitorSet(p->ksp, ReadLocalForm, p, NULL));
  OK(KSPSolve(p->ksp, p->b, p->x));
  OK(VecGhostUpdateBegin(p->x, INSERT_VALUES, SCATTER_FORWARD));
  OK(VecGhostUpdateEnd(p->x, INSERT_VALUES, SCATTER_FORWARD));
  OK(PetscArraycpy(p->solution, *(PetscScalar **)p->x->data, PetscMin(p->n + 1, ROWS)));
}

TEST(ghosted_vectors_and_their_local_forms_stay_in_step)
{
  AssertSameArrays(cg, SolveGhosted);
}

TEST(a_local_form_and_its_duplicates_may_outlive_the_solvers_vector)
{
  static Program p;
  PetscScalar   *array, own[ROWS + 1] = {0};
  Vec            local, kept[2], *several;

  Start(&p, SKUA, cg);
  SolveGhosted(&p);
  OK(VecGhostGetLocalForm(p.ksp->work[0], &local));
  assert_false(local->petscnative);
  OK(PetscObjectReference((PetscObject)local));
  kept[0] = local;
  OK(VecDuplicate(local, &kept[1]));
  OK(VecDuplicateVecs(local, 2, &several));
  OK(VecGhostRestoreLocalForm(p.ksp->work[0], &local));
  Finish(&p);

  OK(VecPlaceArray(kept[0], own)); /* its array went with the vector */
  const Vec survivors[] = {kept[0], kept[1], several[1]};
  FOR_EACH (v, survivors) {
    assert_true((*v)->petscnative && !(*v)->ops->getarray);
    OK(VecSet(*v, 2));
    OK(VecGetArray(*v, &array));
    ASSERT_CLOSE(array[0], 2, 0);
    OK(VecRestoreArray(*v, &array));
  }
  for (int k = 0; k < 2; k++) OK(VecDestroy(&kept[k]));
  OK(VecDestroyVecs(2, &several));
}
