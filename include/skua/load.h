/* Kernels that are found or compiled while the program runs, so that its build needs no C++ compiler. docs/languages.md is the guide. */
#ifndef SKUA_LOAD_H
#define SKUA_LOAD_H

#include <skua/core.h>
#include <skua/kernel.h>

/* Finds a kernel in a file. Collective on comm, with the same arguments on every rank; if one rank fails, all do.
     file    a library from skua-compile or skua_add_residual(), or a residual file. The contents tell which
     name    the first argument of the macro that defines the kernel, such as SKUA_POINT_RESIDUAL
     kernel  the result. It is Skua's, and lasts until the process ends
   A residual file is compiled on first use, and again when it, a header, the options or Skua has changed. The error for a mistake in it
   has the compiler's message. A process opens a library once, so it does not see a new one at the same path.
   Options: -skua_kernel_cache FOLDER, -skua_compile_include FOLDER,... and -skua_compile_define NAME=VALUE,... */
SKUA_EXTERN_REAL PetscErrorCode SkuaKernelLoad(MPI_Comm comm, const char file[], const char name[], const SkuaKernel **kernel);

/* The same for `source`, the text of a residual file, which stays the caller's. Its #include "..." looks in the working folder. */
SKUA_EXTERN_REAL PetscErrorCode SkuaKernelCompile(MPI_Comm comm, const char source[], const char name[], const SkuaKernel **kernel);

#endif
