/* Attaching: a seqaij or mpiaij matrix gets Skua's operations in place of some of its own. Nothing here is collective. */
#pragma once

#include "mat/impl.h"

/* A method that PETSc looks up by name, and not in the table of operations. */
typedef struct {
  const char *name;
  SkuaSlot    function;
} SkuaMatMethod;

enum { SKUA_MAT_METHODS = 4 };

/* Says what attaching installs: the slots that are set in `operations`, and the methods. Both are copied. */
void SkuaMatDefineOverrides(const struct _MatOps *operations, const SkuaMatMethod methods[SKUA_MAT_METHODS]);

/* The operations and methods of seqaij or mpiaij, whichever A derives from. Some matrix must have been attached before. */
const struct _MatOps *SkuaMatInherited(Mat A);
SkuaSlot              SkuaMatInheritedFunction(Mat A, const char *name);

/* Gives A Skua's methods, or aij's. */
PetscErrorCode SkuaMatComposeMethods(Mat A, PetscBool skuas);

/* Takes Skua's operations off A but not its blocks, and puts back those of `original`. A->spptr is left to the caller. */
PetscErrorCode SkuaMatRevert(Mat A, const struct _MatOps *original);

/* Undoes that, given the operations that A had before it. */
PetscErrorCode SkuaMatReinstate(Mat A, const struct _MatOps *saved);

/* Whether attaching would replace an operation that the program has set. */
PetscBool SkuaMatIsCustomized(Mat A);

/* Whether A's type is called seqaijskua or mpiaijskua. A borrowed matrix, or a block, is attached under the name of aij. */
PetscErrorCode SkuaMatIsNamed(Mat A, PetscBool *named);

/* Gives A's type that name or aij's, and changes nothing else. */
PetscErrorCode SkuaMatSetNamed(Mat A, PetscBool named);

/* Makes an aij matrix an aijskua one: it is attached and named, and makes vectors of type skua. */
PetscErrorCode SkuaMatSetSkuaType(Mat A);

/* Gives an attached matrix's state, which is made on first use. A owns it. */
PetscErrorCode SkuaMatGetState(Mat A, Mat_Skua **state);

/* For Skua's public functions: fails unless A is attached and assembled. */
PetscErrorCode SkuaMatCheck(Mat A);

/* Whether A is assembled, and plain aij or Skua's. */
PetscErrorCode SkuaMatIsReadable(Mat A, PetscBool *readable);
