/* Parts of PETSc's solvers that would leave the device. Each type is registered again, with a constructor that wraps PETSc's. */
#pragma once

#include "device/subclass.h"
#include "mat/borrow/borrow.h"
#include "mat/factor/factor.h"

PetscErrorCode SkuaSolverRegister(void);

PetscErrorCode SkuaRegisterPointBlockJacobi(void);
PetscErrorCode SkuaRegisterIncomplete(void);
PetscErrorCode SkuaRegisterGridInterpolation(void);

/* journal.c. Prints a line for each kind of solve that rank 0 took part in. */
PetscErrorCode SkuaJournalView(void);
const char    *SkuaJournalWhyUnused(void);
PetscErrorCode SkuaJournalClear(void);
