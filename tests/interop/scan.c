#include "interop/primitives/scan.h"
#include "support/vectors.h"

static PetscErrorCode ScanIndices(PetscInt n, bool inclusive, PetscInt array[], PetscInt *total)
{
  PetscInt *device;

  PetscFunctionBeginUser;
  PetscCall(SkuaMalloc(NULL, n, &device));
  PetscCall(SkuaCopyToDevice(device, array, n * sizeof(*array)));
  const skua_status status = skua_scan_indices(n, inclusive, device, device, total);
  PetscCall(SkuaCopyToHost(array, device, n * sizeof(*array)));
  PetscCall(SkuaFree(device));
  SkuaCallDevice(NULL, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The last length takes three levels of chunks on every back end. */
TEST(integers_are_scanned_inclusively_and_exclusively)
{
  const PetscInt sizes[] = {0, 1, 31, 32, 33, 256, 257, 2048, 2049, 4200001};

  FOR_EACH (n, sizes) {
    for (int inclusive = 0; inclusive < 2; inclusive++) {
      PetscInt *array, total = -1, sum = 0, wrong = 0;

      OK(PetscMalloc1(*n, &array));
      for (PetscInt i = 0; i < *n; i++) array[i] = i % 11;
      OK(ScanIndices(*n, inclusive, array, &total));
      for (PetscInt i = 0; i < *n; sum += i++ % 11) wrong += array[i] != (inclusive ? sum + i % 11 : sum);
      assert_int_equal(wrong, 0);
      assert_int_equal(total, sum);
      OK(PetscFree(array));
    }
  }
}

TEST(a_total_beyond_32_bits_asks_for_64_bit_indices)
{
  PetscInt counts[] = {1 << 30, 1 << 30, 1 << 30}, total = 0;

  if (sizeof(PetscInt) == 4) FAILS_WITH("64-bit indices", ScanIndices(3, false, counts, &total));
  else {
    OK(ScanIndices(3, false, counts, &total));
    assert_int_equal(total, 3LL << 30);
  }
}
