static const char help[] = "The lid- and buoyancy-driven cavity, as in PETSc's SNES tutorial 19, with exact Jacobians on the device.\n"
                           "  -lidvelocity U -grashof Gr -prandtl Pr -da_refine N\n"
                           "  -snes_view_solution vtk:cavity.vts   writes the flow\n";

#include "cavity.h"
#include "size_limit.h"

#include <petscdmda.h>
#include <skua.h>

extern const SkuaKernel cavity_flow;

/* Host memory for each point: its 80 entries in the Jacobian, with their share of the preconditioner and the vectors. */
enum { BYTES_A_POINT = 80 * 40 };

static PetscErrorCode CreateGrid(DM *dm)
{
  const char *const names[] = {"x_velocity", "y_velocity", "Omega", "temperature", NULL};

  PetscFunctionBeginUser;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 4, 4, PETSC_DECIDE, PETSC_DECIDE,
                         CAVITY_FIELDS, 1, NULL, NULL, dm));
  PetscCall(DMSetVecType(*dm, VECSKUA));
  PetscCall(DMSetMatType(*dm, MATAIJSKUA));
  PetscCall(DMSetFromOptions(*dm));
  PetscCall(CheckGridSize(*dm, BYTES_A_POINT));
  PetscCall(DMSetUp(*dm));
  PetscCall(DMDASetFieldNames(*dm, names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* At rest, with the temperature rising evenly to the hot wall. */
static PetscErrorCode SetInitialGuess(DM dm, const Cavity *cavity, Vec u)
{
  DMDALocalInfo  grid;
  PetscScalar ***field;

  PetscFunctionBeginUser;
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  PetscCall(DMDAVecGetArrayDOF(dm, u, &field));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++)
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++) field[j][i][TEMPERATURE] = cavity->hot_wall * i / (grid.mx - 1);
  PetscCall(DMDAVecRestoreArrayDOF(dm, u, &field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscScalar   p[CAVITY_PARAMETERS] = {[GRASHOF] = 1, [PRANDTL] = 1};
  PetscInt      steps;
  SkuaResidual  residual;
  DMDALocalInfo grid;
  SNES          snes;
  DM            dm;
  Vec           u;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(CreateGrid(&dm));
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  p[LID_VELOCITY] = 1 / ((PetscReal)grid.mx * (PetscReal)grid.my);
  PetscCall(PetscOptionsGetScalar(NULL, NULL, "-lidvelocity", &p[LID_VELOCITY], NULL));
  PetscCall(PetscOptionsGetScalar(NULL, NULL, "-grashof", &p[GRASHOF], NULL));
  PetscCall(PetscOptionsGetScalar(NULL, NULL, "-prandtl", &p[PRANDTL], NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "lid velocity = %g, prandtl # = %g, grashof # = %g\n", p[LID_VELOCITY], p[PRANDTL], p[GRASHOF]));
  const Cavity cavity = {.hot_wall = p[GRASHOF] > 0};

  PetscCall(SkuaResidualCreateDMDA(dm, &cavity_flow, &residual));
  PetscCall(SkuaResidualSetConstants(residual, &cavity, sizeof(cavity)));
  PetscCall(SkuaResidualSetParameters(residual, CAVITY_PARAMETERS, p));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, dm));
  PetscCall(SkuaSNESSetResidual(snes, residual));
  PetscCall(SNESSetFromOptions(snes));

  PetscCall(DMCreateGlobalVector(dm, &u));
  PetscCall(SetInitialGuess(dm, &cavity, u));
  PetscCall(SNESSolve(snes, NULL, u));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Number of SNES iterations = %" PetscInt_FMT "\n", steps));

  PetscCall(VecDestroy(&u));
  PetscCall(SNESDestroy(&snes));
  PetscCall(SkuaResidualDestroy(&residual));
  PetscCall(DMDestroy(&dm));
  PetscCall(PetscFinalize());
  return 0;
}
