/* A program that selects another GPU than Skua's, played on the simulated one. cuda_program.cpp does the same on a card. */
#include "interop/runtime/simulated_selection.h"
#include "support/solves.h"

#ifdef SKUA_SIMULATE_GPU

enum { NONE = -1, PROGRAMS = 5, ANOTHER = 6 };

/* Before Skua starts, and for all tests. So any of them aborts if it reaches the device without selecting it. */
__attribute__((constructor)) static void SelectAnotherDevice(void)
{
  skua_select_simulated_device(PROGRAMS);
}

static int DeviceAfterASolve(void)
{
  Mat A[SIDES];

  MatTwins((Shape){STENCIL, 100, 100, 10}, 1, A);
  const int64_t launches = skua_launches();
  AssertSameSolve(A, "-ksp_type cg -pc_type jacobi");
  assert_true(skua_launches() > launches);
  DestroyMatTwins(A);
  return skua_simulated_device();
}

TEST(a_program_keeps_the_device_that_it_selects_before_or_between_solves)
{
  assert_int_equal(DeviceAfterASolve(), PROGRAMS);
  skua_select_simulated_device(ANOTHER);
  assert_int_equal(DeviceAfterASolve(), ANOTHER);
  skua_select_simulated_device(PROGRAMS);
}

TEST(a_program_that_selects_no_device_gets_skuas)
{
  skua_select_simulated_device(NONE);
  assert_int_equal(DeviceAfterASolve(), SkuaDeviceInUse());
  skua_select_simulated_device(PROGRAMS);
}

#endif
