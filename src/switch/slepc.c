/* Finds SLEPc among the libraries that the program has loaded. */
#include "switch/slepc.h"

#include <dlfcn.h>
#include <link.h>

SkuaSLEPc skua_slepc;

static struct {
  PetscBool          is_wrapped;
  unsigned long long loads;             /* of libraries, when the process was last searched */
  PetscErrorCode (*create_matrix)(Mat); /* PETSc's constructor of seqaij */
} search;

/* It ends the search at once if no library has been loaded since the last one. */
static int NoteSLEPc(struct dl_phdr_info *library, PETSC_UNUSED size_t bytes, void *path)
{
  if (!*library->dlpi_name && library->dlpi_adds == search.loads) return 1;
  search.loads = library->dlpi_adds;
  if (strstr(library->dlpi_name, "/libslepc")) *(const char **)path = library->dlpi_name;
  return *(const char **)path != NULL;
}

static PetscErrorCode WrapIfLoaded(void)
{
  const char *path = NULL;

  PetscFunctionBegin;
  if (!search.is_wrapped) (void)dl_iterate_phdr(NoteSLEPc, (void *)&path);
  void *const              library = path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
  PetscFunctionList *const list    = library ? dlsym(library, "EPSList") : NULL;
  if (!list) PetscFunctionReturn(PETSC_SUCCESS);
#define FIND(NAME, ...) \
  if (!(*(void **)&skua_slepc.NAME = dlsym(library, #NAME))) PetscFunctionReturn(PETSC_SUCCESS);
  SKUA_SLEPC_FUNCTIONS(FIND)
#undef FIND
  *(void **)&skua_slepc.BVSetLeadingDimension = dlsym(library, "BVSetLeadingDimension");
  search.is_wrapped                           = PETSC_TRUE;
  PetscCall(skua_slepc.EPSRegisterAll());
  PetscCall(SkuaWrapKrylovSchur(list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Python loads SLEPc after Skua has started, and nothing tells of that. But it then makes a matrix before it makes an eigensolver. */
static PetscErrorCode MatCreate_Watching(Mat A)
{
  PetscFunctionBegin;
  PetscCall(WrapIfLoaded());
  PetscCall(search.create_matrix(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaWrapEigensolvers(void)
{
  PetscFunctionBegin;
  search.is_wrapped = PETSC_FALSE;
  search.loads      = 0;
  if (!skua_settings.switched_on) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscFunctionListFind(MatList, MATSEQAIJ, &search.create_matrix));
  PetscCall(MatRegister(MATSEQAIJ, MatCreate_Watching));
  PetscCall(WrapIfLoaded());
  PetscFunctionReturn(PETSC_SUCCESS);
}
