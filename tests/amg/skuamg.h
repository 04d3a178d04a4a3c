/* Solves with -pc_type skuamg, for this folder's tests. */
#pragma once

#include "support/csr.h"
#include "support/elliptic.h"
#include "support/solves.h"

/* Of most grids here. It gives four levels. */
enum { WIDTH = 30 };

/* CG to a true residual of 10⁻⁸, unless `options` says otherwise. The coarsest level is small, so that small problems have several. On
   several ranks the first coarse level stays distributed, and later ones are gathered. */
KSP NewMultigrid(Mat A, const char *options);
PC  PCOf(KSP ksp);

/* Solves for a seeded right-hand side, which has no part in `null_space` if that is given. Asserts that the method converges, that the
   true residual is about what it was asked for, and that the device multiplied. Gives the iterations. */
#define CONVERGES(ksp) ExpectConvergence(ksp, NULL, __FILE__, __LINE__)
PetscInt ExpectConvergence(KSP ksp, MatNullSpace null_space, const char *file, int line);

/* The same, with a solver of its own. */
#define ITERATIONS(A, options) ExpectIterations(A, options, __FILE__, __LINE__)
PetscInt ExpectIterations(Mat A, const char *options, const char *file, int line);

/* Why a solve ends. */
KSPConvergedReason ReasonOfASolve(KSP ksp);

/* What PCView() prints, on all ranks. */
typedef struct {
  char text[4096];
  int  coarsenings, refreshes, levels;
  struct {
    long long rows, entries, stored, ranks;
    char      storage[16]; /* its first word */
  } level[40];
  double    complexity;
  long long bytes;
} View;

View ViewOf(PC pc);
