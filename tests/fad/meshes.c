#include "fad/meshes.h"

enum { MOST_VERTICES = 128, MOST_CORNERS = 1024 };

/* A cube's corners have a bit for each axis. These are its cells, in PETSc's order of vertices. */
static const int segment[] = {0, 1}, square[] = {0, 1, 3, 2}, cube[] = {0, 2, 3, 1, 4, 5, 7, 6}, triangles[] = {0, 1, 3, 3, 2, 0};
static const int tetrahedra[] = {0, 3, 1, 7, 0, 1, 5, 7, 0, 2, 3, 7, 0, 6, 2, 7, 0, 5, 4, 7, 0, 4, 6, 7};

static void Label(DM dm, int dimension)
{
  PetscInt  first, end;
  PetscReal centre[3] = {0, 0, 0};

  OK(DMCreateLabel(dm, "walls"));
  OK(DMCreateLabel(dm, "halves"));
  OK(DMPlexGetHeightStratum(dm, 0, &first, &end));
  for (PetscInt cell = first; cell < end; cell++) OK(DMSetLabelValue(dm, "halves", cell, 1 + (2 * cell >= end)));
  if (first == end) return;
  OK(DMPlexGetHeightStratum(dm, 1, &first, &end));
  for (PetscInt face = first; face < end; face++) {
    if (dimension > 1) OK(DMPlexComputeCellGeometryFVM(dm, face, NULL, centre, NULL));
    else centre[0] = (PetscReal)(face - first) / (PetscReal)(end - first - 1);
    for (int wall = 0; wall < 2 * PetscMin(dimension, 3); wall++)
      if (fabs(centre[wall / 2] - wall % 2) < 1e-12) OK(DMSetLabelValue(dm, "walls", face, wall + 1));
  }
}

DM NewBox(Box box, int side)
{
  if (box.dimension < 1 || box.dimension > 3) abort();
  const int        n = box.dimension, line = box.side + 1, step[] = {1, line, line * line};
  const int        corners = box.is_simplex ? n + 1 : 1 << n, each = !box.is_simplex || n == 1 ? 1 : n == 2 ? 2 : 6;
  const int       *table    = n == 1 ? segment : n == 2 ? (box.is_simplex ? triangles : square) : box.is_simplex ? tetrahedra : cube;
  const int        vertices = Rank() ? 0 : step[n - 1] * line;
  PetscReal        x[3 * MOST_VERTICES];
  PetscInt         cells[MOST_CORNERS], length = 0;
  PetscPartitioner partitioner;
  DM               dm, distributed = NULL;

  assert_in_range(vertices, 0, MOST_VERTICES);
  for (int v = 0; v < vertices; v++) {
    bool is_inside = true, starts_cube = true;

    for (int d = 0; d < n; d++) {
      is_inside &= v / step[d] % line % box.side != 0;
      starts_cube &= v / step[d] % line < box.side;
    }
    for (int d = 0; d < n; d++) x[n * v + d] = (v / step[d] % line + is_inside * 0.3 * (Hash(v, d) - 0.5)) / box.side;
    for (int k = 0; starts_cube && k < each * corners; k++)
      cells[length++] = v + (table[k] & 1) + (table[k] >> 1 & 1) * step[1] + (table[k] >> 2) * step[2];
  }
  OK(DMPlexCreateFromCellListPetsc(PETSC_COMM_WORLD, n, length / corners, vertices, corners, PETSC_TRUE, cells, n, x, &dm));
  OK(DMGetCoordinatesLocalSetUp(dm));
  Label(dm, n);
  OK(DMPlexGetPartitioner(dm, &partitioner));
  OK(PetscPartitionerSetType(partitioner, PETSCPARTITIONERSIMPLE));
  OK(DMPlexDistribute(dm, box.overlap, NULL, &distributed));
  if (distributed) {
    OK(DMDestroy(&dm));
    dm = distributed;
  }
  OK(DMSetVecType(dm, side == SKUA ? VECSKUA : VECSTANDARD));
  OK(DMSetMatType(dm, side == SKUA ? MATAIJSKUA : MATAIJ));
  return dm;
}

void SetFields(DM dm, Box box, const Field fields[], int order)
{
  for (const Field *field = fields; field->components; field++) {
    PetscFE fe;

    OK(PetscFECreateLagrange(PETSC_COMM_SELF, box.dimension, field->components, (PetscBool)box.is_simplex, field->degree, order, &fe));
    OK(DMAddField(dm, NULL, (PetscObject)fe));
    OK(PetscFEDestroy(&fe));
  }
  OK(DMCreateDS(dm));
}

void Hold(DM dm, PetscInt wall, PetscInt component, Profile *values, Profile *rates, void *context)
{
  const PetscInt all[] = {1, 2, 3, 4, 5, 6};
  DMLabel        walls;

  OK(DMGetLabel(dm, "walls", &walls));
  OK(DMAddBoundary(dm, DM_BC_ESSENTIAL, "held", walls, wall ? 1 : 6, wall ? &wall : all, 0, component >= 0,
                   component >= 0 ? &component : NULL, (void (*)(void))values, (void (*)(void))rates, context, NULL));
}

Vec NewAuxiliary(DM dm, Box box, const Field fields[], int order, Profile *profiles[])
{
  Vec v;
  DM  clone;

  OK(DMClone(dm, &clone));
  SetFields(clone, box, fields, order);
  OK(DMCreateGlobalVector(clone, &v));
  OK(DMProjectFunction(clone, 1, profiles, NULL, INSERT_ALL_VALUES, v));
  OK(DMDestroy(&clone));
  return v;
}

PetscErrorCode Paraboloid(PetscInt dimension, PetscReal time, const PetscReal x[], PetscInt components, PetscScalar u[],
                          PETSC_UNUSED void *context)
{
  for (PetscInt c = 0; c < components; c++) {
    u[c] = time;
    for (PetscInt d = 0; d < dimension; d++) u[c] += x[d] * x[d];
  }
  return PETSC_SUCCESS;
}

PetscErrorCode One(PETSC_UNUSED PetscInt dimension, PETSC_UNUSED PetscReal time, PETSC_UNUSED const PetscReal x[], PetscInt components,
                   PetscScalar u[], PETSC_UNUSED void *context)
{
  for (PetscInt c = 0; c < components; c++) u[c] = 1;
  return PETSC_SUCCESS;
}
