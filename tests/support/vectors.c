#include "support/vectors.h"

const PetscInt lengths[] = {0, 1, 2, 31, 32, 33, 1025, 400009};

bool vectors_compared;

static Vec NewVec(VecType type, PetscInt length)
{
  Vec v;

  OK(VecCreate(PETSC_COMM_WORLD, &v));
  OK(VecSetSizes(v, PETSC_DECIDE, length));
  OK(VecSetType(v, type));
  return v;
}

void Randomize(Vec v, int seed)
{
  PetscScalar *array;
  PetscInt     first, end;

  OK(VecGetOwnershipRange(v, &first, &end));
  OK(VecGetArray(v, &array));
  for (PetscInt i = first; i < end; i++) array[i - first] = RandomScalar(seed, i);
  OK(VecRestoreArray(v, &array));
}

Vec RandomVec(VecType type, PetscInt length, int seed)
{
  Vec v = NewVec(type, length);

  Randomize(v, seed);
  return v;
}

void RandomTwins(PetscInt length, int seed, Vec twins[SIDES])
{
  twins[PLAIN] = RandomVec(VECSTANDARD, length, seed);
  twins[SKUA]  = RandomVec(VECSKUA, length, seed);
}

void DestroyTwins(Vec twins[SIDES])
{
  ON_BOTH (s) OK(VecDestroy(&twins[s]));
}

Vec VecOf(VecType type, PetscInt length, const PetscScalar entries[])
{
  Vec          v = NewVec(type, length);
  PetscScalar *array;
  PetscInt     first, end;

  OK(VecGetOwnershipRange(v, &first, &end));
  OK(VecGetArray(v, &array));
  for (PetscInt i = first; i < end; i++) array[i - first] = entries[i];
  OK(VecRestoreArray(v, &array));
  return v;
}

void MoveToDevice(Vec v)
{
  PetscScalar *array;

  OK(SkuaVecGetDeviceArray(v, &array));
  OK(SkuaVecRestoreDeviceArray(v, &array));
}

void ExpectSameVec(Vec actual, Vec expected, double tolerance, const char *file, int line)
{
  const PetscScalar *a, *e;
  PetscInt           n, expected_n;
  double             scale = 0;

  vectors_compared = true;
  OK(VecGetLocalSize(actual, &n));
  OK(VecGetLocalSize(expected, &expected_n));
  _assert_int_equal(n, expected_n, file, line);
  OK(VecGetArrayRead(actual, &a));
  OK(VecGetArrayRead(expected, &e));
  for (PetscInt i = 0; i < n; i++)
    if (isfinite(PetscAbsScalar(e[i]))) scale = fmax(scale, PetscAbsScalar(e[i]));
  OK(MPI_Allreduce(MPI_IN_PLACE, &scale, 1, MPI_DOUBLE, MPI_MAX, PetscObjectComm((PetscObject)expected)));
  for (PetscInt i = 0; i < n; i++) ExpectClose(a[i], e[i], tolerance, scale, file, line);
  OK(VecRestoreArrayRead(expected, &e));
  OK(VecRestoreArrayRead(actual, &a));
}

void AssertType(void *object, const char *on_one_rank, const char *on_several)
{
  const char *type;

  OK(PetscObjectGetType(object, &type));
  assert_string_equal(type, Ranks() == 1 ? on_one_rank : on_several);
}

PetscInt64 Copies(void)
{
  return skua_counters.to_device.copies + skua_counters.to_host.copies;
}

PetscInt64 CopiedBytes(void)
{
  return skua_counters.to_device.bytes + skua_counters.to_host.bytes;
}
