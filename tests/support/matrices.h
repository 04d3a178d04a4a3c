/* Matrices for tests: shapes that stress a layout, each as plain aij and as aijskua. */
#pragma once

#include "support/vectors.h"

typedef enum {
  SCATTERED, /* up to `per_row` entries anywhere; a fifth of the rows are empty, and the diagonal is not stored on purpose */
  TANGLED,   /* the diagonal, and up to `per_row` entries anywhere */
  STENCIL,   /* five points on a grid `per_row` wide, symmetric positive definite */
  MOSTLY_EMPTY,
  POWER_LAW,  /* rows of all lengths up to the number of columns */
  HUGE_ROW,   /* a tridiagonal matrix whose middle row is full */
  FAR_CORNER, /* a band, and a few entries too far from it for 16 bits */
  BLOCKS,     /* SCATTERED, with each entry a dense block of `per_row` by `per_row` */
} Kind;

typedef struct {
  Kind     kind;
  PetscInt rows, columns, per_row;
} Shape;

extern const Shape shapes[16];

Mat  NewMat(MatType type, Shape shape, int seed);
void MatTwins(Shape shape, int seed, Mat twins[SIDES]);
void DestroyMatTwins(Mat twins[SIDES]);
void Assemble(Mat A);

/* By multiplies of random vectors, plain and transposed. Those with the Skua twin must run on the device, and the others must not. */
#define ASSERT_SAME_ACTION(twins) ExpectSameAction((twins)[SKUA], (twins)[PLAIN], true, __FILE__, __LINE__)
void ExpectSameAction(Mat actual, Mat expected, bool on_device, const char *file, int line);

/* That, and the same pattern and values on the host. */
#define ASSERT_SAME_MAT(twins) ExpectSameMat((twins)[SKUA], (twins)[PLAIN], true, __FILE__, __LINE__)
void ExpectSameMat(Mat actual, Mat expected, bool on_device, const char *file, int line);

/* For a result of Skua's that has one of PETSc's types, and so multiplies on the host. */
#define ASSERT_SAME_HOST_MAT(twins) ExpectSameMat((twins)[SKUA], (twins)[PLAIN], false, __FILE__, __LINE__)

/* A has been made or edited on the device, so its mirror is up to date before any multiply. Where the device is the host, PETSc's own code
   does that work by design, and nothing is asserted: a test then shows only that the result is Skua's, and that its mirror follows. */
#define ASSERT_MADE_ON_DEVICE(A) ExpectMadeOnDevice(A, __FILE__, __LINE__)
void ExpectMadeOnDevice(Mat A, const char *file, int line);

/* Twins whose Skua half is on the device already, so that edits happen there. */
void MirroredTwins(Shape shape, int seed, Mat twins[SIDES]);

/* Bytes that go to the device in a multiply with A, beyond the halo: 0 if its mirror is up to date. */
PetscInt64 UploadForMultiply(Mat A);

/* A plain aij matrix with the entries of A that `map` keeps, and the values that it gives them. */
typedef bool (*EntryMap)(PetscInt row, PetscInt column, PetscScalar *value);
Mat MapEntries(Mat A, EntryMap map);
