/* Prints the name that the loader will give to the PETSc that this is linked with. */
#include "plugin/describe.h"

#include <dlfcn.h>
#include <petscsys.h>

int main(void)
{
  char     build[SKUA_BUILD_NAME_LENGTH];
  PetscInt major;

  /* The call keeps the linker from dropping PETSc. */
  if (PetscGetVersionNumber(&major, NULL, NULL, NULL) || !SkuaDescribePetsc(dlopen(NULL, RTLD_LAZY), build)) return 1;
  return fputs(build, stdout) < 0;
}
