/* Turns a status of the kernels' layer into a PETSc error that names the cause and the remedy. */
#include "device/device.h"

#include <petsc/private/petscimpl.h>

const char *SkuaMemoryRemedy(void)
{
  return skua_settings.memory_limit > 0 ? "Free device memory or raise -skua_memory_limit" : "Free device memory";
}

PetscErrorCode SkuaRaise(PetscObject object, skua_status status)
{
  const char *cause = skua_failure_message(), *name = "";
  char        what[256] = "Skua";

  PetscFunctionBegin;
  if (object) {
    if (object->name) name = object->name; /* PetscObjectGetName() would be collective */
    PetscCall(PetscSNPrintf(what, sizeof(what), "%s %s%s(%s)", object->class_name, name, *name ? " " : "", object->type_name));
  }
  PetscCheck(status != SKUA_OUT_OF_MEMORY, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "The device has no room for %s: %s. The host's data is intact. %s, use more devices, or give this object a standard type",
             what, cause, SkuaMemoryRemedy());
  PetscCheck(status != SKUA_INDEX_OVERFLOW, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%s needs %s, which overflows PetscInt. Use more ranks, or a PETSc with 64-bit indices (--with-64-bit-indices)", what, cause);
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_GPU, "The device failed in work for %s, or in work queued before it: %s", what, cause);
}
