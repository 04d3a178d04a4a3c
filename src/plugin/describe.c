#include "plugin/describe.h"

#include <dlfcn.h>
#include <stdio.h>

static size_t SizeOfType(void *petsc, const char *name)
{
  int (*lookup)(const char *, int *, SkuaInteger *) = dlsym(petsc, "PetscDataTypeFromString");
  int (*measure)(int, size_t *)                     = dlsym(petsc, "PetscDataTypeGetSize");
  SkuaInteger found                                 = {.wide = 0};
  int         type                                  = 0;
  size_t      size                                  = 0;

  return lookup && measure && !lookup(name, &type, &found) && found.wide && !measure(type, &size) ? size : 0;
}

/* Open MPI's handles are pointers, and those of MPICH and its descendants are integers. */
static const char *MpiFamily(void *petsc)
{
  if (dlsym(petsc, "MPIUNI_Memcpy")) return "mpiuni";
  return dlsym(petsc, "ompi_mpi_comm_world") ? "openmpi" : "mpich";
}

/* Device support adds fields to Vec and Mat. */
static bool HasDeviceSupport(void *petsc)
{
  const char *constructors[] = {"VecCreateSeqCUDA", "VecCreateSeqHIP", "VecCreateSeqKokkos", "VecCreateSeqViennaCL"};

  for (size_t i = 0; i < sizeof(constructors) / sizeof(*constructors); i++)
    if (dlsym(petsc, constructors[i])) return true;
  return false;
}

bool SkuaDescribePetsc(void *petsc, char name[SKUA_BUILD_NAME_LENGTH])
{
  int (*version)(SkuaInteger *, SkuaInteger *, SkuaInteger *, SkuaInteger *) = petsc ? dlsym(petsc, "PetscGetVersionNumber") : NULL;
  SkuaInteger major = {.wide = 0}, minor = {.wide = 0};

  if (!version || version(&major, &minor, NULL, NULL)) return false;
  const size_t index = SizeOfType(petsc, "INT"), real = SizeOfType(petsc, "REAL"), scalar = SizeOfType(petsc, "SCALAR");
  const bool   wide = index == sizeof(int64_t);
  snprintf(name, SKUA_BUILD_NAME_LENGTH, "petsc%d.%d-%s%zu-int%zu-%s-%s%s", wide ? (int)major.wide : major.narrow,
           wide ? (int)minor.wide : minor.narrow, scalar == real ? "real" : "complex", 8 * scalar, 8 * index,
           dlsym(petsc, "petscstack") ? "debug" : "opt", MpiFamily(petsc), HasDeviceSupport(petsc) ? "-device" : "");
  return true;
}
