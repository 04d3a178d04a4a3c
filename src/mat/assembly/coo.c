#include "interop/vector/elementwise.h"
#include "mat/assembly/assembly.h"
#include "mat/assembly/coo.h"

/* A borrowed matrix uses PETSc's lists, because it will need them after it has been given back. */
PetscErrorCode MatSetPreallocationCOO_Skua(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[])
{
  SkuaAssembly assembly;
  Mat_Skua    *state;
  PetscBool    named;
  PetscInt     beyond;
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(SkuaMatIsNamed(A, &named));
  if (!named) {
    PetscCall(((PetscErrorCode(*)(Mat, PetscCount, PetscInt[], PetscInt[]))SkuaMatInheritedFunction(A, "MatSetPreallocationCOO_C"))(
        A, count, rows, columns));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCheck(count >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "The number of entries, %lld, is negative", (long long)count);
  SkuaCallDevice(A, skua_entries_create(count, &entries));
  PetscCall(SkuaCopyToDevice(entries.row, rows, (size_t)count * sizeof(*rows)));
  PetscCall(SkuaCopyToDevice(entries.column, columns, (size_t)count * sizeof(*columns)));
  SkuaCallDevice(A, skua_entries_find_beyond(entries, A->rmap->N, A->cmap->N, &beyond));
  PetscCheck(beyond < 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Entry %" PetscInt_FMT " is at (%" PetscInt_FMT ", %" PetscInt_FMT "), outside the matrix of %" PetscInt_FMT
             " by %" PetscInt_FMT,
             beyond, rows[beyond], columns[beyond], A->rmap->N, A->cmap->N);
  PetscCall(SkuaAssemblyCreate(A, entries, &assembly));
  PetscCall(SkuaMatGetState(A, &state));
  PetscCall(SkuaAssemblyDestroy(&state->coo));
  state->coo = assembly;
  PetscCall(SkuaAssemblyPreallocate(assembly, A));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  PetscCall(SkuaMatAllowRise(A, SKUA_MAT_PREALLOCATE_COO, SKUA_CALLER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As for PETSc's own GPU types, NULL stands for zeros. */
static PetscErrorCode SetValues(Mat A, SkuaAssembly assembly, const PetscScalar *values, InsertMode mode)
{
  const PetscInt           missing = values ? 0 : SkuaAssemblyCount(assembly);
  SKUA_SCOPED PetscScalar *zeros   = NULL;

  PetscFunctionBegin;
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The mode must be INSERT_VALUES or ADD_VALUES");
  PetscCall(SkuaMalloc(A, missing, &zeros));
  SkuaCallDevice(A, skua_fill_strided(missing, 1, 0, zeros));
  PetscCall(SkuaAssemblySetValues(assembly, A, values ? values : zeros, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A matrix that was converted after its preallocation has PETSc's lists. */
PetscErrorCode MatSetValuesCOO_Skua(Mat A, const PetscScalar values[], InsertMode mode)
{
  PetscScalar *device = NULL;
  Mat_Skua    *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  if (!state->coo) {
    PetscCall(((PetscErrorCode(*)(Mat, const PetscScalar[], InsertMode))SkuaMatInheritedFunction(A, "MatSetValuesCOO_C"))(A, values, mode));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (values) PetscCall(SkuaStageOnDevice((PetscObject)A, values, (size_t)SkuaAssemblyCount(state->coo) * sizeof(*values), &device));
  const PetscErrorCode error = SetValues(A, state->coo, device, mode);
  PetscCall(SkuaUnstage(&device));
  PetscCall(error);
  PetscCall(SkuaMatAllowRise(A, SKUA_MAT_SET_VALUES_COO, SKUA_CALLER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatSetValuesCOODevice(Mat A, const PetscScalar values[], InsertMode mode)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(SkuaMatGetState(A, &state));
  PetscCheck(state->coo, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call MatSetPreallocationCOO() first, after the type has been set to aijskua");
  SkuaCallDevice(A, skua_hand_over());
  PetscCall(SetValues(A, state->coo, values, mode));
  PetscCall(SkuaMatReassemble(A));
  SkuaCallDevice(A, skua_hand_over());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatShareCoo(Mat A, Mat duplicate)
{
  Mat_Skua *state, *of_duplicate;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  if (!state->coo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetState(duplicate, &of_duplicate));
  of_duplicate->coo = SkuaAssemblyShare(state->coo);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatDropCoo(Mat_Skua *state)
{
  return SkuaAssemblyDestroy(&state->coo);
}
