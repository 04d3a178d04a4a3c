/* Device arrays of numbers with derivatives. Each is its value, then its derivatives. */
#include "device/device.h"
#include "interop/vector/elementwise.h"

#include <skua/fad_array.h>

struct SkuaFadArrayData {
  PetscInt     count, derivatives, length;
  PetscScalar *numbers;
};

PetscErrorCode SkuaFadArrayCreate(PetscInt count, PetscInt derivatives, SkuaFadArray *array)
{
  PetscScalar *numbers = NULL;
  PetscInt     length;

  PetscFunctionBegin;
  PetscCheck(array, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array's address is NULL");
  PetscCheck(count >= 0 && derivatives >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A count is negative: %" PetscInt_FMT " scalars with %" PetscInt_FMT " derivatives", count, derivatives);
  PetscCall(PetscIntCast(count * ((PetscInt64)derivatives + 1), &length));
  PetscCall(SkuaDeviceStart());
  PetscCall(SkuaMalloc(NULL, length, &numbers));
  SkuaCallDevice(NULL, skua_fill_strided(length, 1, 0, numbers));
  PetscCall(PetscNew(array));
  **array = (struct SkuaFadArrayData){count, derivatives, length, numbers};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFadArrayDestroy(SkuaFadArray *array)
{
  PetscFunctionBegin;
  if (!array || !*array) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_hand_over());
  PetscCall(SkuaFree((*array)->numbers));
  PetscCall(PetscFree(*array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFadArraySeed(SkuaFadArray array, const PetscScalar values[], const PetscInt variable[])
{
  PetscScalar *host;

  PetscFunctionBegin;
  PetscCheck(array && (!array->count || (values && variable)), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array or a list is NULL");
  for (PetscInt i = 0; i < array->count; i++)
    PetscCheck(variable[i] < array->derivatives, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Scalar %" PetscInt_FMT " is variable %" PetscInt_FMT ", but there are only %" PetscInt_FMT, i, variable[i],
               array->derivatives);
  PetscCall(PetscCalloc1(array->length, &host));
  for (PetscInt i = 0, at = 0; i < array->count; i++, at += array->derivatives + 1) {
    host[at] = values[i];
    if (variable[i] >= 0) host[at + 1 + variable[i]] = 1;
  }
  SkuaCallDevice(NULL, skua_hand_over());
  PetscCall(SkuaCopyToDevice(array->numbers, host, (size_t)array->length * sizeof(*host)));
  PetscCall(PetscFree(host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFadArrayGetValues(SkuaFadArray array, PetscScalar values[], PetscScalar derivatives[])
{
  PetscScalar *host;

  PetscFunctionBegin;
  PetscCheck(array, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array is NULL");
  PetscCall(PetscMalloc1(array->length, &host));
  SkuaCallDevice(NULL, skua_hand_over());
  PetscCall(SkuaCopyToHost(host, array->numbers, (size_t)array->length * sizeof(*host)));
  for (PetscInt i = 0, at = 0; i < array->count; i++, at += array->derivatives + 1) {
    if (values) values[i] = host[at];
    if (derivatives) PetscCall(PetscArraycpy(derivatives + i * array->derivatives, host + at + 1, array->derivatives));
  }
  PetscCall(PetscFree(host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFadArrayGetDeviceArray(SkuaFadArray array, PetscScalar **numbers)
{
  PetscFunctionBegin;
  PetscCheck(array && numbers, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array or the result's address is NULL");
  *numbers = array->numbers;
  SkuaCallDevice(NULL, skua_hand_over());
  PetscFunctionReturn(PETSC_SUCCESS);
}
