! Skua's residuals for Fortran. Compile this file with your program, by the compiler that made PETSc's modules.
!
! Each subroutine is the C function of its name in <skua/core.h>, <skua/load.h> or <skua/jacobian.h>, with PETSc's error argument last.
! Those headers say what it does and whether it is collective. Unknowns and parameters count from 0, as PETSc's indices do.
#include <petsc/finclude/petsctao.h>
#include <petsc/finclude/petscts.h>
#ifdef PETSC_USE_COMPLEX
#error "Skua's residuals need a PETSc with real scalars"
#endif
#ifndef MPIU_Comm
#define MPIU_Comm integer
#endif

module skua
  use, intrinsic :: iso_c_binding
  use petsctao
  use petscts
  implicit none
  private

#ifdef PETSC_USE_REAL_SINGLE
  integer, parameter :: c_real = c_float
#else
  integer, parameter :: c_real = c_double
#endif

  public :: SkuaInitializePackage, SkuaKernelLoad, SkuaKernelCompile
  public :: SkuaResidualCreateDMDA, SkuaResidualCreateElements, SkuaResidualDestroy
  public :: SkuaResidualSetConstants, SkuaResidualSetParameters, SkuaResidualSetAuxiliary, SkuaResidualSetDirichlet
  public :: SkuaResidualSetTime, SkuaResidualComputeFunction, SkuaResidualComputeParameterDerivative, SkuaResidualApplyJacobian
  public :: SkuaResidualCreateJacobian, SkuaResidualCreateMatrixFree, SkuaResidualComputeJacobian
  public :: SkuaResidualCreatePlex, SkuaResidualAddElements, SkuaResidualAddPlex
  public :: SkuaResidualCreatePointVector, SkuaResidualSetData, SkuaResidualComputeRecords
  public :: SkuaResidualComputeObjective, SkuaResidualComputeGradient
  public :: SkuaSNESSetResidual, SkuaTSSetResidual, SkuaTSSetRightSide, SkuaTSSetMassMatrix
  public :: SkuaTSSetAdjointVariable, SkuaTaoSetObjective

  ! SkuaVariable: what a gradient is taken with respect to.
  integer(c_int), parameter, public :: SKUA_UNKNOWNS = 0, SKUA_PARAMETERS = 1, SKUA_AUXILIARY = 2

  ! An object is C's pointer, held in an integer named v, as PETSc holds its own.
  integer, parameter :: word = c_intptr_t

  ! PetscInt, by a kind that the compiler knows to be C's.
#ifdef PETSC_USE_64BIT_INDICES
  integer, parameter :: c_index = c_int64_t
#else
  integer, parameter :: c_index = c_int32_t
#endif

  type, public :: SkuaKernel
    integer(word), private :: v = 0
  end type

  type, public :: SkuaResidual
    integer(word), private :: v = 0
  end type

  ! The forms that several C functions share.
  abstract interface
    integer(c_int) function TakesTwo(a, b) bind(C)
      import
      integer(word), value :: a, b
    end function

    integer(c_int) function TakesThree(a, b, c) bind(C)
      import
      integer(word), value :: a, b, c
    end function

    integer(c_int) function TakesFour(a, b, c, d) bind(C)
      import
      integer(word), value :: a, b, c, d
    end function

    integer(c_int) function MakesFromOne(a, made) bind(C)
      import
      integer(word), value :: a
      integer(word) :: made
    end function

    integer(c_int) function MakesFromTwo(a, b, made) bind(C)
      import
      integer(word), value :: a, b
      integer(word) :: made
    end function

    integer(c_int) function FindsKernel(comm, origin, name, kernel) bind(C)
      import
      integer(word), value :: comm
      character(kind=c_char) :: origin(*), name(*)
      integer(word) :: kernel
    end function
  end interface

  procedure(FindsKernel), bind(C, name='SkuaKernelLoad') :: cKernelLoad
  procedure(FindsKernel), bind(C, name='SkuaKernelCompile') :: cKernelCompile
  procedure(MakesFromTwo), bind(C, name='SkuaResidualCreateDMDA') :: cCreateDMDA
  procedure(TakesTwo), bind(C, name='SkuaResidualSetAuxiliary') :: cSetAuxiliary
  procedure(TakesThree), bind(C, name='SkuaResidualComputeFunction') :: cComputeFunction
  procedure(TakesFour), bind(C, name='SkuaResidualApplyJacobian') :: cApplyJacobian
  procedure(MakesFromOne), bind(C, name='SkuaResidualCreateJacobian') :: cCreateJacobian
  procedure(MakesFromOne), bind(C, name='SkuaResidualCreateMatrixFree') :: cCreateMatrixFree
  procedure(TakesThree), bind(C, name='SkuaResidualComputeJacobian') :: cComputeJacobian
  procedure(TakesTwo), bind(C, name='SkuaSNESSetResidual') :: cSNESSetResidual
  procedure(TakesTwo), bind(C, name='SkuaTSSetResidual') :: cTSSetResidual
  procedure(TakesTwo), bind(C, name='SkuaTSSetRightSide') :: cTSSetRightSide
  procedure(TakesTwo), bind(C, name='SkuaTSSetMassMatrix') :: cTSSetMassMatrix

contains

  ! PETSc marks an object that is not created, or is destroyed, by a small negative number. C knows only NULL for those.
  integer(word) function ToC(v)
    PetscFortranAddr, intent(in) :: v
    ToC = merge(0_word, int(v, word), v < 0 .and. v > -10)
  end function

  integer(word) function CommToC(comm)
    MPIU_Comm, intent(in) :: comm
    interface
      integer(word) function cCommFromFortran(comm) bind(C, name='SkuaCommFromFortran_Private')
        import
        integer(c_int), value :: comm
      end function
    end interface
    CommToC = cCommFromFortran(transfer(comm, 0_c_int)) ! mpi_f08's type holds just the integer
  end function

  ! A blank name, as PETSC_NULL_CHARACTER is, stands for NULL. The name must end in c_null_char.
  type(c_ptr) function LabelToC(name)
    character(*), target, intent(in) :: name
    LabelToC = c_null_ptr
    if (len(name) > 1) LabelToC = c_loc(name(1:1))
  end function

  subroutine SkuaInitializePackage(ierr)
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cInitializePackage() bind(C, name='SkuaInitializePackage')
        import
      end function
    end interface
    ierr = cInitializePackage()
  end subroutine

  subroutine SkuaKernelLoad(comm, file, name, kernel, ierr)
    MPIU_Comm, intent(in) :: comm
    character(*), intent(in) :: file, name
    type(SkuaKernel), intent(out) :: kernel
    PetscErrorCode, intent(out) :: ierr
    ierr = cKernelLoad(CommToC(comm), trim(file)//c_null_char, trim(name)//c_null_char, kernel%v)
  end subroutine

  subroutine SkuaKernelCompile(comm, source, name, kernel, ierr)
    MPIU_Comm, intent(in) :: comm
    character(*), intent(in) :: source, name
    type(SkuaKernel), intent(out) :: kernel
    PetscErrorCode, intent(out) :: ierr
    ierr = cKernelCompile(CommToC(comm), trim(source)//c_null_char, trim(name)//c_null_char, kernel%v)
  end subroutine

  subroutine SkuaResidualCreateDMDA(dm, kernel, residual, ierr)
    DM, intent(in) :: dm
    type(SkuaKernel), intent(in) :: kernel
    type(SkuaResidual), intent(out) :: residual
    PetscErrorCode, intent(out) :: ierr
    ierr = cCreateDMDA(ToC(dm%v), kernel%v, residual%v)
  end subroutine

  ! Both tables have a column for each element.
  subroutine SkuaResidualCreateElements(u, kernel, elements, unknowns, data_size, data, residual, ierr)
    Vec, intent(in) :: u
    type(SkuaKernel), intent(in) :: kernel
    PetscInt, intent(in) :: elements, unknowns(*), data_size
    PetscScalar, intent(in) :: data(*)
    type(SkuaResidual), intent(out) :: residual
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cCreateElements(u, kernel, elements, unknowns, data_size, data, residual) &
        bind(C, name='SkuaResidualCreateElements')
        import
        integer(word), value :: u, kernel
        integer(c_index), value :: elements, data_size
        integer(c_index) :: unknowns(*)
        real(c_real) :: data(*)
        integer(word) :: residual
      end function
    end interface
    ierr = cCreateElements(ToC(u%v), kernel%v, elements, unknowns, data_size, data, residual%v)
  end subroutine

  subroutine SkuaResidualCreatePlex(dm, kernel, label, value, residual, ierr)
    DM, intent(in) :: dm
    type(SkuaKernel), intent(in) :: kernel
    character(*), intent(in) :: label
    PetscInt, intent(in) :: value
    type(SkuaResidual), intent(out) :: residual
    PetscErrorCode, intent(out) :: ierr
    character(len_trim(label) + 1), target :: name
    interface
      integer(c_int) function cCreatePlex(dm, kernel, label, value, residual) bind(C, name='SkuaResidualCreatePlex')
        import
        integer(word), value :: dm, kernel
        type(c_ptr), value :: label
        integer(c_index), value :: value
        integer(word) :: residual
      end function
    end interface
    name = trim(label)//c_null_char
    ierr = cCreatePlex(ToC(dm%v), kernel%v, LabelToC(name), value, residual%v)
  end subroutine

  subroutine SkuaResidualAddElements(residual, kernel, elements, unknowns, data_size, data, ierr)
    type(SkuaResidual), intent(in) :: residual
    type(SkuaKernel), intent(in) :: kernel
    PetscInt, intent(in) :: elements, unknowns(*), data_size
    PetscScalar, intent(in) :: data(*)
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cAddElements(residual, kernel, elements, unknowns, data_size, data) &
        bind(C, name='SkuaResidualAddElements')
        import
        integer(word), value :: residual, kernel
        integer(c_index), value :: elements, data_size
        integer(c_index) :: unknowns(*)
        real(c_real) :: data(*)
      end function
    end interface
    ierr = cAddElements(residual%v, kernel%v, elements, unknowns, data_size, data)
  end subroutine

  subroutine SkuaResidualAddPlex(residual, kernel, label, value, ierr)
    type(SkuaResidual), intent(in) :: residual
    type(SkuaKernel), intent(in) :: kernel
    character(*), intent(in) :: label
    PetscInt, intent(in) :: value
    PetscErrorCode, intent(out) :: ierr
    character(len_trim(label) + 1), target :: name
    interface
      integer(c_int) function cAddPlex(residual, kernel, label, value) bind(C, name='SkuaResidualAddPlex')
        import
        integer(word), value :: residual, kernel
        type(c_ptr), value :: label
        integer(c_index), value :: value
      end function
    end interface
    name = trim(label)//c_null_char
    ierr = cAddPlex(residual%v, kernel%v, LabelToC(name), value)
  end subroutine

  subroutine SkuaResidualDestroy(residual, ierr)
    type(SkuaResidual), intent(inout) :: residual
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cDestroy(residual) bind(C, name='SkuaResidualDestroy')
        import
        integer(word) :: residual
      end function
    end interface
    ierr = cDestroy(residual%v)
  end subroutine

  ! The constants are a bind(C) type, a number or an array, and bytes is their c_sizeof().
  subroutine SkuaResidualSetConstants(residual, constants, bytes, ierr)
    type(SkuaResidual), intent(in) :: residual
    type(*), dimension(..), contiguous, target, intent(in) :: constants
    integer(c_size_t), intent(in) :: bytes
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cSetConstants(residual, constants, bytes) bind(C, name='SkuaResidualSetConstants')
        import
        integer(word), value :: residual
        type(c_ptr), value :: constants
        integer(c_size_t), value :: bytes
      end function
    end interface
    ierr = cSetConstants(residual%v, c_loc(constants), bytes)
  end subroutine

  subroutine SkuaResidualSetParameters(residual, count, parameters, ierr)
    type(SkuaResidual), intent(in) :: residual
    PetscInt, intent(in) :: count
    PetscScalar, intent(in) :: parameters(*)
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cSetParameters(residual, count, parameters) bind(C, name='SkuaResidualSetParameters')
        import
        integer(word), value :: residual
        integer(c_index), value :: count
        real(c_real) :: parameters(*)
      end function
    end interface
    ierr = cSetParameters(residual%v, count, parameters)
  end subroutine

  subroutine SkuaResidualSetAuxiliary(residual, fields, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: fields
    PetscErrorCode, intent(out) :: ierr
    ierr = cSetAuxiliary(residual%v, ToC(fields%v))
  end subroutine

  subroutine SkuaResidualSetDirichlet(residual, count, unknowns, values, ierr)
    type(SkuaResidual), intent(in) :: residual
    PetscInt, intent(in) :: count, unknowns(*)
    PetscScalar, intent(in) :: values(*)
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cSetDirichlet(residual, count, unknowns, values) bind(C, name='SkuaResidualSetDirichlet')
        import
        integer(word), value :: residual
        integer(c_index), value :: count
        integer(c_index) :: unknowns(*)
        real(c_real) :: values(*)
      end function
    end interface
    ierr = cSetDirichlet(residual%v, count, unknowns, values)
  end subroutine

  subroutine SkuaResidualCreatePointVector(residual, term, size, v, ierr)
    type(SkuaResidual), intent(in) :: residual
    PetscInt, intent(in) :: term, size
    Vec, intent(inout) :: v
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cCreatePointVector(residual, term, size, v) bind(C, name='SkuaResidualCreatePointVector')
        import
        integer(word), value :: residual
        integer(c_index), value :: term, size
        integer(word) :: v
      end function
    end interface
    ierr = cCreatePointVector(residual%v, term, size, v%v)
  end subroutine

  subroutine SkuaResidualSetData(residual, term, data, ierr)
    type(SkuaResidual), intent(in) :: residual
    PetscInt, intent(in) :: term
    Vec, intent(in) :: data
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cSetData(residual, term, data) bind(C, name='SkuaResidualSetData')
        import
        integer(word), value :: residual, data
        integer(c_index), value :: term
      end function
    end interface
    ierr = cSetData(residual%v, term, ToC(data%v))
  end subroutine

  subroutine SkuaResidualComputeRecords(residual, term, u, records, ierr)
    type(SkuaResidual), intent(in) :: residual
    PetscInt, intent(in) :: term
    Vec, intent(in) :: u, records
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cComputeRecords(residual, term, u, records) bind(C, name='SkuaResidualComputeRecords')
        import
        integer(word), value :: residual, u, records
        integer(c_index), value :: term
      end function
    end interface
    ierr = cComputeRecords(residual%v, term, ToC(u%v), ToC(records%v))
  end subroutine

  ! u_dot may be PETSC_NULL_VEC.
  subroutine SkuaResidualSetTime(residual, time, u_dot, shift, ierr)
    type(SkuaResidual), intent(in) :: residual
    PetscReal, intent(in) :: time, shift
    Vec, intent(in) :: u_dot
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cSetTime(residual, time, u_dot, shift) bind(C, name='SkuaResidualSetTime')
        import
        integer(word), value :: residual, u_dot
        real(c_real), value :: time, shift
      end function
    end interface
    ierr = cSetTime(residual%v, time, ToC(u_dot%v), shift)
  end subroutine

  subroutine SkuaResidualComputeFunction(residual, u, f, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: u, f
    PetscErrorCode, intent(out) :: ierr
    ierr = cComputeFunction(residual%v, ToC(u%v), ToC(f%v))
  end subroutine

  subroutine SkuaResidualComputeParameterDerivative(residual, u, parameter, g, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: u, g
    PetscInt, intent(in) :: parameter
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cComputeParameterDerivative(residual, u, parameter, g) &
        bind(C, name='SkuaResidualComputeParameterDerivative')
        import
        integer(word), value :: residual, u, g
        integer(c_index), value :: parameter
      end function
    end interface
    ierr = cComputeParameterDerivative(residual%v, ToC(u%v), parameter, ToC(g%v))
  end subroutine

  subroutine SkuaResidualApplyJacobian(residual, u, v, y, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: u, v, y
    PetscErrorCode, intent(out) :: ierr
    ierr = cApplyJacobian(residual%v, ToC(u%v), ToC(v%v), ToC(y%v))
  end subroutine

  subroutine SkuaResidualComputeObjective(residual, u, value, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: u
    PetscReal, intent(out) :: value
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cComputeObjective(residual, u, value) bind(C, name='SkuaResidualComputeObjective')
        import
        integer(word), value :: residual, u
        real(c_real) :: value
      end function
    end interface
    ierr = cComputeObjective(residual%v, ToC(u%v), value)
  end subroutine

  ! lambda may be PETSC_NULL_VEC.
  subroutine SkuaResidualComputeGradient(residual, u, lambda, variable, gradient, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: u, lambda, gradient
    integer(c_int), intent(in) :: variable
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cComputeGradient(residual, u, lambda, variable, gradient) bind(C, name='SkuaResidualComputeGradient')
        import
        integer(word), value :: residual, u, lambda, gradient
        integer(c_int), value :: variable
      end function
    end interface
    ierr = cComputeGradient(residual%v, ToC(u%v), ToC(lambda%v), variable, ToC(gradient%v))
  end subroutine

  subroutine SkuaResidualCreateJacobian(residual, J, ierr)
    type(SkuaResidual), intent(in) :: residual
    Mat, intent(inout) :: J
    PetscErrorCode, intent(out) :: ierr
    ierr = cCreateJacobian(residual%v, J%v)
  end subroutine

  subroutine SkuaResidualCreateMatrixFree(residual, J, ierr)
    type(SkuaResidual), intent(in) :: residual
    Mat, intent(inout) :: J
    PetscErrorCode, intent(out) :: ierr
    ierr = cCreateMatrixFree(residual%v, J%v)
  end subroutine

  subroutine SkuaResidualComputeJacobian(residual, u, J, ierr)
    type(SkuaResidual), intent(in) :: residual
    Vec, intent(in) :: u
    Mat, intent(in) :: J
    PetscErrorCode, intent(out) :: ierr
    ierr = cComputeJacobian(residual%v, ToC(u%v), ToC(J%v))
  end subroutine

  subroutine SkuaSNESSetResidual(snes, residual, ierr)
    SNES, intent(in) :: snes
    type(SkuaResidual), intent(in) :: residual
    PetscErrorCode, intent(out) :: ierr
    ierr = cSNESSetResidual(ToC(snes%v), residual%v)
  end subroutine

  subroutine SkuaTSSetResidual(ts, residual, ierr)
    TS, intent(in) :: ts
    type(SkuaResidual), intent(in) :: residual
    PetscErrorCode, intent(out) :: ierr
    ierr = cTSSetResidual(ToC(ts%v), residual%v)
  end subroutine

  subroutine SkuaTSSetRightSide(ts, right_side, ierr)
    TS, intent(in) :: ts
    type(SkuaResidual), intent(in) :: right_side
    PetscErrorCode, intent(out) :: ierr
    ierr = cTSSetRightSide(ToC(ts%v), right_side%v)
  end subroutine

  subroutine SkuaTSSetMassMatrix(ts, M, ierr)
    TS, intent(in) :: ts
    Mat, intent(in) :: M
    PetscErrorCode, intent(out) :: ierr
    ierr = cTSSetMassMatrix(ToC(ts%v), ToC(M%v))
  end subroutine

  subroutine SkuaTSSetAdjointVariable(ts, variable, ierr)
    TS, intent(in) :: ts
    integer(c_int), intent(in) :: variable
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cTSSetAdjointVariable(ts, variable) bind(C, name='SkuaTSSetAdjointVariable')
        import
        integer(word), value :: ts
        integer(c_int), value :: variable
      end function
    end interface
    ierr = cTSSetAdjointVariable(ToC(ts%v), variable)
  end subroutine

  ! varied may be PETSC_NULL_IS.
  subroutine SkuaTaoSetObjective(tao, snes, u, objective, variable, varied, ierr)
    Tao, intent(in) :: tao
    SNES, intent(in) :: snes
    Vec, intent(in) :: u
    type(SkuaResidual), intent(in) :: objective
    integer(c_int), intent(in) :: variable
    IS, intent(in) :: varied
    PetscErrorCode, intent(out) :: ierr
    interface
      integer(c_int) function cTaoSetObjective(tao, snes, u, objective, variable, varied) bind(C, name='SkuaTaoSetObjective')
        import
        integer(word), value :: tao, snes, u, objective, varied
        integer(c_int), value :: variable
      end function
    end interface
    ! In older PETScs, a Tao is the bare integer.
    ierr = cTaoSetObjective(ToC(transfer(tao, snes%v)), ToC(snes%v), ToC(u%v), objective%v, variable, ToC(varied%v))
  end subroutine
end module
