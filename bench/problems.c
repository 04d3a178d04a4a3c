#include "graphs.h"
#include "stencils.h"

#include <complex.h>

/* Gives entry (a, b) of the block that couples nodes p and q. */
typedef PetscScalar (*Coupling)(const Graph *graph, PetscInt m, PetscInt p, PetscInt q, PetscInt a, PetscInt b);

static PetscScalar Conductance(PetscInt p, PetscInt q)
{
  return 0.5 + 2 * Uniform((uint64_t)p + q);
}

/* A weighted graph Laplacian, made definite by a small mass. In blocks, it is multiplied by a definite 3x3 matrix. */
static PetscScalar Diffusion(const Graph *graph, PETSC_UNUSED PetscInt m, PetscInt p, PetscInt q, PetscInt a, PetscInt b)
{
  PetscScalar entry = p == q ? 1e-3 : -Conductance(p, q);

  for (PetscInt k = graph->start[p]; p == q && k < graph->start[p + 1]; k++)
    if (graph->neighbour[k] != p) entry += Conductance(p, graph->neighbour[k]);
  return a == b ? entry : entry / 4;
}

static PetscScalar Helmholtz(const Graph *graph, PetscInt m, PetscInt p, PetscInt q, PetscInt a, PetscInt b)
{
  const PetscScalar squared_wave_number = (PetscScalar)(0.6 + 0.1 * I);

  return Diffusion(graph, m, p, q, a, b) - (p == q ? squared_wave_number : 0);
}

/* The integral of d_a N_p times d_b N_q over the grid, which has a factor for each axis: an integral of two hat functions. */
static PetscScalar GradientIntegral(PetscInt m, PetscInt p, PetscInt q, PetscInt a, PetscInt b)
{
  PetscScalar integral = 1;

  for (PetscInt d = 0; d < 3; d++, p /= m, q /= m) {
    const PetscInt i = p % m, step = q % m - i, left = i > 0, right = i < m - 1;

    if (d == a && d == b) integral *= step ? -1 : left + right;
    else if (d == a) integral *= step ? -0.5 * step : 0.5 * (left - right);
    else if (d == b) integral *= step ? 0.5 * step : 0.5 * (left - right);
    else integral *= step ? 1.0 / 6 : (left + right) / 3.0;
  }
  return integral;
}

/* With both Lame constants 1. The face z = 0 is held by stiff springs. */
static PetscScalar Elasticity(PETSC_UNUSED const Graph *graph, PetscInt m, PetscInt p, PetscInt q, PetscInt a, PetscInt b)
{
  PetscScalar entry = GradientIntegral(m, p, q, a, b) + GradientIntegral(m, p, q, b, a);

  for (PetscInt d = 0; d < 3 && a == b; d++) entry += GradientIntegral(m, p, q, d, d);
  return entry + (p == q && a == b && p < m * m ? 10 : 0);
}

/* This rank has `local` nodes, up to `end`. */
static PetscErrorCode ShareNodes(PetscInt nodes, PetscInt *local, PetscInt *end)
{
  PetscFunctionBeginUser;
  *local = PETSC_DECIDE;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, local, &nodes));
  PetscCallMPI(MPI_Scan(local, end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateFromRows(PetscInt rows, PetscInt bs, const PetscInt start[], const PetscInt column[], const PetscScalar value[],
                                     Mat *A)
{
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, bs));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocationCSR(*A, start, column, value));
  PetscCall(MatMPIAIJSetPreallocationCSR(*A, start, column, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fill(const Graph *graph, PetscInt m, PetscInt bs, Coupling coupling, Mat *A)
{
  PetscInt     local = 0, end = 0, *start, *column, count = 0;
  PetscScalar *value;

  PetscFunctionBeginUser;
  PetscCall(ShareNodes(graph->nodes, &local, &end));
  const size_t entries = (size_t)(graph->start[end] - graph->start[end - local]) * bs * bs;
  PetscCall(PetscMalloc3(bs * local + 1, &start, entries, &column, entries, &value));
  start[0] = 0;
  for (PetscInt row = 0; row < bs * local; row++) {
    const PetscInt p = end - local + row / bs;

    for (PetscInt k = graph->start[p]; k < graph->start[p + 1]; k++)
      for (PetscInt b = 0; b < bs; b++, count++) {
        column[count] = bs * graph->neighbour[k] + b;
        value[count]  = coupling(graph, m, p, graph->neighbour[k], row % bs, b);
      }
    start[row + 1] = count;
  }
  PetscCall(CreateFromRows(bs * local, bs, start, column, value, A));
  PetscCall(PetscFree3(start, column, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const char *name;
  Equation   *equation;
  PetscInt    bs, reach, most; /* `most` bounds the nodes that one is coupled to */
} Discretisation;

static const Discretisation discretisations[] = {
    {"diffusion", SmoothDiffusion, 1, 1, 7}, {"jumps", JumpingDiffusion, 1, 1, 7}, {"anisotropic", AnisotropicDiffusion, 1, 1, 7},
    {"convection", Convection, 1, 1, 7},     {"linear", LinearElements, 1, 1, 15}, {"quadratic", QuadraticElements, 1, 2, 65},
    {"solid", ElasticElements, 3, 1, 15},
};

static PetscErrorCode Discretise(const Discretisation *kind, PetscInt m, Mat *A)
{
  const PetscInt bs = kind->bs, reach = kind->reach, width = 2 * reach + 1, slots = width * width * width;
  PetscInt       local = 0, end = 0, *start, *column, count = 0, row = 0, step[MOST_SLOTS];
  PetscScalar   *value;
  Stencil        stencil = {.reach = reach};

  PetscFunctionBeginUser;
  PetscCheck(m > reach && (m - 1) % reach == 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "The problem %s needs %s above %" PetscInt_FMT ", not %" PetscInt_FMT, kind->name, reach > 1 ? "an odd side" : "a side", reach,
             m);
  PetscCall(ShareNodes(m * m * m, &local, &end));
  const size_t room = (size_t)local * kind->most * bs * bs;
  PetscCall(PetscMalloc3(bs * local + 1, &start, room, &column, room, &value));
  for (PetscInt s = 0; s < slots; s++) step[s] = ((s / width / width - reach) * m + s / width % width - reach) * m + s % width - reach;
  start[0] = 0;
  for (PetscInt p = end - local; p < end; p++) {
    memset(stencil.used, 0, sizeof(stencil.used));
    kind->equation(m, (PetscInt[3]){p % m, p / m % m, p / m / m}, &stencil);
    for (PetscInt a = 0; a < bs; a++) {
      for (PetscInt s = 0; s < slots; s++)
        for (PetscInt b = 0; b < bs && stencil.used[s]; b++, count++) {
          column[count] = bs * (p + step[s]) + b;
          value[count]  = stencil.block[s][a][b];
        }
      start[++row] = count;
    }
  }
  PetscCall(CreateFromRows(row, bs, start, column, value, A));
  PetscCall(PetscFree3(start, column, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void GridVertex(PETSC_UNUSED PetscInt m, const PetscInt at[3], PetscReal x[3])
{
  for (PetscInt d = 0; d < 3; d++) x[d] = at[d];
}

static PetscErrorCode SetRigidBodyModes(Mat A, PetscInt m, void (*vertex)(PetscInt, const PetscInt[3], PetscReal[3]))
{
  MatNullSpace modes;
  PetscScalar *x;
  PetscInt     first, end;
  Vec          coordinates;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &coordinates, NULL));
  PetscCall(VecGetOwnershipRange(coordinates, &first, &end));
  PetscCall(VecGetArray(coordinates, &x));
  for (PetscInt p = first / 3; p < end / 3; p++) {
    PetscReal at[3];

    vertex(m, (PetscInt[3]){p % m, p / m % m, p / m / m}, at);
    for (int d = 0; d < 3; d++) x[3 * p + d - first] = at[d];
  }
  PetscCall(VecRestoreArray(coordinates, &x));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetNearNullSpace(A, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateProblem(const char *name, PetscInt m, Mat *A)
{
  const PetscBool elastic = (PetscBool)!strcmp(name, "elasticity"), blocked = (PetscBool)!strcmp(name, "mesh3");
  const PetscBool waves = (PetscBool)!strcmp(name, "helmholtz");
  Graph           graph;

  PetscFunctionBeginUser;
  for (size_t k = 0; k < sizeof(discretisations) / sizeof(*discretisations); k++) {
    if (strcmp(name, discretisations[k].name) != 0) continue;
    PetscCall(Discretise(&discretisations[k], m, A));
    if (discretisations[k].bs == 3) PetscCall(SetRigidBodyModes(*A, m, MovedVertex));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!strcmp(name, "stencil7") || waves) PetscCall(GridGraph(m, PETSC_FALSE, &graph));
  else if (!strcmp(name, "stencil27") || elastic) PetscCall(GridGraph(m, PETSC_TRUE, &graph));
  else if (!strcmp(name, "mesh") || blocked) PetscCall(MeshGraph(m, &graph));
  else if (!strcmp(name, "powerlaw")) PetscCall(PowerLawGraph(m, &graph));
  else SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "There is no problem %s; bench/problems.h lists them", name);
  PetscCall(Fill(&graph, m, elastic || blocked ? 3 : 1, elastic ? Elasticity : waves ? Helmholtz : Diffusion, A));
  PetscCall(FreeGraph(&graph));
  if (elastic) PetscCall(SetRigidBodyModes(*A, m, GridVertex));
  PetscFunctionReturn(PETSC_SUCCESS);
}
