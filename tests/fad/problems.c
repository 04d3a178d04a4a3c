#include "fad/problems.h"

#include "cavity.h"
#include "elasticity.h"
#include "fad/meshes.h"
#include "fad/residuals.h"
#include "reaction.h"

#include <petscdmda.h>

extern const SkuaKernel cavity_flow, neo_hookean, population, test_line, test_box, test_bratu, test_load, test_diffusion, test_flux_2,
    test_load_on_plex;

void SetSmooth(Vec v, double mean, double amplitude, int seed)
{
  PetscInt     first, end, fields;
  PetscScalar *array;

  OK(VecGetOwnershipRange(v, &first, &end));
  OK(VecGetBlockSize(v, &fields));
  OK(VecGetArray(v, &array));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt node = i / fields, field = i % fields;

    array[i - first] = mean + amplitude * sin((0.2 + Hash(seed, field)) * node + 6 * Hash(seed + 1, field));
  }
  OK(VecRestoreArray(v, &array));
}

static void OnGrid(Problem *problem, int side, const SkuaKernel *kernel, PetscInt points, DMBoundaryType boundary, PetscInt auxiliary)
{
  const SkuaShape shape = kernel->shape;
  DM              dm, of_fields;

  OK(DMDACreate(PETSC_COMM_WORLD, &dm));
  OK(DMSetDimension(dm, shape.dimension));
  OK(DMDASetSizes(dm, points, shape.dimension > 1 ? points : 1, shape.dimension > 2 ? points - 1 : 1));
  OK(DMDASetBoundaryType(dm, boundary, shape.dimension == 2 ? boundary : DM_BOUNDARY_NONE, DM_BOUNDARY_NONE));
  OK(DMDASetDof(dm, shape.fields));
  OK(DMDASetStencilType(dm, shape.stencil == SKUA_BOX ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR));
  OK(DMDASetStencilWidth(dm, shape.width));
  OK(DMSetVecType(dm, side == SKUA ? VECSKUA : VECSTANDARD));
  OK(DMSetMatType(dm, side == SKUA ? MATAIJSKUA : MATAIJ));
  OK(DMSetUp(dm));
  OK(DMCreateGlobalVector(dm, &problem->u));
  OK(SkuaResidualCreateDMDA(dm, kernel, &problem->residual));
  problem->dm = dm;
  if (!auxiliary) return;
  OK(DMDACreateCompatibleDMDA(dm, auxiliary, &of_fields));
  OK(DMCreateGlobalVector(of_fields, &problem->fields));
  SetSmooth(problem->fields, 1, 0.3, 9);
  OK(SkuaResidualSetAuxiliary(problem->residual, problem->fields));
  OK(DMDestroy(&of_fields));
}

/* 2x2x2 skewed hexahedra, dealt to the ranks in turn, so that most of their unknowns are another rank's. Rank 0 fixes the bottom. */
static void OnHexahedra(Problem *problem, int side)
{
  PetscInt    unknowns[8 * ELEMENT_UNKNOWNS], fixed[27], k = 0;
  PetscScalar positions[8 * ELEMENT_UNKNOWNS], values[27];

  for (int e = Rank(); e < 8; e += Ranks())
    for (int a = 0; a < CORNERS; a++) {
      const int at[] = {(e & 1) + (a & 1), (e >> 1 & 1) + (a >> 1 & 1), (e >> 2) + (a >> 2)}, node = at[0] + 3 * at[1] + 9 * at[2];

      for (int d = 0; d < 3; d++, k++) {
        unknowns[k]  = 3 * node + d;
        positions[k] = at[d] + 0.2 * Hash(node, d);
      }
    }
  for (int i = 0; i < 27; i++) {
    fixed[i]  = i;
    values[i] = 0.05 * Hash(8, i);
  }
  problem->u = RandomVec(side == SKUA ? VECSKUA : VECSTANDARD, 81, 1);
  OK(SkuaResidualCreateElements(problem->u, &neo_hookean, k / ELEMENT_UNKNOWNS, unknowns, ELEMENT_UNKNOWNS, positions, &problem->residual));
  OK(SkuaResidualSetDirichlet(problem->residual, Rank() ? 0 : 27, fixed, values));
}

/* Quadratic triangles with a wall that is held and one that is not, and auxiliary fields of two degrees. */
static void OnPlex(Problem *problem, int side)
{
  const Box box = {2, 3, true, 0};

  problem->dm = NewBox(box, side);
  SetFields(problem->dm, box, (Field[]){{1, 2}, {0, 0}}, 2);
  Hold(problem->dm, 1, -1, Paraboloid, One, NULL);
  OK(DMCreateGlobalVector(problem->dm, &problem->u));
  problem->fields = NewAuxiliary(problem->dm, box, (Field[]){{1, 1}, {1, 0}, {0, 0}}, 2, (Profile *[]){Paraboloid, One});
  OK(SkuaResidualCreatePlex(problem->dm, &test_diffusion, NULL, 0, &problem->residual));
  OK(SkuaResidualSetAuxiliary(problem->residual, problem->fields));
  OK(SkuaResidualAddPlex(problem->residual, &test_flux_2, "walls", 2));
}

Problem NewProblem(ProblemName name, int side)
{
  const SkuaKernel *const kernels[] = {&cavity_flow, &neo_hookean, &population, &test_line, &test_line,
                                       &test_box,    &test_bratu,  &test_line,  &test_line, &test_diffusion};
  const PetscInt          points[] = {6, 0, 7, 17, 17, 4, 17, 17, 17, 0}, auxiliary[] = {0, 0, 1, 2, 2, 0, 1, 2, 2, 0};
  const PetscReal         constants[] = {0.7, -0.2, 0.4};
  Problem                 problem     = {.parameters = kernels[name]->shape.parameters, .p = {1.5, 1.1, 0.8}};

  const bool           is_periodic = name == REACTION || name == PERIODIC_LINE || name == BOX;
  const DMBoundaryType boundary    = is_periodic ? DM_BOUNDARY_PERIODIC : name == MIRRORED_LINE ? DM_BOUNDARY_MIRROR : DM_BOUNDARY_NONE;
  if (name == ELASTICITY) OnHexahedra(&problem, side);
  else if (name == PLEX) OnPlex(&problem, side);
  else OnGrid(&problem, side, kernels[name], points[name], boundary, auxiliary[name]);
  if (name == LOADED_LINE || name == PLEX) /* from the last rank, which owns neither unknown */
    OK(SkuaResidualAddElements(problem.residual, name == PLEX ? &test_load_on_plex : &test_load, Rank() == Ranks() - 1 ? 2 : 0,
                               (PetscInt[]){0, 3}, 1, (PetscScalar[]){2, 0.5}));
  OK(SkuaResidualSetConstants(problem.residual, constants, kernels[name]->constants_bytes));
  OK(SkuaResidualSetParameters(problem.residual, problem.parameters, problem.p));
  SetSmooth(problem.u, 0, name == ELASTICITY ? 0.1 : 0.8, (int)name);
  return problem;
}

void DestroyProblem(Problem *problem)
{
  OK(SkuaResidualDestroy(&problem->residual));
  OK(VecDestroy(&problem->u));
  OK(VecDestroy(&problem->fields));
  OK(DMDestroy(&problem->dm));
}

static PetscOptions pushed;

void PushOptions(const char *options)
{
  OK(PetscOptionsCreate(&pushed));
  InsertOptions(pushed, options);
  OK(PetscOptionsPush(pushed));
}

void PopOptions(void)
{
  OK(PetscOptionsPop());
  OK(PetscOptionsDestroy(&pushed));
}
