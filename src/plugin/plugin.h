/* What the plugin does at PETSc's start and end. */
#pragma once

#include "compat.h"

#include <skua/kernel.h>

/* Print -skua_view's report, or the warning that takes its place. Collective on PETSC_COMM_WORLD. */
PetscErrorCode SkuaReport(void);
PetscErrorCode SkuaWarnIfUnused(void);

/* Teaches aijskua to the preconditioners, colourings and coarsenings that know aij by its exact name. */
PetscErrorCode SkuaRegisterDisguises(void);

/* For skua-run --check, and no part of the API. Collective on PETSC_COMM_WORLD. */
SKUA_EXTERN PetscErrorCode SkuaViewDevices_Private(void);
SKUA_EXTERN PetscErrorCode SkuaWasUsed_Private(PetscBool *used);

/* For the Python and Fortran modules, and no part of the API. Turns a communicator's Fortran handle into a word that can be passed as
   an MPI_Comm, which is a pointer or an int: a call passes either in one register. */
SKUA_EXTERN intptr_t SkuaCommFromFortran_Private(int comm);

/* Lets them check the width of a table of elements, which C takes on trust. */
SKUA_EXTERN int SkuaKernelNodes_Private(const SkuaKernel *kernel);
