// A program with a Kokkos of its own, which it starts after Skua's and ends before. It prints 2 (0 + ... + 999) three times.
#include <Kokkos_Core.hpp>
#include <petscvec.h>

namespace {

constexpr int length = 1000;

PetscErrorCode sum_in_petsc()
{
  PetscScalar sum;
  Vec         v;

  PetscFunctionBeginUser;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &v));
  PetscCall(VecSetSizes(v, PETSC_DECIDE, length));
  PetscCall(VecSetFromOptions(v));
  PetscCall(VecSet(v, length - 1));
  PetscCall(VecSum(v, &sum));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d\n", int(PetscRealPart(sum))));
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(0);
}

} // namespace

int sum_in_kokkos()
{
  int sum = 0;
  Kokkos::parallel_reduce(
      length, KOKKOS_LAMBDA(int i, int &partial) { partial += 2 * i; }, sum);
  return sum;
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(sum_in_petsc());
  Kokkos::initialize();
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d\n", sum_in_kokkos()));
  Kokkos::finalize();
  PetscCall(sum_in_petsc());
  return PetscFinalize();
}
