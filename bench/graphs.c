#include "graphs.h"

PetscReal Uniform(uint64_t key)
{
  for (int round = 0; round < 3; round++) key = (key ^ key >> 31 ^ 0x5bd1e995U) * 0xd6e8feb86659fd93U;
  return (PetscReal)(key >> 11) * 0x1p-53;
}

static PetscErrorCode NewGraph(PetscInt nodes, size_t room, Graph *graph)
{
  PetscFunctionBeginUser;
  graph->nodes = nodes;
  PetscCall(PetscMalloc1(nodes + 1, &graph->start));
  PetscCall(PetscMalloc1(room, &graph->neighbour));
  graph->start[0] = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FreeGraph(Graph *graph)
{
  PetscFunctionBeginUser;
  PetscCall(PetscFree(graph->start));
  PetscCall(PetscFree(graph->neighbour));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Joins the points that are within `radius`. There is one in each cell of a grid, up to `jitter` from its corner. */
static PetscErrorCode JoinPoints(PetscInt m, PetscReal jitter, PetscReal radius, Graph *graph)
{
  const PetscInt nodes = m * m * m, reach = (PetscInt)(radius + jitter), most = (2 * reach + 1) * (2 * reach + 1) * (2 * reach + 1);
  const size_t   room = (size_t)nodes * (jitter ? 20 : most) + most;
  float(*point)[3];
  PetscInt count = 0;

  PetscFunctionBeginUser;
  PetscCall(NewGraph(nodes, room, graph));
  PetscCall(PetscMalloc1(nodes, &point));
  for (PetscInt p = 0; p < nodes; p++)
    for (PetscInt d = 0, rest = p; d < 3; d++, rest /= m)
      point[p][d] = (float)((PetscReal)(rest % m) + jitter * Uniform(3 * (uint64_t)p + d));
  for (PetscInt p = 0; p < nodes; p++) {
    const PetscInt x = p % m, y = p / m % m, z = p / m / m;

    PetscCheck((size_t)count + most <= room, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The mesh is denser than planned");
    for (PetscInt k = PetscMax(z - reach, 0); k <= PetscMin(z + reach, m - 1); k++)
      for (PetscInt j = PetscMax(y - reach, 0); j <= PetscMin(y + reach, m - 1); j++)
        for (PetscInt i = PetscMax(x - reach, 0); i <= PetscMin(x + reach, m - 1); i++) {
          const PetscInt q = (k * m + j) * m + i;

          graph->neighbour[count] = q;
          count += PetscSqr(point[p][0] - point[q][0]) + PetscSqr(point[p][1] - point[q][1]) + PetscSqr(point[p][2] - point[q][2]) <=
                   radius * radius;
        }
    graph->start[p + 1] = count;
  }
  PetscCall(PetscFree(point));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GridGraph(PetscInt m, PetscBool box, Graph *graph)
{
  return JoinPoints(m, 0, box ? 1.8 : 1.1, graph);
}

/* A radius of 1.53 cells gives a node the 14 neighbours that it has in a tetrahedral mesh. The nodes are numbered breadth first. */
PetscErrorCode MeshGraph(PetscInt m, Graph *graph)
{
  PetscInt *order, *number, numbered = 0, unreached = 0;
  Graph     cells;

  PetscFunctionBeginUser;
  PetscCall(JoinPoints(m, 1, 1.53, &cells));
  PetscCall(NewGraph(cells.nodes, cells.start[cells.nodes], graph));
  PetscCall(PetscMalloc2(cells.nodes, &order, cells.nodes, &number));
  for (PetscInt p = 0; p < cells.nodes; p++) number[p] = -1;
  for (PetscInt row = 0; row < cells.nodes; row++) {
    PetscInt count = graph->start[row];

    for (; numbered == row; unreached++)
      if (number[unreached] < 0) order[number[unreached] = numbered++] = unreached;
    for (PetscInt k = cells.start[order[row]]; k < cells.start[order[row] + 1]; k++) {
      const PetscInt q = cells.neighbour[k];

      if (number[q] < 0) order[number[q] = numbered++] = q;
      graph->neighbour[count++] = number[q];
    }
    graph->start[row + 1] = count;
    PetscCall(PetscSortInt(count - graph->start[row], graph->neighbour + graph->start[row]));
  }
  PetscCall(PetscFree2(order, number));
  PetscCall(FreeGraph(&cells));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt ParetoLength(PetscInt row, PetscInt nodes)
{
  return 1 + (PetscInt)fmin(nodes / 4.0, 4 * pow(Uniform(row) + 1e-12, -0.75));
}

PetscErrorCode PowerLawGraph(PetscInt m, Graph *graph)
{
  const PetscInt nodes = m * m * m;
  size_t         room  = 0;

  PetscFunctionBeginUser;
  for (PetscInt row = 0; row < nodes; row++) room += ParetoLength(row, nodes);
  PetscCall(NewGraph(nodes, room, graph));
  for (PetscInt row = 0; row < nodes; row++) {
    PetscInt *neighbour = graph->neighbour + graph->start[row], count = ParetoLength(row, nodes);

    for (PetscInt k = 0; k < count; k++) neighbour[k] = k ? (PetscInt)(nodes * Uniform((uint64_t)nodes * k + row)) : row;
    PetscCall(PetscSortRemoveDupsInt(&count, neighbour));
    graph->start[row + 1] = graph->start[row] + count;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
