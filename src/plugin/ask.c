#include "plugin/ask.h"
#include "plugin/describe.h"

#include <dlfcn.h>
#include <stddef.h>

/* A program that uses one of PETSc's variables has the copy that counts. */
const void *SkuaPetscFindVariable(void *petsc, const char *name)
{
  const void *const in_program = dlsym(RTLD_DEFAULT, name);

  return in_program ? in_program : dlsym(petsc, name);
}

bool SkuaPetscHasOption(void *petsc, const char *name, bool *value)
{
  int (*get)(void *, const char *, const char *, SkuaInteger *, SkuaInteger *) = dlsym(petsc, "PetscOptionsGetBool");
  SkuaInteger flag = {.wide = 0}, given = {.wide = 0};

  if (get) (void)get(NULL, NULL, name, &flag, &given);
  *value = flag.wide != 0;
  return given.wide != 0;
}

/* A handle of either family of MPI travels in one register. */
int SkuaPetscCountRanks(void *petsc, bool counts)
{
  int (*add)(intptr_t, SkuaInteger *, SkuaInteger *) = dlsym(petsc, "PetscSplitOwnership");
  const void *const world                            = SkuaPetscFindVariable(petsc, "PETSC_COMM_WORLD");
  SkuaInteger       own = {.wide = counts}, all = {.wide = -1};

  if (!add || !world) return counts;
  return add(!dlsym(petsc, "ompi_mpi_comm_world") ? *(const int *)world : *(const intptr_t *)world, &own, &all) ? counts : all.narrow;
}
