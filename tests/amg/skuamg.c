#include "amg/skuamg.h"

KSP NewMultigrid(Mat A, const char *options)
{
  char all[1024];

  snprintf(all, sizeof(all),
           "-pc_type skuamg -pc_skuamg_coarse_rows 30 -pc_skuamg_rank_rows 40 -ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-8 "
           "-ksp_max_it 200 %s",
           options);
  return NewSolver(A, all);
}

PC PCOf(KSP ksp)
{
  PC pc;

  OK(KSPGetPC(ksp, &pc));
  return pc;
}

PetscInt ExpectConvergence(KSP ksp, MatNullSpace null_space, const char *file, int line)
{
  const PetscInt64   multiplies = skua_counters.device_multiplies;
  KSPConvergedReason reason;
  PetscReal          tolerance, wanted, left, of_matrix = 0, of_x;
  PetscInt           iterations;
  Mat                A;
  Vec                x, b;

  OK(KSPGetOperators(ksp, &A, NULL));
  OK(MatCreateVecs(A, &x, &b));
  Randomize(b, 5);
  if (null_space) OK(MatNullSpaceRemove(null_space, b));
  ExpectSuccess(KSPSolve(ksp, b, x), file, line);
  _assert_true(HandsRowsOver() || skua_counters.device_multiplies > multiplies, "a multiply on the device", file, line);
  OK(KSPGetConvergedReason(ksp, &reason));
  OK(KSPGetIterationNumber(ksp, &iterations));
  OK(KSPGetTolerances(ksp, &tolerance, NULL, NULL, NULL));
  OK(VecNorm(b, NORM_2, &wanted));
  OK(VecScale(b, -1));
  OK(MatMultAdd(A, x, b, b));
  OK(VecNorm(b, NORM_2, &left));
  OK(VecNorm(x, NORM_2, &of_x));
  if (PetscDefined(USE_REAL_SINGLE) && A->ops->norm) OK(MatNorm(A, NORM_INFINITY, &of_matrix)); /* rounding x leaves that much */
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));
  if (reason <= 0 || !(left <= 2 * tolerance * wanted + 2 * PETSC_MACHINE_EPSILON * of_matrix * of_x)) {
    print_error("%s after %d iterations, at a residual of %g\n", KSPConvergedReasons[reason], (int)iterations, left / wanted);
    _fail(file, line);
  }
  return iterations;
}

PetscInt ExpectIterations(Mat A, const char *options, const char *file, int line)
{
  KSP            ksp        = NewMultigrid(A, options);
  const PetscInt iterations = ExpectConvergence(ksp, NULL, file, line);

  DestroySolver(&ksp);
  return iterations;
}

KSPConvergedReason ReasonOfASolve(KSP ksp)
{
  KSPConvergedReason reason;
  Vec                x;

  Solve(ksp, &x);
  OK(VecDestroy(&x));
  OK(KSPGetConvergedReason(ksp, &reason));
  return reason;
}

static void ReadLine(const char *line, View *view)
{
  __typeof__(view->level[0]) next;
  int                        number;

  if (sscanf(line, "%d %lld %lld %lld %lld %15s", &number, &next.rows, &next.entries, &next.stored, &next.ranks, next.storage) == 6)
    view->level[view->levels++] = next;
  (void)sscanf(line, " set-ups: %d with coarsening, %d", &view->coarsenings, &view->refreshes);
  (void)sscanf(line, " operator complexity %lf, grid complexity %*f, %lld", &view->complexity, &view->bytes);
}

View ViewOf(PC pc)
{
  View        view = {.levels = 0};
  FILE *const file = fmemopen(view.text, sizeof(view.text) - 1, "w");
  PetscViewer viewer;

  assert_non_null(file);
  OK(PetscViewerASCIIOpenWithFILE(PetscObjectComm((PetscObject)pc), file, &viewer));
  OK(PCView(pc, viewer));
  OK(PetscViewerDestroy(&viewer));
  fclose(file);
  OK(MPI_Bcast(view.text, sizeof(view.text), MPI_CHAR, 0, PetscObjectComm((PetscObject)pc)));
  for (const char *line = view.text; line; line = strchr(line + 1, '\n')) ReadLine(line, &view);
  return view;
}
