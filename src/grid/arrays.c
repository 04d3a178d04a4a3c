/* What the Python module needs beside the API, most of it for device arrays that are not vectors. Those wait for their kernels,
   because Python may free an array, or give it to another stream, as soon as the call returns. */
#include "grid/impl.h"

/* SkuaGridGetSizes() would set the grid up, before its settings are complete. */
SKUA_EXTERN PetscErrorCode SkuaGridGetDimension_Private(SkuaGrid grid, PetscInt *dimension);

/* Fails on all ranks unless their `own` rows of a table add up to `wanted`. */
SKUA_EXTERN PetscErrorCode SkuaGridCheckRowCount_Private(SkuaGrid grid, PetscInt own, PetscInt wanted);

/* Sets the device's type and number, as DLPack has them. */
SKUA_EXTERN PetscErrorCode SkuaGetDLPackDevice_Private(int32_t device[2]);

/* Copies this rank's entries of `v` from a device array. */
SKUA_EXTERN PetscErrorCode SkuaVecCopyFromDevice_Private(Vec v, const PetscScalar *array);

/* SkuaGridEvaluate() or SkuaGridEvaluateGradient() at this rank's `count` points. The caller frees the result with the next function,
   which needs no PETSc. */
SKUA_EXTERN PetscErrorCode SkuaGridEvaluateArray_Private(SkuaGrid grid, Vec coefficients, PetscInt count, const PetscReal *coordinates,
                                                         int gradient, PetscScalar **result);
SKUA_EXTERN void           SkuaFreeArray_Private(void *array);

PetscErrorCode SkuaGridGetDimension_Private(SkuaGrid grid, PetscInt *dimension)
{
  *dimension = grid->dimension;
  return PETSC_SUCCESS;
}

PetscErrorCode SkuaGridCheckRowCount_Private(SkuaGrid grid, PetscInt own, PetscInt wanted)
{
  PetscInt64 rows = own;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rows, 1, MPIU_INT64, MPI_SUM, grid->hdr.comm));
  PetscCheck(rows == wanted, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
             "The array has %" PetscInt64_FMT " rows on all ranks together, and the grid needs %" PetscInt_FMT, rows, wanted);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGetDLPackDevice_Private(int32_t device[2])
{
  enum { CPU = 1, CUDA = 2, ROCM = 10 };

  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  device[0] = !skua_backend_is_gpu() ? CPU : !strcasecmp(skua_backend(), "cuda") ? CUDA : ROCM;
  device[1] = skua_backend_is_gpu() ? SkuaDeviceInUse() : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCopyFromDevice_Private(Vec v, const PetscScalar *array)
{
  PetscScalar *vd;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetDeviceArrayWrite(v, &vd));
  SkuaCallDevice(v, skua_copy(vd, array, (size_t)v->map->n * sizeof(*vd)));
  PetscCall(SkuaVecRestoreDeviceArrayWrite(v, &vd));
  PetscCall(SkuaSynchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridEvaluateArray_Private(SkuaGrid grid, Vec coefficients, PetscInt count, const PetscReal *coordinates, int gradient,
                                             PetscScalar **result)
{
  SKUA_SCOPED PetscScalar *array   = NULL;
  PetscInt                 outputs = 0;
  PetscInt64               own, end, total;
  SKUA_VEC(all);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridCountOutputs(grid, coefficients, "coefficients", SkuaGridColumns(grid), "columns", &outputs));
  own = (PetscInt64)count * grid->dimension;
  PetscCallMPI(MPI_Scan(&own, &end, 1, MPIU_INT64, MPI_SUM, grid->hdr.comm));
  PetscCallMPI(MPI_Allreduce(&own, &total, 1, MPIU_INT64, MPI_SUM, grid->hdr.comm));
  PetscCheck(total < PETSC_MAX_INT, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The points have %" PetscInt64_FMT " coordinates, which overflows PetscInt. Give fewer at a time", total);
  const skua_points points = {grid->dimension, count, grid->axes, coordinates};
  SkuaCallDevice(grid, skua_hand_over());
  PetscCall(SkuaGridCheckPoints(grid, points, (PetscInt)(end - own)));
  PetscCall(SkuaGridGather(coefficients, &all));
  PetscCall(SkuaMalloc(grid, (size_t)(gradient ? own : count) * outputs + 1, &array)); /* NumPy takes no NULL for an empty array */
  PetscCall(SkuaGridApply(grid, all, points, (PetscBool)gradient, array));
  PetscCall(SkuaSynchronize());
  *result = array;
  array   = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaFreeArray_Private(void *array)
{
  (void)skua_hand_over();
  SkuaFreeScoped(&array);
}
