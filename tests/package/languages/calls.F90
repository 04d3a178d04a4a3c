! Calls each subroutine of the Fortran module on springs.c, whose library is in the working folder, and compares with the formulas.
#include <petsc/finclude/petsctao.h>
#include <petsc/finclude/petscts.h>

program calls
  use, intrinsic :: iso_c_binding
  use petsctao
  use petscts
  use skua
  implicit none
  type, bind(C) :: SpringConstants
    integer(c_int) :: power
    real(c_double) :: scale
  end type
  PetscInt, parameter :: zero = 0, one = 1, two = 2, three = 3, four = 4
  PetscInt, parameter :: unknowns(2, 3) = reshape([0, 1, 1, 2, 2, 3], [2, 3])
  type(SpringConstants) :: constants = SpringConstants(3, 0.5d0)
  type(SkuaKernel) :: kernel
  type(SkuaResidual) :: residual, growth
  character(40) :: padded = 'libsprings.so'
  Vec :: u, f, rate, fields, points, p, gradient
  Tao :: tao
  DM :: dm
  PetscReal :: value
  Mat :: J, shell, mass
  SNES :: snes
  TS :: ts
  PetscErrorCode :: ierr

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(SkuaInitializePackage(ierr))
  call Make(u, [0d0, 1d0, 3d0, 6d0])
  call Make(f, [0d0, 0d0, 0d0, 0d0])
  call Make(rate, [4d0, 3d0, 2d0, 1d0])
  call Make(fields, [1d0, 2d0, 3d0, 4d0])
  PetscCallA(SkuaKernelLoad(PETSC_COMM_SELF, padded, 'spring  ', kernel, ierr))
  PetscCallA(SkuaResidualCreateElements(u, kernel, three, unknowns, one, [2d0, 3d0, 5d0], residual, ierr))
  PetscCallA(SkuaResidualSetConstants(residual, constants, c_sizeof(constants), ierr))
  PetscCallA(SkuaResidualSetParameters(residual, one, [2d0], ierr))
  PetscCallA(SkuaResidualSetAuxiliary(residual, fields, ierr))

  ! The springs' forces are -2, -24 and -135, their slopes 6, 36 and 135, and the masses 2, 4 and 6.
  PetscCallA(SkuaResidualSetTime(residual, 2d0, rate, 10d0, ierr))
  PetscCallA(SkuaResidualComputeFunction(residual, u, f, ierr))
  call Expect('F', f, [6d0, -10d0, -99d0, 135d0])
  PetscCallA(SkuaResidualComputeParameterDerivative(residual, u, zero, f, ierr))
  call Expect('dF/dp', f, [-1d0, -11d0, -55.5d0, 67.5d0])
  PetscCallA(SkuaResidualApplyJacobian(residual, u, rate, f, ierr))
  call Expect('J v', f, [86d0, 150d0, 219d0, -135d0])
  PetscCallA(SkuaResidualCreateJacobian(residual, J, ierr))
  PetscCallA(SkuaResidualComputeJacobian(residual, u, J, ierr))
  PetscCallA(MatMult(J, rate, f, ierr))
  call Expect('J', f, [86d0, 150d0, 219d0, -135d0])
  PetscCallA(SkuaResidualCreateMatrixFree(residual, shell, ierr))
  PetscCallA(SkuaResidualComputeJacobian(residual, u, shell, ierr))
  PetscCallA(MatMult(shell, rate, f, ierr))
  call Expect('the shell', f, [86d0, 150d0, 219d0, -135d0])

  ! Linear springs between fixed ends each stretch by 30 / stiffness, and a time step leaves them so.
  constants%power = 1
  PetscCallA(SkuaResidualSetConstants(residual, constants, c_sizeof(constants), ierr))
  PetscCallA(SkuaResidualSetTime(residual, 0d0, PETSC_NULL_VEC, 0d0, ierr))
  PetscCallA(SkuaResidualSetDirichlet(residual, two, [zero, three], [0d0, 31d0], ierr))
  PetscCallA(SNESCreate(PETSC_COMM_SELF, snes, ierr))
  PetscCallA(SkuaSNESSetResidual(snes, residual, ierr))
  PetscCallA(SNESSolve(snes, PETSC_NULL_VEC, u, ierr))
  call Expect('SNES', u, [0d0, 15d0, 25d0, 31d0])

  ! growth is F(u) = p u. The springs' solution does not depend on p, so as an objective it is p times their sum.
  PetscCallA(SkuaKernelLoad(PETSC_COMM_SELF, padded, 'scale', kernel, ierr))
  PetscCallA(SkuaResidualCreateElements(u, kernel, two, [zero, one], zero, [0d0], growth, ierr))
  PetscCallA(SkuaResidualAddElements(growth, kernel, two, [two, three], one, [0d0, 0d0], ierr))
  PetscCallA(VecCreateSeq(PETSC_COMM_SELF, one, p, ierr))
  PetscCallA(VecDuplicate(p, gradient, ierr))
  PetscCallA(VecSet(p, 2d0, ierr))
  PetscCallA(TaoCreate(PETSC_COMM_SELF, tao, ierr))
  PetscCallA(TaoSetSolution(tao, p, ierr))
  PetscCallA(SkuaTaoSetObjective(tao, snes, u, growth, SKUA_PARAMETERS, PETSC_NULL_IS, ierr))
  PetscCallA(TaoComputeObjectiveAndGradient(tao, p, value, gradient, ierr))
  if (abs(value - 142) > 1d-9) error stop 'TAO'
  PetscCallA(SkuaResidualComputeObjective(growth, rate, value, ierr))
  if (abs(value - 20) > 1d-9) error stop 'the objective'
  PetscCallA(SkuaResidualComputeGradient(growth, u, rate, SKUA_UNKNOWNS, f, ierr))
  call Expect('the gradient', f, [8d0, 6d0, 4d0, 2d0])

  PetscCallA(TSCreate(PETSC_COMM_SELF, ts, ierr))
  PetscCallA(SkuaTSSetResidual(ts, residual, ierr))
  PetscCallA(TSComputeIFunction(ts, 2d0, u, rate, f, PETSC_FALSE, ierr))
  call Expect('TS', f, [0d0, 12d0, 12d0, 0d0])

  ! With a stiffness of 4, the forces add up to -4 times the whole stretch.
  PetscCallA(SkuaResidualCreatePointVector(residual, zero, one, points, ierr))
  PetscCallA(VecSet(points, 4d0, ierr))
  PetscCallA(SkuaResidualSetData(residual, zero, points, ierr))
  PetscCallA(SkuaResidualComputeRecords(residual, zero, u, points, ierr))
  PetscCallA(VecSum(points, value, ierr))
  if (abs(value + 124) > 1d-9) error stop 'the records'
  PetscCallA(SkuaResidualDestroy(residual, ierr))

  PetscCallA(TSDestroy(ts, ierr))
  PetscCallA(TSCreate(PETSC_COMM_SELF, ts, ierr))
  PetscCallA(SkuaTSSetRightSide(ts, growth, ierr))
  PetscCallA(SkuaTSSetAdjointVariable(ts, SKUA_PARAMETERS, ierr))
  PetscCallA(TSComputeRHSFunction(ts, 0d0, rate, f, ierr))
  call Expect('the right side', f, [8d0, 6d0, 4d0, 2d0])
  PetscCallA(SkuaResidualCreateJacobian(growth, mass, ierr))
  PetscCallA(SkuaResidualComputeJacobian(growth, rate, mass, ierr))
  PetscCallA(SkuaTSSetMassMatrix(ts, mass, ierr))
  PetscCallA(TSComputeRHSFunction(ts, 0d0, rate, f, ierr))
  call Expect('the mass matrix', f, [4d0, 3d0, 2d0, 1d0])
  PetscCallA(MatDestroy(mass, ierr))
  PetscCallA(SkuaResidualDestroy(growth, ierr))

  ! The area of the unit square, and then that and one of its sides.
  call MakeSquare(dm)
  PetscCallA(VecDestroy(fields, ierr))
  PetscCallA(DMCreateGlobalVector(dm, fields, ierr))
  PetscCallA(SkuaKernelLoad(PETSC_COMM_SELF, padded, 'cell', kernel, ierr))
  PetscCallA(SkuaResidualCreatePlex(dm, kernel, PETSC_NULL_CHARACTER, zero, growth, ierr))
  PetscCallA(SkuaKernelLoad(PETSC_COMM_SELF, padded, 'face', kernel, ierr))
  PetscCallA(SkuaResidualAddPlex(growth, kernel, 'Face Sets  ', two, ierr))
  PetscCallA(SkuaResidualComputeObjective(growth, fields, value, ierr))
  if (abs(value - 2) > 1d-9) error stop 'the plex'
  PetscCallA(SkuaResidualDestroy(growth, ierr))

  ! The test reads this message.
  call SkuaKernelCompile(PETSC_COMM_SELF, '#error from Fortran'//new_line('a'), 'spring', kernel, ierr)
  if (ierr == 0) error stop 'a mistake was compiled'
  call SkuaResidualComputeFunction(residual, u, f, ierr)
  if (ierr /= PETSC_ERR_ARG_WRONG) error stop 'a destroyed residual was used'

  PetscCallA(TSDestroy(ts, ierr))
  PetscCallA(DMDestroy(dm, ierr))
  PetscCallA(TaoDestroy(tao, ierr))
  PetscCallA(VecDestroy(p, ierr))
  PetscCallA(VecDestroy(gradient, ierr))
  PetscCallA(VecDestroy(points, ierr))
  PetscCallA(SNESDestroy(snes, ierr))
  PetscCallA(MatDestroy(shell, ierr))
  PetscCallA(MatDestroy(J, ierr))
  PetscCallA(VecDestroy(fields, ierr))
  PetscCallA(VecDestroy(rate, ierr))
  PetscCallA(VecDestroy(f, ierr))
  PetscCallA(VecDestroy(u, ierr))
  PetscCallA(PetscFinalize(ierr))
  print '(a)', 'all agree'

contains

  subroutine MakeSquare(square)
    DM :: square
    PetscFE :: element
    PetscCallA(PetscOptionsSetValue(PETSC_NULL_OPTIONS, '-dm_plex_simplex', '0', ierr))
    PetscCallA(DMCreate(PETSC_COMM_SELF, square, ierr))
    PetscCallA(DMSetType(square, 'plex', ierr))
    PetscCallA(DMSetFromOptions(square, ierr))
    PetscCallA(PetscFECreateLagrange(PETSC_COMM_SELF, two, one, PETSC_FALSE, one, one, element, ierr))
#if PETSC_VERSION_LT(3, 23, 0)
    PetscCallA(DMAddField(square, PETSC_NULL_DMLABEL, element, ierr))
#else
    PetscCallA(DMAddField(square, PETSC_NULL_DMLABEL, PetscObjectCast(element), ierr))
#endif
    PetscCallA(PetscFEDestroy(element, ierr))
    PetscCallA(DMCreateDS(square, ierr))
  end subroutine

  subroutine Make(v, values)
    Vec :: v
    PetscScalar :: values(4)
    PetscCallA(VecCreateSeq(PETSC_COMM_SELF, four, v, ierr))
    PetscCallA(VecSetValues(v, four, [zero, one, two, three], values, INSERT_VALUES, ierr))
    PetscCallA(VecAssemblyBegin(v, ierr))
    PetscCallA(VecAssemblyEnd(v, ierr))
  end subroutine

  ! It also spoils f, so that no later check passes on an old result.
  subroutine Expect(what, v, expected)
    character(*) :: what
    Vec :: v
    PetscScalar :: expected(4), values(4)
    PetscCallA(VecGetValues(v, four, [zero, one, two, three], values, ierr))
    if (.not. all(abs(values - expected) < 1d-9)) then
      print *, what, ' is', values, ' and should be', expected
      error stop
    end if
    PetscCallA(VecSet(f, -1d0, ierr))
  end subroutine
end program
