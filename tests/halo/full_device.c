#include "halo/halo.h"
#include "support/harness.h"

/* Each rank has one root, and a leaf of the next rank's. */
TEST(a_halo_that_meets_a_full_device_leaks_nothing)
{
  const size_t before = skua_memory_used().now;
  PetscSFNode  next   = {(Rank() + 1) % Ranks(), 0};
  SkuaHalo     halo   = NULL;
  PetscSF      sf;

  OK(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  OK(PetscSFSetGraph(sf, 1, 1, NULL, PETSC_COPY_VALUES, &next, PETSC_COPY_VALUES));
  skua_limit_memory(before + sizeof(PetscInt));
  FAILS_WITH("bytes asked for", SkuaHaloCreate(sf, &halo));
  skua_limit_memory(SIZE_MAX);
  assert_null(halo);
  assert_int_equal(skua_memory_used().now, before);
  OK(PetscSFDestroy(&sf));
}
