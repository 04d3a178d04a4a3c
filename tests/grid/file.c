#include "support/grids.h"

#include <unistd.h>

typedef struct {
  char path[64];
} File;

/* An empty file of the test's own, which all ranks know. */
static File NewFile(void)
{
  File file = {"/tmp/skua-grid-XXXXXX"};

  if (Rank() == 0) assert_int_equal(close(mkstemp(file.path)), 0);
  OK(MPI_Bcast(file.path, sizeof(file.path), MPI_CHAR, 0, PETSC_COMM_WORLD));
  return file;
}

static void RemoveFile(const File *file)
{
  OK(MPI_Barrier(PETSC_COMM_WORLD));
  if (Rank() == 0) assert_int_equal(unlink(file->path), 0);
}

static PetscViewer Open(MPI_Comm comm, const char *path, PetscFileMode mode)
{
  PetscViewer viewer;

  OK(PetscViewerCreate(comm, &viewer));
  OK(PetscViewerSetType(viewer, PETSCVIEWERBINARY));
  OK(PetscViewerBinarySetSkipInfo(viewer, PETSC_TRUE));
  OK(PetscViewerFileSetMode(viewer, mode));
  OK(PetscViewerFileSetName(viewer, path));
  return viewer;
}

static void AssertSameGrid(SkuaGrid actual, SkuaGrid expected)
{
  const PetscInt *indices[2];
  PetscInt        dimension, count;
  Vec             nodes[2];

  OK(SkuaGridCreateNodes(actual, &nodes[0]));
  OK(SkuaGridCreateNodes(expected, &nodes[1]));
  PetscScalar *x = AllEntries(nodes[0]), *y = AllEntries(nodes[1]);
  OK(SkuaGridGetSizes(expected, &dimension, &count, NULL));
  OK(SkuaGridGetIndices(actual, &indices[0]));
  OK(SkuaGridGetIndices(expected, &indices[1]));
  assert_memory_equal(x, y, sizeof(*x) * count * dimension);
  assert_memory_equal(indices[0], indices[1], sizeof(PetscInt) * count * dimension);
  OK(PetscFree(x));
  OK(PetscFree(y));
  DESTROY_VECTORS(&nodes[0], &nodes[1]);
}

/* All ranks write all grids into one file, after a vector. They then read it together, and each by itself. */
TEST(saved_grids_come_back_bit_for_bit_on_any_number_of_ranks)
{
  const File  file   = NewFile();
  PetscViewer viewer = Open(PETSC_COMM_WORLD, file.path, FILE_MODE_WRITE);
  SkuaGrid    grids[RULES];
  Vec         coefficients[RULES], points = RandomPoints(rules[0], 3, 5, 1);

  OK(VecView(points, viewer));
  for (int r = 0; r < RULES; r++) {
    grids[r] = NewGrid(rules[r], 3, 2);
    if (r % 2) OK(SkuaGridSetBox(grids[r], (PetscReal[]){-1.1, -3, -2}, (PetscReal[]){1.7, 5, 2.3}));
    if (r % 3) OK(SkuaGridSetAxisWeights(grids[r], (PetscInt[]){2, 3, 2}));
    if (r % 4) OK(SkuaGridSetLevelLimits(grids[r], (PetscInt[]){-1, 2, 1}));
    if (r < PIECEWISE_RULES && r % 5 < 2) KeepSomeNodes(grids[r], r);
    coefficients[r] = RandomCoefficients(grids[r], r == 1 ? 2000 : 2, r);
    OK(r ? SkuaGridSave(grids[r], coefficients[r], viewer) : SkuaGridView(grids[r], viewer));
  }
  OK(PetscViewerDestroy(&viewer));
  OK(MPI_Barrier(PETSC_COMM_WORLD));
  for (int alone = 0; alone < 2; alone++) {
    const MPI_Comm comm = alone ? PETSC_COMM_SELF : PETSC_COMM_WORLD;
    SkuaGrid       grid;
    Vec            loaded;

    viewer = Open(comm, file.path, FILE_MODE_READ);
    OK(VecCreate(comm, &loaded));
    OK(VecLoad(loaded, viewer));
    OK(VecDestroy(&loaded));
    for (int r = 0; r < RULES; r++) {
      OK(SkuaGridLoad(viewer, &grid, &loaded));
      AssertSameGrid(grid, grids[r]);
      assert_int_equal(loaded != NULL, r > 0);
      if (loaded) {
        PetscScalar *actual = AllEntries(loaded), *expected = AllEntries(coefficients[r]);
        PetscInt     size;

        OK(VecGetSize(coefficients[r], &size));
        assert_memory_equal(actual, expected, sizeof(*actual) * size);
        OK(PetscFree(actual));
        OK(PetscFree(expected));
      }
      if (loaded && !alone) {
        Vec actual = Evaluated(grid, loaded, points, PETSC_FALSE), expected = Evaluated(grids[r], coefficients[r], points, PETSC_FALSE);

        ASSERT_SAME_VEC(actual, expected, 0);
        DESTROY_VECTORS(&actual, &expected);
      }
      OK(VecDestroy(&loaded));
      OK(SkuaGridDestroy(&grid));
    }
    FAILS_WITH("has been read to its end", SkuaGridLoad(viewer, &grid, NULL));
    OK(PetscViewerDestroy(&viewer));
  }
  for (int r = 0; r < RULES; r++) {
    OK(VecDestroy(&coefficients[r]));
    OK(SkuaGridDestroy(&grids[r]));
  }
  OK(VecDestroy(&points));
  RemoveFile(&file);
}

enum { BYTES_OF_VERSION_1 = 392 };

static void ReadBytes(const char *path, unsigned char bytes[BYTES_OF_VERSION_1 + 1])
{
  FILE *stream = fopen(path, "rb");

  assert_non_null(stream);
  assert_int_equal(fread(bytes, 1, BYTES_OF_VERSION_1 + 1, stream), BYTES_OF_VERSION_1);
  assert_int_equal(fclose(stream), 0);
}

static double Kept(const PetscReal x[])
{
  return x[0] * x[0] + x[1];
}

/* It has semi-localp of order 2 on [0, 2] x [-1, 3], with weights and limits, six nodes of its own, and two outputs of Kept(). */
TEST(the_kept_file_of_version_1_is_read_and_written_again_alike)
{
  const File    file   = NewFile();
  PetscViewer   viewer = Open(PETSC_COMM_WORLD, GRID_OF_VERSION_1, FILE_MODE_READ);
  unsigned char bytes[2][BYTES_OF_VERSION_1 + 1];
  SkuaGrid      grid;
  Vec           coefficients, odd = RowsOf(7, 1, NULL), points = RowsOf(3, 2, (PetscScalar[]){0.3, 2.5, 2, -1, 1.25, 0.1});

  OK(SkuaGridLoad(viewer, &grid, &coefficients));
  FAILS_WITH("is not open for writing", SkuaGridSave(grid, coefficients, viewer));
  OK(PetscViewerDestroy(&viewer));
  Vec actual = Evaluated(grid, coefficients, points, PETSC_FALSE), expected = SampleModel(Kept, points, 2);
  ASSERT_SAME_VEC(actual, expected, 10 * PETSC_MACHINE_EPSILON);
  viewer = Open(PETSC_COMM_WORLD, file.path, FILE_MODE_WRITE);
  FAILS_WITH("no positive multiple of the 6 columns", SkuaGridSave(grid, odd, viewer));
  FAILS_WITH("is not open for reading", SkuaGridLoad(viewer, &grid, NULL));
  OK(SkuaGridSave(grid, coefficients, viewer));
  OK(PetscViewerDestroy(&viewer));
  OK(MPI_Barrier(PETSC_COMM_WORLD));
  ReadBytes(GRID_OF_VERSION_1, bytes[0]);
  ReadBytes(file.path, bytes[1]);
  assert_memory_equal(bytes[0], bytes[1], BYTES_OF_VERSION_1);
  DESTROY_VECTORS(&coefficients, &odd, &points, &actual, &expected);
  OK(SkuaGridDestroy(&grid));
  RemoveFile(&file);
}

static void AssertRefused(const File *file, const void *bytes, size_t count, const char *words)
{
  SkuaGrid grid         = NULL;
  Vec      coefficients = NULL;

  if (Rank() == 0 && bytes) {
    FILE *stream = fopen(file->path, "wb");

    assert_true(stream && fwrite(bytes, 1, count, stream) == count && fclose(stream) == 0);
  }
  PetscViewer viewer = Open(PETSC_COMM_WORLD, file->path, FILE_MODE_READ);
  FAILS_WITH(words, SkuaGridLoad(viewer, &grid, &coefficients));
  assert_true(!grid && !coefficients);
  OK(PetscViewerDestroy(&viewer));
}

TEST(a_cut_damaged_or_foreign_grid_file_is_refused_with_the_cause)
{
  const File    file = NewFile();
  const size_t  used = skua_memory_used().now;
  unsigned char bytes[BYTES_OF_VERSION_1 + 1];
  SkuaGrid      grid;

  ReadBytes(GRID_OF_VERSION_1, bytes);
  AssertRefused(&file, bytes, 0, "is empty");
  AssertRefused(&file, bytes, 200, "ends within the grid's multi-indices");
  for (size_t n = 1; n < BYTES_OF_VERSION_1; n += 9 * (size_t)Ranks()) {
    AssertRefused(&file, bytes, n, "is cut short");
    bytes[n] ^= 0x40;
    AssertRefused(&file, bytes, BYTES_OF_VERSION_1, n < 8 ? "has no sparse grid" : "damaged");
    bytes[n] ^= 0x40;
  }
  bytes[15] = 2;
  AssertRefused(&file, bytes, BYTES_OF_VERSION_1, "version 2 of the format, and this Skua reads version 1");
  AssertRefused(&file, "TASMANIAN SG 8.2\n", 17, "that would begin with SKUAGRID");

  PetscViewer viewer = Open(PETSC_COMM_WORLD, file.path, FILE_MODE_WRITE);
  Vec         vector = RowsOf(4, 1, NULL);
  OK(VecView(vector, viewer));
  OK(PetscViewerDestroy(&viewer));
  OK(VecDestroy(&vector));
  AssertRefused(&file, NULL, 0, "but a PETSc vector");
  FAILS_WITH("by a binary viewer, and this one has the type ascii", SkuaGridLoad(PETSC_VIEWER_STDOUT_WORLD, &grid, NULL));
  assert_int_equal(skua_memory_used().now, used);
  RemoveFile(&file);
}
