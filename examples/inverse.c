static const char help[] = "Recovers a field of conductivities on a square from the temperatures, with TAO and an adjoint gradient.\n"
                           "  -n N   cells along a side. The field has (N + 1)^2 values\n"
                           "  -time  also times the gradient's parts beside the residual\n";

#include "inverse.h"
#include "options.h"

#include <petscdmplex.h>
#include <skua.h>

extern const SkuaKernel conduction, misfit;

/* Host memory for each cell, most of which is the DMPlex. */
enum { BYTES_A_CELL = 2500 };

static PetscErrorCode SetDefault(const char name[], const char value[])
{
  PetscBool given;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, name, &given));
  if (!given) PetscCall(PetscOptionsSetValue(NULL, name, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(void)
{
  const char *const defaults[][2] = {{"-dm_plex_simplex", "0"}, {"-dm_vec_type", VECSKUA}, {"-dm_mat_type", MATAIJSKUA},
                                     {"-snes_type", "ksponly"}, {"-ksp_type", "cg"},       {"-pc_type", PCSKUAMG},
                                     {"-ksp_rtol", "1e-10"},    {"-tao_gatol", "0"},       {"-tao_gttol", "1e-4"},
                                     {"-tao_max_it", "500"}};
  PetscInt          n             = 32;
  PetscLogDouble    memory;
  char              sides[64];

  PetscFunctionBeginUser;
  PetscCall(GetIntOption("-n", &n, NULL));
  PetscCheck(n >= 2 && n <= 10000, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-n must be from 2 to 10000");
  PetscCall(SkuaGetHostMemory(PETSC_COMM_WORLD, &memory));
  const PetscLogDouble needed = (PetscLogDouble)n * (PetscLogDouble)n * BYTES_A_CELL;
  PetscCheck(needed <= memory, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-n %" PetscInt_FMT " needs %.1f GB of memory, and there is %.1f GB",
             n, needed / 1e9, memory / 1e9);
  PetscCall(PetscSNPrintf(sides, sizeof(sides), "%" PetscInt_FMT ",%" PetscInt_FMT, n, n));
  PetscCall(SetDefault("-dm_plex_box_faces", sides));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(defaults); k++) PetscCall(SetDefault(defaults[k][0], defaults[k][1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Zero(PETSC_UNUSED PetscInt dim, PETSC_UNUSED PetscReal t, PETSC_UNUSED const PetscReal x[], PETSC_UNUSED PetscInt n,
                           PetscScalar u[], PETSC_UNUSED void *context)
{
  u[0] = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode Bump(PETSC_UNUSED PetscInt dim, PETSC_UNUSED PetscReal t, const PetscReal x[], PETSC_UNUSED PetscInt n,
                           PetscScalar m[], PETSC_UNUSED void *context)
{
  m[0] = exp(-20 * (pow(x[0] - 0.35, 2) + pow(x[1] - 0.6, 2)));
  return PETSC_SUCCESS;
}

/* Bilinear elements for the temperature, which is zero on the boundary, and on a clone for the coefficient. */
static PetscErrorCode CreateMeshes(DM *dm, DM *of_coefficient)
{
  DMLabel boundary;
  PetscFE fe;

  PetscFunctionBeginUser;
  PetscCall(DMCreate(PETSC_COMM_WORLD, dm));
  PetscCall(DMSetType(*dm, DMPLEX));
  PetscCall(DMSetFromOptions(*dm));
  PetscCall(DMClone(*dm, of_coefficient));
  PetscCall(DMSetVecType(*of_coefficient, VECSTANDARD)); /* TAO's quasi-Newton methods refuse Skua's type in recent PETSc */
  PetscCall(PetscFECreateLagrange(PETSC_COMM_SELF, 2, 1, PETSC_FALSE, 1, PETSC_DETERMINE, &fe));
  for (int k = 0; k < 2; k++) {
    PetscCall(DMAddField(k ? *of_coefficient : *dm, NULL, (PetscObject)fe));
    PetscCall(DMCreateDS(k ? *of_coefficient : *dm));
  }
  PetscCall(PetscFEDestroy(&fe));
  PetscCall(DMGetLabel(*dm, "marker", &boundary));
  PetscCall(DMAddBoundary(*dm, DM_BC_ESSENTIAL, "cold", boundary, 1, (PetscInt[]){1}, 0, 0, NULL, (void (*)(void))Zero, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* If the gradient g is right, j(m + h v) - j(m) - h g . v falls as the square of h. */
static PetscErrorCode TaylorTest(Tao tao, Vec m, Vec v)
{
  PetscReal   base, value, remainders[2];
  PetscScalar slope;
  Vec         g, moved;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(m, &g));
  PetscCall(VecDuplicate(m, &moved));
  PetscCall(TaoComputeObjectiveAndGradient(tao, m, &base, g));
  PetscCall(VecDot(g, v, &slope));
  for (int k = 0; k < 2; k++) {
    const PetscReal h = k ? 1e-3 : 1e-2;

    PetscCall(VecWAXPY(moved, h, v, m));
    PetscCall(TaoComputeObjectiveAndGradient(tao, moved, &value, g));
    remainders[k] = fabs(value - base - h * slope);
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Taylor remainder of order %.3f\n", log10(remainders[0] / remainders[1])));
  PetscCall(VecDestroy(&g));
  PetscCall(VecDestroy(&moved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each is the shortest of ten runs. */
static PetscErrorCode TimeGradient(SkuaResidual residual, SkuaResidual objective, Vec u, Vec m)
{
  const char *const names[] = {"F", "objective by u", "objective by the field", "lambda . F by the field"};
  Vec               by_u, by_m;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(u, &by_u));
  PetscCall(VecDuplicate(m, &by_m));
  PetscCall(VecSetType(by_m, VECSKUA));
  for (int part = 0; part < 4; part++) {
    double least = INFINITY;

    for (int run = 0; run < 10; run++) {
      const double start = MPI_Wtime();

      if (part == 0) PetscCall(SkuaResidualComputeFunction(residual, u, by_u));
      if (part == 1) PetscCall(SkuaResidualComputeGradient(objective, u, NULL, SKUA_UNKNOWNS, by_u));
      if (part == 2) PetscCall(SkuaResidualComputeGradient(objective, u, NULL, SKUA_AUXILIARY, by_m));
      if (part == 3) PetscCall(SkuaResidualComputeGradient(residual, u, by_u, SKUA_AUXILIARY, by_m));
      PetscCall(SkuaSynchronize());
      least = fmin(least, MPI_Wtime() - start);
    }
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: %.3f ms\n", names[part], 1e3 * least));
  }
  PetscCall(VecDestroy(&by_u));
  PetscCall(VecDestroy(&by_m));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscErrorCode (*profile)(PetscInt, PetscReal, const PetscReal[], PetscInt, PetscScalar[], void *) = Bump;
  const Experiment   experiment                                                                      = {.source = 20, .smoothing = 1e-7};
  TaoConvergedReason reason;
  SkuaResidual       residual, objective;
  PetscReal          size, error;
  PetscInt           steps;
  PetscBool          timed;
  SNES               snes;
  Tao                tao;
  Vec                u, truth, m, measured;
  DM                 dm = NULL, of_coefficient = NULL;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(ReadOptions());
  PetscCall(CreateMeshes(&dm, &of_coefficient));
  PetscCall(DMCreateGlobalVector(dm, &u));
  PetscCall(DMCreateGlobalVector(of_coefficient, &truth));
  PetscCall(DMProjectFunction(of_coefficient, 0, &profile, NULL, INSERT_VALUES, truth));
  PetscCall(VecDuplicate(truth, &m));

  PetscCall(SkuaResidualCreatePlex(dm, &conduction, NULL, 0, &residual));
  PetscCall(SkuaResidualCreatePlex(dm, &misfit, NULL, 0, &objective));
  for (int k = 0; k < 2; k++) {
    PetscCall(SkuaResidualSetConstants(k ? objective : residual, &experiment, sizeof(experiment)));
    PetscCall(SkuaResidualSetAuxiliary(k ? objective : residual, truth));
  }
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, dm));
  PetscCall(SkuaSNESSetResidual(snes, residual));
  PetscCall(SNESSetFromOptions(snes));

  /* Measure the true field's temperatures. */
  PetscCall(SNESSolve(snes, NULL, u));
  PetscCall(SkuaResidualCreatePointVector(objective, 0, 1, &measured));
  PetscCall(SkuaResidualComputeRecords(objective, 0, u, measured));
  PetscCall(SkuaResidualSetData(objective, 0, measured));

  PetscCall(VecSet(m, 0));
  PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
  PetscCall(TaoSetSolution(tao, m));
  PetscCall(SkuaTaoSetObjective(tao, snes, u, objective, SKUA_AUXILIARY, NULL));
  PetscCall(TaoSetFromOptions(tao));
  PetscCall(TaylorTest(tao, m, truth));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-time", &timed));
  if (timed) PetscCall(TimeGradient(residual, objective, u, m));
  PetscCall(TaoSolve(tao));
  PetscCall(TaoGetConvergedReason(tao, &reason));
  PetscCall(TaoGetIterationNumber(tao, &steps));
  PetscCall(VecNorm(truth, NORM_2, &size));
  PetscCall(VecAXPY(truth, -1, m));
  PetscCall(VecNorm(truth, NORM_2, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s in %" PetscInt_FMT " steps; relative error %.4f\n", TaoConvergedReasons[reason], steps,
                        (double)(error / size)));

  PetscCall(TaoDestroy(&tao));
  PetscCall(SNESDestroy(&snes));
  PetscCall(SkuaResidualDestroy(&residual));
  PetscCall(SkuaResidualDestroy(&objective));
  PetscCall(VecDestroy(&measured));
  PetscCall(VecDestroy(&m));
  PetscCall(VecDestroy(&truth));
  PetscCall(VecDestroy(&u));
  PetscCall(DMDestroy(&of_coefficient));
  PetscCall(DMDestroy(&dm));
  PetscCall(PetscFinalize());
  return 0;
}
