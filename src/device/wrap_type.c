/* A type is wrapped by registering it again, with a constructor that calls the one it replaces and then wraps the object. */
#include "device/wrap.h"

enum { MOST_TYPES = 192, MOST_WRAPPERS = 8 };

typedef PetscErrorCode Constructor(PetscObject);

typedef struct {
  Constructor       *standard;
  int                wrappers;
  const SkuaWrapper *wrapper[MOST_WRAPPERS];
} WrappedType;

static struct {
  int         count;
  WrappedType type[MOST_TYPES];
} registry;

/* The object may have the wrappers of its last type, or of one that this type's constructor builds on, as gamg's does on mg. */
static PetscErrorCode Construct(const WrappedType *type, PetscObject object)
{
  void *data;

  PetscFunctionBegin;
  PetscCall(type->standard(object));
  PetscCall(SkuaUnwrap(object));
  for (int k = 0; k < type->wrappers; k++) PetscCall(SkuaWrap(object, type->wrapper[k], &data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A KSP has no type name yet while it is constructed. So each entry of the registry has a constructor of its own, which knows its number.
 */
/* clang-format off */
#define SIXTEEN(EACH, K) EACH(K##0) EACH(K##1) EACH(K##2) EACH(K##3) EACH(K##4) EACH(K##5) EACH(K##6) EACH(K##7) \
                         EACH(K##8) EACH(K##9) EACH(K##a) EACH(K##b) EACH(K##c) EACH(K##d) EACH(K##e) EACH(K##f)
#define NUMBERS(EACH)    SIXTEEN(EACH, 0x0) SIXTEEN(EACH, 0x1) SIXTEEN(EACH, 0x2) SIXTEEN(EACH, 0x3) \
                         SIXTEEN(EACH, 0x4) SIXTEEN(EACH, 0x5) SIXTEEN(EACH, 0x6) SIXTEEN(EACH, 0x7) \
                         SIXTEEN(EACH, 0x8) SIXTEEN(EACH, 0x9) SIXTEEN(EACH, 0xa) SIXTEEN(EACH, 0xb)
#define DEFINE(K)        static PetscErrorCode Construct##K(PetscObject object) { return Construct(&registry.type[K], object); }
#define NAME(K)          Construct##K,

NUMBERS(DEFINE)

static Constructor *const constructors[MOST_TYPES] = {NUMBERS(NAME)};
/* clang-format on */

static PetscErrorCode ForgetTypes(void)
{
  registry.count = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode WrapOneType(PetscFunctionList *list, const char *name, const SkuaWrapper *wrapper)
{
  Constructor *registered;
  int          k = 0;

  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(*list, name, &registered));
  if (!registered) PetscFunctionReturn(PETSC_SUCCESS);
  while (k < registry.count && constructors[k] != registered) k++;
  PetscCheck(k < MOST_TYPES, PETSC_COMM_SELF, PETSC_ERR_SUP, "Skua can wrap %d types, and %s is one more", MOST_TYPES, name);
  if (!registry.count) PetscCall(PetscRegisterFinalize(ForgetTypes));
  if (k == registry.count) {
    registry.type[registry.count++] = (WrappedType){.standard = registered};
    PetscCall(PetscFunctionListAdd(list, name, constructors[k]));
  }
  WrappedType *type = &registry.type[k];
  PetscCheck(type->wrappers < MOST_WRAPPERS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The type %s has over %d wrappers", name, MOST_WRAPPERS);
  type->wrapper[type->wrappers++] = wrapper;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WrapAllTypes(PetscFunctionList *list, const SkuaWrapper *wrapper)
{
  const char **names;
  int          count;

  PetscFunctionBegin;
  PetscCall(PetscFunctionListGet(*list, &names, &count));
  for (int k = 0; k < count && names[k]; k++) { /* some versions count a NULL at the end */
    char *name;                                 /* registering may free the list's own */

    PetscCall(PetscStrallocpy(names[k], &name));
    PetscCall(WrapOneType(list, name, wrapper));
    PetscCall(PetscFree(name));
  }
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaWrapType(PetscFunctionList *list, const char *type, const SkuaWrapper *wrapper)
{
  return type ? WrapOneType(list, type, wrapper) : WrapAllTypes(list, wrapper);
}
