/* The V-cycle as a linear map. */
#include "amg/impl.h"
#include "amg/skuamg.h"

static const Diffusion windy = {.width = WIDTH, .contrast = 7.3, .wind = 2.1};

static void SolveDirectly(Mat A, Vec b, Vec x)
{
  KSP ksp = NewSolver(A, "-ksp_type preonly -pc_type redundant");

  OK(KSPSolve(ksp, b, x));
  DestroySolver(&ksp);
}

static void Smooth(const SkuaAMGSettings *settings, Mat A, Vec b, Vec x)
{
  MAPPED_CSR(rows) = RowsOfMat(A);
  PetscScalar *step;
  Vec          r;

  OK(VecDuplicate(b, &r));
  for (PetscInt sweep = 0; sweep < settings->sweeps; sweep++) {
    OK(MatResidual(A, b, x, r));
    OK(VecGetArray(r, &step));
    for (PetscInt i = 0; i < rows.rows; i++) {
      PetscReal diagonal = 0, sum = 0;

      FOR_EACH_ENTRY (p, rows, i) {
        if (rows.column[p] == A->rmap->rstart + i) diagonal = rows.value[p];
        sum += fabs(rows.value[p]);
      }
      step[i] /= fmax(diagonal, sum / settings->damping);
    }
    OK(VecRestoreArray(r, &step));
    OK(VecAXPY(x, 1, r));
  }
  OK(VecDestroy(&r));
}

/* On the host, with PETSc's products. It takes only the interpolations from the hierarchy. */
static void PlainCycle(SkuaAMG amg, PetscInt l, Mat A, Vec b, Vec x)
{
  const SkuaDist transfer = amg->level[l].P;
  Mat            coarse;
  Vec            r, coarse_b, coarse_x;

  if (!transfer) return SolveDirectly(A, b, x);
  OK(SkuaDistUnpack(transfer));
  Mat P = MatOfDist(transfer);
  SkuaDistDropRows(transfer);
  OK(MatPtAP(A, P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &coarse));
  OK(MatCreateVecs(P, &coarse_b, &r));
  OK(VecDuplicate(coarse_b, &coarse_x));
  OK(VecSet(x, 0));
  Smooth(&amg->settings, A, b, x);
  OK(MatResidual(A, b, x, r));
  OK(MatMultTranspose(P, r, coarse_b));
  PlainCycle(amg, l + 1, coarse, coarse_b, coarse_x);
  OK(MatMultAdd(P, coarse_x, x, x));
  Smooth(&amg->settings, A, b, x);
  OK(VecDestroy(&r));
  OK(VecDestroy(&coarse_b));
  OK(VecDestroy(&coarse_x));
  OK(MatDestroy(&coarse));
  OK(MatDestroy(&P));
}

static void AssertPlainCycle(SkuaAMG amg, Mat A)
{
  const PetscScalar *in;
  PetscScalar       *out;
  Vec                b, x[SIDES];

  ON_BOTH (s) OK(MatCreateVecs(A, &x[s], s == PLAIN ? &b : NULL));
  Randomize(b, 1);
  OK(VecSet(x[SKUA], INFINITY));
  OK(SkuaVecGetDeviceArrayRead(b, &in));
  OK(SkuaVecGetDeviceArray(x[SKUA], &out));
  OK(SkuaAMGCycle(amg, PETSC_FALSE, in, out));
  OK(SkuaVecRestoreDeviceArray(x[SKUA], &out));
  OK(SkuaVecRestoreDeviceArrayRead(b, &in));
  PlainCycle(amg, 0, A, b, x[PLAIN]);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], amg->settings.single ? 1e-5 : 1e-12);
  DestroyTwins(x);
  OK(VecDestroy(&b));
}

TEST(skuamg_cycle_is_a_plain_v_cycle_of_galerkin_products_also_for_new_values)
{
  for (int sweeps = 1; sweeps <= 2; sweeps++) {
    const SkuaAMGSettings settings = {
        .threshold = 0.25, .weights = 4, .damping = 1.5, .sweeps = sweeps, .single = sweeps == 2, .coarsest_rows = 30, .rank_rows = 40};
    Mat          A = NewDiffusion(windy);
    SkuaAMGFault fault;
    SkuaAMG      amg;

    OK(SkuaAMGCreate((SkuaAMGSource){.matrix = A}, &settings, (SkuaAMGHints){.block_size = 1}, &amg, &fault));
    assert_in_range(SkuaAMGLevelCount(amg), 3, 7);
    AssertPlainCycle(amg, A);
    SetDiffusion(A, (Diffusion){.width = WIDTH, .contrast = 3, .wind = 0.7});
    OK(SkuaAMGRefresh((SkuaAMGSource){.matrix = A}, &amg));
    assert_non_null(amg);
    AssertPlainCycle(amg, A);
    OK(SkuaAMGDestroy(&amg));
    OK(MatDestroy(&A));
  }
}

/* u · M v, or v · Mᵀ u, for the seeded vectors u and v. */
static PetscScalar Form(KSP ksp, bool transposed, int u_seed, int v_seed)
{
  PetscScalar dot;
  Mat         A;
  Vec         x, y;

  OK(KSPGetOperators(ksp, &A, NULL));
  OK(MatCreateVecs(A, &x, &y));
  Randomize(x, transposed ? u_seed : v_seed);
  OK((transposed ? PCApplyTranspose : PCApply)(PCOf(ksp), x, y));
  Randomize(x, transposed ? v_seed : u_seed);
  OK(VecDot(x, y, &dot));
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
  return dot;
}

/* Rounding to floats may part two entries that were equal but for their last bits. */
static const struct {
  const char *options;
  double      asymmetry;
} precisions[] = {{"-pc_skuamg_single 0", 1e-11}, {"-pc_skuamg_single 1 -pc_skuamg_sweeps 2", 1e-6}};

TEST(skuamg_is_symmetric_and_positive_for_such_a_matrix)
{
  Mat matrices[] = {NewDiffusion((Diffusion){.width = WIDTH, .contrast = 7.3}), NewBeam((Beam){20, 8, 2, ROWS_AND_COLUMNS_ZEROED})};

  for (int k = 0; k < 2; OK(MatDestroy(&matrices[k++])))
    FOR_EACH (precision, precisions) {
      KSP ksp = NewMultigrid(matrices[k], precision->options);

      ASSERT_CLOSE(Form(ksp, false, 1, 2), Form(ksp, false, 2, 1), precision->asymmetry);
      assert_true(Form(ksp, false, 1, 1) > 0);
      DestroySolver(&ksp);
    }
}

TEST(skuamg_transposed_is_the_transpose_also_for_new_values)
{
  const PetscInt widths[] = {4, WIDTH};

  FOR_EACH (width, widths) {
    Mat A   = NewDiffusion((Diffusion){.width = *width, .contrast = 7.3, .wind = 2.1});
    KSP ksp = NewMultigrid(A, "");

    for (int round = 0; round < 2; round++) {
      const PetscScalar expected = Form(ksp, false, 1, 2);

      ASSERT_CLOSE(Form(ksp, true, 1, 2), expected, 1e-11);
      assert_true(fabs(Form(ksp, false, 2, 1) - expected) > 1e-3 * fabs(expected));
      SetDiffusion(A, (Diffusion){.width = *width, .wind = 0.7});
    }
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_gives_the_same_bits_twice)
{
  Mat A = NewDiffusion(windy);
  Vec x[2];

  for (int round = 0; round < 2; round++) {
    KSP ksp = NewMultigrid(A, "-ksp_type gmres");

    assert_in_range(Solve(ksp, &x[round]), 2, 20);
    DestroySolver(&ksp);
  }
  ASSERT_SAME_VEC(x[0], x[1], 0);
  DestroyTwins(x);
  OK(MatDestroy(&A));
}
