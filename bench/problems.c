#include "graphs.h"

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

static PetscErrorCode Fill(const Graph *graph, PetscInt m, PetscInt bs, Coupling coupling, Mat *A)
{
  PetscInt     nodes = graph->nodes, local = PETSC_DECIDE, end, *start, *column, count = 0;
  PetscScalar *value;

  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &nodes));
  PetscCallMPI(MPI_Scan(&local, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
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
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, bs * local, bs * local, bs * nodes, bs * nodes));
  PetscCall(MatSetBlockSize(*A, bs));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocationCSR(*A, start, column, value));
  PetscCall(MatMPIAIJSetPreallocationCSR(*A, start, column, value));
  PetscCall(PetscFree3(start, column, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetRigidBodyModes(Mat A, PetscInt m)
{
  MatNullSpace modes;
  PetscScalar *x;
  PetscInt     first, end;
  Vec          coordinates;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &coordinates, NULL));
  PetscCall(VecGetOwnershipRange(coordinates, &first, &end));
  PetscCall(VecGetArray(coordinates, &x));
  for (PetscInt i = first; i < end; i += 3)
    for (PetscInt d = 0, rest = i / 3; d < 3; d++, rest /= m) x[i - first + d] = (PetscScalar)(rest % m);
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
  Graph           graph;

  PetscFunctionBeginUser;
  if (!strcmp(name, "stencil7")) PetscCall(GridGraph(m, PETSC_FALSE, &graph));
  else if (!strcmp(name, "stencil27") || elastic) PetscCall(GridGraph(m, PETSC_TRUE, &graph));
  else if (!strcmp(name, "mesh") || blocked) PetscCall(MeshGraph(m, &graph));
  else if (!strcmp(name, "powerlaw")) PetscCall(PowerLawGraph(m, &graph));
  else SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "There is no problem %s; bench/problems.h lists them", name);
  PetscCall(Fill(&graph, m, elastic || blocked ? 3 : 1, elastic ? Elasticity : Diffusion, A));
  PetscCall(FreeGraph(&graph));
  if (elastic) PetscCall(SetRigidBodyModes(*A, m));
  PetscFunctionReturn(PETSC_SUCCESS);
}
