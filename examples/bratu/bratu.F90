! Solves Bratu's problem with the residual in physics.c, which Skua compiles on the first run.
#include <petsc/finclude/petscsnes.h>
#include <petsc/finclude/petscdmda.h>
#if PETSC_VERSION_LT(3, 22, 0)
#define PETSC_NULL_INTEGER_ARRAY PETSC_NULL_INTEGER
#endif

program bratu
  use, intrinsic :: iso_c_binding, only: c_sizeof
  use petscdmda
  use petscsnes
  use skua
  implicit none
  PetscInt, parameter    :: side = 63, one = 1
  PetscScalar, parameter :: h = 1d0 / (side + 1), lambda = 6
  type(SkuaKernel)       :: kernel
  type(SkuaResidual)     :: residual
  DM                     :: grid
  SNES                   :: snes
  Vec                    :: u
  PetscInt               :: steps
  PetscReal              :: maximum
  PetscErrorCode         :: ierr
  character(80)          :: line

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(SkuaInitializePackage(ierr))
  PetscCallA(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, side, side, PETSC_DECIDE, PETSC_DECIDE, one, one, PETSC_NULL_INTEGER_ARRAY, PETSC_NULL_INTEGER_ARRAY, grid, ierr))
  PetscCallA(DMSetVecType(grid, 'skua', ierr))
  PetscCallA(DMSetMatType(grid, 'aijskua', ierr))
  PetscCallA(SkuaKernelLoad(PETSC_COMM_WORLD, 'physics.c', 'bratu', kernel, ierr))
  PetscCallA(SkuaResidualCreateDMDA(grid, kernel, residual, ierr))
  PetscCallA(SkuaResidualSetConstants(residual, h, c_sizeof(h), ierr))
  PetscCallA(SkuaResidualSetParameters(residual, one, [lambda], ierr))

  PetscCallA(SNESCreate(PETSC_COMM_WORLD, snes, ierr))
  PetscCallA(SNESSetDM(snes, grid, ierr))
  PetscCallA(SkuaSNESSetResidual(snes, residual, ierr))
  PetscCallA(SNESSetFromOptions(snes, ierr))
  PetscCallA(DMCreateGlobalVector(grid, u, ierr))
  PetscCallA(SNESSolve(snes, PETSC_NULL_VEC, u, ierr))
  PetscCallA(SNESGetIterationNumber(snes, steps, ierr))
  PetscCallA(VecNorm(u, NORM_INFINITY, maximum, ierr))
  write (line, '(i0, a, f8.6, a)') steps, ' Newton steps, maximum ', maximum, new_line(line)
  PetscCallA(PetscPrintf(PETSC_COMM_WORLD, line, ierr))

  PetscCallA(VecDestroy(u, ierr))
  PetscCallA(SNESDestroy(snes, ierr))
  PetscCallA(SkuaResidualDestroy(residual, ierr))
  PetscCallA(DMDestroy(grid, ierr))
  PetscCallA(PetscFinalize(ierr))
end program
