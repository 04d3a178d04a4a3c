// A program with CUDA kernels, streams and a context of its own, which uses Skua's public functions alone.
#include <Kokkos_Macros.hpp>

#ifdef KOKKOS_ENABLE_CUDA

  #include "reaction.h"

  #include <petscdmda.h>
  #include <skua.h>

  #include <csetjmp>
  #include <cstdarg>
  #include <cuda.h>
  #include <dlfcn.h>
  #include <vector>

extern "C" {
  #include <cmocka.h>

extern const SkuaKernel population;
}

  #define OK(...) assert_int_equal((__VA_ARGS__), 0)

  // Looked up, so that the program links where there is no driver.
  #define DRIVER(function)  reinterpret_cast<decltype(&function)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), NAME_OF(function)))
  #define NAME_OF(function) #function

namespace {

constexpr int length = 1000;

// About 10 ms. Work that fails to wait for such a kernel is sure to overtake it.
constexpr long long slowly = 20000000;

__global__ void linger(long long clocks)
{
  for (const long long start = clock64(); clock64() - start < clocks;) {
  }
}

__global__ void fill(int n, PetscScalar value, PetscScalar *x)
{
  for (int i = 0; i < n; i++) x[i] = value;
}

__global__ void add_up(int n, const PetscScalar *x, PetscScalar *sum)
{
  *sum = 0;
  for (int i = 0; i < n; i++) *sum += x[i];
}

cudaStream_t skua_stream()
{
  void *stream = nullptr;
  OK(SkuaGetStream(&stream));
  return static_cast<cudaStream_t>(stream);
}

Vec constant_vector(PetscScalar value)
{
  Vec v;
  OK(VecCreate(PETSC_COMM_SELF, &v));
  OK(VecSetSizes(v, length, length));
  OK(VecSetType(v, VECSKUA));
  OK(VecSet(v, value));
  return v;
}

PetscScalar sum_of(Vec v)
{
  PetscScalar sum;
  OK(VecSum(v, &sum));
  return sum;
}

// Each row is (-1, 4, -1), or as much of that as fits.
Mat tridiagonal()
{
  Mat A;
  OK(MatCreate(PETSC_COMM_SELF, &A));
  OK(MatSetSizes(A, length, length, length, length));
  OK(MatSetType(A, MATAIJSKUA));
  OK(MatSeqAIJSetPreallocation(A, 3, nullptr));
  for (PetscInt i = 0; i < length; i++)
    for (PetscInt j = PetscMax(i - 1, 0); j < PetscMin(i + 2, length); j++) OK(MatSetValue(A, i, j, i == j ? 4 : -1, INSERT_VALUES));
  OK(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  OK(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  return A;
}

// A number that kernels write and the host reads.
struct Mapped {
  PetscScalar *value = nullptr;

  Mapped() { OK(cudaMallocHost(&value, sizeof *value)); }
  ~Mapped() { cudaFreeHost(value); }
};

// For a constant u, and so no diffusion, F = -3 u (1 - u / 4).
struct Growth {
  static constexpr int points = 64;

  DM           dm;
  Vec          u, f;
  SkuaResidual residual;

  Growth()
  {
    const PetscScalar rate = 3;
    OK(DMDACreate2d(PETSC_COMM_SELF, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DMDA_STENCIL_STAR, 8, 8, 1, 1, 1, 1, nullptr, nullptr,
                    &dm));
    OK(DMSetVecType(dm, VECSKUA));
    OK(DMSetUp(dm));
    OK(DMCreateGlobalVector(dm, &u));
    OK(DMCreateGlobalVector(dm, &f));
    OK(SkuaResidualCreateDMDA(dm, &population, &residual));
    OK(SkuaResidualSetParameters(residual, REACTION_PARAMETERS, &rate));
    OK(VecSet(u, 4));
    OK(SkuaResidualSetAuxiliary(residual, u));
  }

  ~Growth()
  {
    OK(SkuaResidualDestroy(&residual));
    OK(VecDestroy(&u));
    OK(VecDestroy(&f));
    OK(DMDestroy(&dm));
  }
};

// ---- Contexts

CUcontext current_context()
{
  CUcontext context;
  OK(DRIVER(cuCtxGetCurrent)(&context));
  return context;
}

void solve_and_evaluate_a_residual()
{
  Mat A = tridiagonal();
  Vec x = constant_vector(1), b = constant_vector(0);
  KSP ksp;
  OK(MatMult(A, x, b));
  OK(KSPCreate(PETSC_COMM_SELF, &ksp));
  OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetTolerances(ksp, 1e-12, 0, PETSC_DEFAULT, 100));
  OK(KSPSolve(ksp, b, x));
  assert_true(PetscAbs(sum_of(x) - length) < 1e-8);
  OK(KSPDestroy(&ksp));
  OK(MatDestroy(&A));
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));

  Growth growth;
  OK(VecSet(growth.u, 2));
  OK(SkuaResidualComputeFunction(growth.residual, growth.u, growth.f));
  assert_true(sum_of(growth.f) == -3 * Growth::points);
}

// Selecting a GPU makes one of its contexts current. So a second context stands in for a second GPU, and is on one if there is one.
// This test must be the first, because Skua starts in it.
void a_program_keeps_the_context_that_it_selects_before_or_between_solves(void ** /*state*/)
{
  const auto create =
      reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxCreate_v2"));
  CUcontext own[2];
  int       devices;
  OK(cudaGetDeviceCount(&devices));
  for (CUcontext &context : own) {
    OK(create(&context, 0, devices - 1));
    solve_and_evaluate_a_residual();
    assert_ptr_equal(current_context(), context);
  }
  for (CUcontext context : own) OK(DRIVER(cuCtxDestroy)(context));
}

void a_program_that_selects_no_device_gets_skuas(void ** /*state*/)
{
  CUcontext skuas;
  OK(DRIVER(cuCtxSetCurrent)(nullptr));
  solve_and_evaluate_a_residual();
  const CUcontext current = current_context();
  OK(DRIVER(cuStreamGetCtx)(skua_stream(), &skuas));
  assert_ptr_equal(current, skuas);
}

// ---- Graphs

// Runs the work once, so that it allocates what it needs, and then records it without running it.
template <class Work>
cudaGraphExec_t capture(const Work &work)
{
  cudaGraph_t     graph;
  cudaGraphExec_t ready;
  work();
  OK(cudaStreamBeginCapture(skua_stream(), cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(skua_stream(), &graph));
  OK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  OK(cudaGraphDestroy(graph));
  return ready;
}

void replay(cudaGraphExec_t graph, Vec written)
{
  PetscScalar *array;
  OK(SkuaVecGetDeviceArray(written, &array));
  OK(cudaGraphLaunch(graph, skua_stream()));
  OK(SkuaVecRestoreDeviceArray(written, &array));
}

// x += (b - A x) / 4, in numbers that need no rounding.
void steps_of_jacobi_are_captured_and_replayed(void ** /*state*/)
{
  constexpr int replays = 5;
  Mat           A       = tridiagonal();
  Vec           x = constant_vector(0), b = constant_vector(1), r = constant_vector(0);

  const cudaGraphExec_t graph = capture([&] {
    OK(MatMult(A, x, r));
    OK(VecAYPX(r, -1, b));
    OK(VecAXPY(x, 0.25, r));
  });
  for (int k = 0; k < replays; k++) replay(graph, x);

  std::vector<PetscScalar> expected(length + 2);
  for (int k = 0; k < 1 + replays; k++) {
    const auto old = expected;
    for (int i = 1; i <= length; i++) expected[i] = (1 + old[i - 1] + old[i + 1]) / 4;
  }
  const PetscScalar *actual;
  OK(VecGetArrayRead(x, &actual));
  assert_memory_equal(actual, &expected[1], length * sizeof *actual);
  OK(VecRestoreArrayRead(x, &actual));
  OK(cudaGraphExecDestroy(graph));
  OK(MatDestroy(&A));
  for (Vec v : {x, b, r}) OK(VecDestroy(&v));
}

void a_compiled_residual_is_captured_and_replayed(void ** /*state*/)
{
  Growth                growth;
  const cudaGraphExec_t graph = capture([&] { OK(SkuaResidualComputeFunction(growth.residual, growth.u, growth.f)); });
  OK(VecSet(growth.u, 2));
  replay(graph, growth.f);
  assert_true(sum_of(growth.f) == -3 * Growth::points);
  OK(cudaGraphExecDestroy(graph));
}

void a_norm_during_a_capture_fails_and_does_not_hang(void ** /*state*/)
{
  Vec                x      = constant_vector(1);
  const cudaStream_t stream = skua_stream();
  cudaGraph_t        graph;
  PetscReal          norm;
  OK(VecShift(x, 1));
  assert_true(sum_of(x) == 2 * length);
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  assert_int_equal(VecNorm(x, NORM_1, &norm), PETSC_ERR_GPU);
  OK(PetscPopErrorHandler());
  assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  assert_true(sum_of(x) == 2 * length);
  OK(VecDestroy(&x));
}

// ---- Default streams. A kernel's first launch can wait for the whole device, so each check runs twice.

template <class Check>
void on_each_default_stream(const Check &check)
{
  for (cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread})
    for (int round = 1; round <= 2; round++) check(stream, PetscScalar(round));
}

void delay(cudaStream_t stream)
{
  linger<<<1, 1, 0, stream>>>(slowly);
}

void skua_waits_for_a_default_stream_that_writes_a_vector(void ** /*state*/)
{
  on_each_default_stream([](cudaStream_t stream, PetscScalar value) {
    Vec          x = constant_vector(0);
    PetscScalar *array;
    OK(SkuaVecGetDeviceArray(x, &array));
    delay(stream);
    fill<<<1, 1, 0, stream>>>(length, value, array);
    OK(SkuaVecRestoreDeviceArray(x, &array));
    assert_true(sum_of(x) == value * length);
    OK(VecDestroy(&x));
  });
}

void a_default_stream_that_reads_a_vector_sees_neither_less_nor_more_of_skuas_work(void ** /*state*/)
{
  on_each_default_stream([](cudaStream_t stream, PetscScalar value) {
    const Mapped       sum;
    Vec                x = constant_vector(0);
    const PetscScalar *array;
    for (const bool skua_is_slow : {true, false}) {
      if (skua_is_slow) delay(skua_stream());
      OK(VecShift(x, value));
      OK(SkuaVecGetDeviceArrayRead(x, &array));
      if (!skua_is_slow) delay(stream);
      add_up<<<1, 1, 0, stream>>>(length, array, sum.value);
      OK(SkuaVecRestoreDeviceArrayRead(x, &array));
      OK(VecSet(x, 0));
      OK(SkuaSynchronize());
      assert_true(*sum.value == value * length);
    }
    OK(VecDestroy(&x));
  });
}

void a_launch_on_skuas_stream_waits_for_the_default_streams(void ** /*state*/)
{
  on_each_default_stream([](cudaStream_t stream, PetscScalar value) {
    const Mapped number, sum;
    *number.value = 0;
    delay(stream);
    fill<<<1, 1, 0, stream>>>(1, value, number.value);
    add_up<<<1, 1, 0, skua_stream()>>>(1, number.value, sum.value);
    OK(SkuaSynchronize());
    assert_true(*sum.value == value);
  });
}

void synchronizing_waits_for_the_default_streams(void ** /*state*/)
{
  on_each_default_stream([](cudaStream_t stream, PetscScalar value) {
    const Mapped number;
    *number.value = 0;
    delay(stream);
    fill<<<1, 1, 0, stream>>>(1, value, number.value);
    OK(SkuaSynchronize());
    assert_true(*number.value == value);
  });
}

void coo_values_may_come_from_a_default_stream(void ** /*state*/)
{
  PetscInt     row = 0, column = 0;
  PetscScalar *entry;
  Mat          A = tridiagonal();
  OK(MatSetPreallocationCOO(A, 1, &row, &column));
  OK(cudaMalloc(&entry, sizeof *entry));
  on_each_default_stream([&](cudaStream_t stream, PetscScalar value) {
    PetscScalar stored;
    delay(stream);
    fill<<<1, 1, 0, stream>>>(1, value, entry);
    OK(SkuaMatSetValuesCOODevice(A, entry, INSERT_VALUES));
    OK(MatGetValue(A, 0, 0, &stored));
    assert_true(stored == value);
  });
  OK(cudaFree(entry));
  OK(MatDestroy(&A));
}

void a_default_stream_may_write_an_array_of_derivatives(void ** /*state*/)
{
  on_each_default_stream([](cudaStream_t stream, PetscScalar value) {
    SkuaFadArray array;
    PetscScalar *numbers, read;
    OK(SkuaFadArrayCreate(1, 0, &array));
    OK(SkuaFadArrayGetDeviceArray(array, &numbers));
    delay(stream);
    fill<<<1, 1, 0, stream>>>(1, value, numbers);
    OK(SkuaFadArrayGetValues(array, &read, nullptr));
    assert_true(read == value);
    OK(SkuaFadArrayDestroy(&array));
  });
}

// The grid has one node, whose function is 1 everywhere.
void a_default_stream_may_clear_and_read_a_grids_basis(void ** /*state*/)
{
  SkuaGrid     grid;
  PetscScalar *basis;
  Vec          points = constant_vector(0.5);
  OK(SkuaGridCreate(PETSC_COMM_SELF, &grid));
  OK(SkuaGridSetDepth(grid, 1, 0));
  OK(cudaMalloc(&basis, length * sizeof *basis));
  on_each_default_stream([&](cudaStream_t stream, PetscScalar /*value*/) {
    const Mapped sum;
    delay(stream);
    fill<<<1, 1, 0, stream>>>(length, 0, basis);
    OK(SkuaGridComputeDense(grid, points, PETSC_DOUBLE, basis, nullptr));
    add_up<<<1, 1, 0, stream>>>(length, basis, sum.value);
    OK(SkuaSynchronize());
    assert_true(*sum.value == length);
  });
  OK(cudaFree(basis));
  OK(VecDestroy(&points));
  OK(SkuaGridDestroy(&grid));
}

} // namespace

int main(int argc, char **argv)
{
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_program_keeps_the_context_that_it_selects_before_or_between_solves),
      cmocka_unit_test(a_program_that_selects_no_device_gets_skuas),
      cmocka_unit_test(skua_waits_for_a_default_stream_that_writes_a_vector),
      cmocka_unit_test(a_default_stream_that_reads_a_vector_sees_neither_less_nor_more_of_skuas_work),
      cmocka_unit_test(a_launch_on_skuas_stream_waits_for_the_default_streams),
      cmocka_unit_test(synchronizing_waits_for_the_default_streams),
      cmocka_unit_test(coo_values_may_come_from_a_default_stream),
      cmocka_unit_test(a_default_stream_may_write_an_array_of_derivatives),
      cmocka_unit_test(a_default_stream_may_clear_and_read_a_grids_basis),
      cmocka_unit_test(steps_of_jacobi_are_captured_and_replayed),
      cmocka_unit_test(a_compiled_residual_is_captured_and_replayed),
      cmocka_unit_test(a_norm_during_a_capture_fails_and_does_not_hang),
  };

  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(SkuaInitializePackage());
  const int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
  PetscCall(PetscFinalize());
  return failed != 0;
}

#endif
