#include "interop/vector/elementwise.h"
#include "support/vectors.h"

#include <petscdmda.h>

static void AssertNorm1(Vec v, PetscReal expected)
{
  PetscReal norm;

  OK(VecNorm(v, NORM_1, &norm));
  ASSERT_CLOSE(norm, expected, 1e-14);
}

static PetscInt LocalSize(Vec v)
{
  PetscInt n;

  OK(VecGetLocalSize(v, &n));
  return n;
}

/* Entries first, first + step, ... of this rank's part. */
static IS LocalStride(Vec v, PetscInt count, PetscInt first, PetscInt step)
{
  PetscInt start;
  IS       is;

  OK(VecGetOwnershipRange(v, &start, NULL));
  OK(ISCreateStride(PETSC_COMM_WORLD, count, start + first, step, &is));
  return is;
}

TEST(each_side_sees_the_others_last_write)
{
  Vec                v = RandomVec(VECSKUA, 90, 1);
  const PetscScalar *read;
  PetscScalar       *array;

  OK(SkuaVecGetDeviceArrayWrite(v, &array));
  OK(skua_fill_strided(LocalSize(v), 1, 2, array));
  OK(SkuaVecRestoreDeviceArrayWrite(v, &array));
  OK(VecGetArrayRead(v, &read));
  ASSERT_CLOSE(read[3], 2, 0);
  OK(VecRestoreArrayRead(v, &read));
  AssertNorm1(v, 180);
  OK(VecScale(v, 2));
  OK(VecGetArrayWrite(v, &array));
  array[0] += 1; /* hypre's interface reads what it asked to write */
  OK(VecRestoreArrayWrite(v, &array));
  AssertNorm1(v, 360 + Ranks());
  OK(VecDestroy(&v));
}

TEST(reading_on_the_device_leaves_the_host_copy_valid)
{
  Vec                v = RandomVec(VECSKUA, 90, 1), plain = RandomVec(VECSTANDARD, 90, 1), seen = RandomVec(VECSKUA, 90, 2);
  const PetscScalar *read;
  PetscScalar       *array;

  OK(SkuaVecGetDeviceArrayRead(v, &read));
  OK(SkuaVecGetDeviceArrayWrite(seen, &array));
  OK(skua_elementwise(LocalSize(v), &(skua_operation){.formula = SKUA_COPY, .in = {read}, .out = array}));
  OK(SkuaVecRestoreDeviceArrayWrite(seen, &array));
  OK(SkuaVecRestoreDeviceArrayRead(v, &read));
  const PetscInt64 before = Copies();
  ASSERT_SAME_VEC(v, plain, 0);
  assert_int_equal(Copies(), before);
  ASSERT_SAME_VEC(seen, plain, 0);
  OK(VecDestroy(&v));
  OK(VecDestroy(&plain));
  OK(VecDestroy(&seen));
}

TEST(a_copy_is_made_once_and_only_for_the_stale_side)
{
  const PetscInt64   start = Copies(), each = skua_settings.separate;
  Vec                v = RandomVec(VECSKUA, 90, 1), fresh;
  const PetscScalar *read;

  OK(VecDuplicate(v, &fresh));
  OK(VecAXPY(fresh, 2, v));
  OK(VecAXPY(fresh, 2, v));
  assert_int_equal(Copies() - start, each);
  for (int twice = 0; twice < 2; twice++) {
    OK(VecGetArrayRead(fresh, &read));
    OK(VecRestoreArrayRead(fresh, &read));
    OK(VecAXPY(v, 1, fresh));
  }
  assert_int_equal(Copies() - start, 2 * each);
  OK(VecDestroy(&v));
  OK(VecDestroy(&fresh));
}

TEST(a_large_new_vector_is_zero_on_whichever_side_is_used_first)
{
  const PetscInt length = 3 * 60000;
  Vec            model[SIDES], v[SIDES];
  PetscInt       block_size;

  ON_BOTH (s) {
    OK(VecCreate(PETSC_COMM_WORLD, &model[s]));
    OK(VecSetBlockSize(model[s], 3));
    OK(VecSetSizes(model[s], PETSC_DECIDE, length));
    OK(VecSetType(model[s], s == SKUA ? VECSKUA : VECSTANDARD));
  }
  for (int first = 0; first < 3; first++) {
    ON_BOTH (s) {
      OK(VecDuplicate(model[s], &v[s]));
      if (first == 1) OK(VecShift(v[s], 1));
      if (first == 2) OK(VecSetValuesBlocked(v[s], 1, (PetscInt[]){59999}, (PetscScalar[]){1, 2, 3}, ADD_VALUES));
      OK(VecAssemblyBegin(v[s]));
      OK(VecAssemblyEnd(v[s]));
    }
    OK(VecGetBlockSize(v[SKUA], &block_size));
    assert_int_equal(block_size, 3);
    ASSERT_TWINS(v);
    DestroyTwins(v);
  }
  ASSERT_TWINS(model);
  DestroyTwins(model);
}

TEST(an_open_array_stays_live_through_device_operations)
{
  Vec                v = RandomVec(VECSKUA, 90, 1), sum = RandomVec(VECSKUA, 90, 2);
  const PetscScalar *read;
  PetscScalar       *array;

  OK(VecGetArray(v, &array));
  OK(VecSet(v, 1));
  ASSERT_CLOSE(array[1], 1, 0);
  array[1] = 5;
  OK(VecWAXPY(sum, 1, v, v));
  array[1] = 7;
  OK(VecAXPY(sum, 1, v));
  OK(VecRestoreArray(v, &array));
  AssertNorm1(sum, 270 + 14 * Ranks());

  OK(VecGetArrayRead(v, &read));
  OK(VecScale(v, 2));
  ASSERT_CLOSE(read[1], 14, 0);
  OK(VecRestoreArrayRead(v, &read));
  OK(VecDestroy(&v));
  OK(VecDestroy(&sum));
}

TEST(a_placed_array_is_used_and_the_own_one_comes_back)
{
  Vec         v        = RandomVec(VECSKUA, (PetscInt)2 * Ranks(), 1);
  PetscScalar placed[] = {1, 2}, *owned;

  OK(VecSet(v, 4));
  OK(VecPlaceArray(v, placed));
  OK(VecScale(v, 3));
  ASSERT_CLOSE(placed[1], 6, 0);
  placed[0] = 10;
  OK(VecShift(v, 1));
  ASSERT_CLOSE(placed[0], 11, 0);
  OK(VecResetArray(v));
  OK(VecShift(v, 1));
  AssertNorm1(v, 10 * Ranks());

  OK(VecPlaceArray(v, NULL));
  FAILS_WITH("has no array", SkuaVecGetDeviceArray(v, &owned));
  OK(VecResetArray(v));

  OK(PetscCalloc1(2, &owned));
  OK(VecReplaceArray(v, owned));
  OK(VecShift(v, 1));
  AssertNorm1(v, 2 * Ranks());
  OK(VecDestroy(&v));
}

TEST(set_values_reach_other_ranks_and_the_device)
{
  Vec v[SIDES];

  RandomTwins(50, 1, v);
  ON_BOTH (s) {
    OK(VecScale(v[s], 2));
    OK(VecSetValues(v[s], 2, (PetscInt[]){0, 49}, (PetscScalar[]){1, 2}, ADD_VALUES));
    OK(VecAssemblyBegin(v[s]));
    OK(VecAssemblyEnd(v[s]));
    OK(VecScale(v[s], 2));
  }
  ASSERT_TWINS(v);
  DestroyTwins(v);
}

TEST(derived_vectors_keep_the_type)
{
  Vec v = RandomVec(VECSKUA, 60, 1), w, *several;
  DM  dm;

  OK(VecDuplicate(v, &w));
  AssertType(w, VECSEQSKUA, VECMPISKUA);
  OK(VecDestroy(&w));
  OK(VecDuplicateVecs(v, 3, &several));
  AssertType(several[2], VECSEQSKUA, VECMPISKUA);
  OK(VecDestroyVecs(3, &several));
  for (PetscInt step = 1; step <= 2; step++) {
    IS is = LocalStride(v, 5, 1, step);

    OK(VecGetSubVector(v, is, &w));
    AssertType(w, VECSEQSKUA, VECMPISKUA);
    OK(VecRestoreSubVector(v, is, &w));
    OK(ISDestroy(&is));
  }
  OK(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 12, 1, 1, NULL, &dm));
  OK(DMSetVecType(dm, VECSKUA));
  OK(DMSetUp(dm));
  OK(DMCreateGlobalVector(dm, &w));
  AssertType(w, VECSEQSKUA, VECMPISKUA);
  OK(VecDestroy(&w));
  OK(DMDestroy(&dm));
  OK(VecDestroy(&v));
}

TEST(setting_the_same_type_again_keeps_the_values)
{
  Vec v[SIDES];

  RandomTwins(50, 1, v);
  ON_BOTH (s) OK(VecScale(v[s], 2));
  OK(VecSetType(v[SKUA], VECSKUA));
  ON_BOTH (s) OK(VecShift(v[s], 1));
  ASSERT_TWINS(v);
  DestroyTwins(v);
}

TEST(sub_vectors_write_through_to_their_vector)
{
  for (PetscInt step = 1; step <= 2; step++) {
    Vec       v[SIDES], part;
    PetscReal norm[SIDES];

    RandomTwins(3000, 1, v);
    IS is = LocalStride(v[PLAIN], 300, 7, step);
    ON_BOTH (s) {
      OK(VecScale(v[s], 2));
      OK(VecNorm(v[s], NORM_2, &norm[s]));
      const PetscInt64 copies = Copies();
      OK(VecGetSubVector(v[s], is, &part));
      OK(VecSet(part, 3));
      OK(VecRestoreSubVector(v[s], is, &part));
      OK(VecNorm(v[s], NORM_2, &norm[s]));
      if (step == 1) assert_int_equal(Copies(), copies);
      OK(VecGetSubVector(v[s], is, &part));
      OK(VecExp(part)); /* on the host */
      OK(VecRestoreSubVector(v[s], is, &part));
      OK(VecShift(v[s], 1));
    }
    ASSERT_CLOSE(norm[SKUA], norm[PLAIN], 1e-13);
    ASSERT_TWINS(v);
    OK(ISDestroy(&is));
    DestroyTwins(v);
  }
}

TEST(overlapping_sub_vectors_are_updated_in_order)
{
  Vec v[SIDES], low, high;

  RandomTwins(9000, 1, v);
  IS first = LocalStride(v[PLAIN], 2000, 0, 1), second = LocalStride(v[PLAIN], 2000, 700, 1);
  ON_BOTH (s) {
    OK(VecGetSubVector(v[s], first, &low));
    OK(VecGetSubVector(v[s], second, &high));
    OK(VecScale(low, 2));
    OK(VecShift(high, 1));
    OK(VecScale(low, 3));
    OK(VecRestoreSubVector(v[s], second, &high));
    OK(VecRestoreSubVector(v[s], first, &low));
  }
  ASSERT_TWINS(v);
  OK(ISDestroy(&first));
  OK(ISDestroy(&second));
  DestroyTwins(v);
}

TEST(a_local_vector_of_either_type_writes_through)
{
  const VecType types[] = {VECSEQ, VECSEQSKUA};

  FOR_EACH (type, types) {
    Vec v = RandomVec(VECSKUA, 60, 1), local;

    OK(VecCreate(PETSC_COMM_SELF, &local));
    OK(VecSetSizes(local, LocalSize(v), PETSC_DETERMINE));
    OK(VecSetType(local, *type));
    OK(VecSet(local, 9));
    OK(VecSet(v, 1));
    const PetscInt64 copies = Copies();
    OK(VecGetLocalVector(v, local));
    OK(VecScale(local, 2));
    OK(VecRestoreLocalVector(v, local));
    AssertNorm1(v, 120);
    OK(VecGetLocalVectorRead(v, local));
    AssertNorm1(local, 2.0 * LocalSize(v));
    OK(VecRestoreLocalVectorRead(v, local));
    AssertNorm1(local, 9.0 * LocalSize(v));
    if (type != types) assert_int_equal(Copies(), copies);
    OK(VecDestroy(&local));
    OK(VecDestroy(&v));
  }
}

TEST(a_column_of_a_dense_matrix_works_with_skua_vectors)
{
  Vec v = RandomVec(VECSKUA, 40, 1), twin = RandomVec(VECSTANDARD, 40, 1), column;
  Mat dense;

  OK(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 40, 3, NULL, &dense));
  if (PETSC_VERSION_LT(3, 20, 0)) OK(MatSetVecType(dense, VECSKUA)); /* later ones take only PETSc's own types */
  OK(VecScale(v, 2));
  OK(MatDenseGetColumnVec(dense, 1, &column));
  OK(VecCopy(v, column));
  OK(VecScale(column, 0.25));
  OK(MatDenseRestoreColumnVec(dense, 1, &column));
  OK(MatDenseGetColumnVecRead(dense, 1, &column));
  OK(VecAXPY(v, -2, column));
  OK(MatDenseRestoreColumnVecRead(dense, 1, &column));
  ASSERT_SAME_VEC(v, twin, 0);
  OK(MatDestroy(&dense));
  OK(VecDestroy(&v));
  OK(VecDestroy(&twin));
}
