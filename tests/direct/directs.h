/* For this folder's tests. A GPU runs them with cuDSS, and a CPU with the library in fake/. */
#pragma once

#include "direct/fake/cudss.h"
#include "support/elliptic.h"
#include "support/solves.h"
#include "switch/direct.h"

/* The library that the options gave, before the tests turned it off. */
extern char real_cudss[PETSC_MAX_PATH_LEN];

/* Turns -skua on. The first skips the test on a GPU without cuDSS, and the second on any GPU. */
void NeedCudss(void);
void NeedFakeCudss(void);

/* The options of a direct solve with PETSc's own package, on this many ranks. */
const char *OwnLU(void);

/* Those of the fake's counts, on whichever rank factors. */
FakeCudss FakeCounts(void);

/* Why the solver's factor is on the host, if it is. */
SkuaObstacleKind WhyOnHost(KSP ksp);

/* |b - op(A) x| / (|A| |x| + |b|), in the maximum norm. */
double BackwardError(Mat A, bool transposed, Vec b, Vec x);

/* That of a solve with a seeded right-hand side. */
double ErrorOfASolve(KSP ksp, bool transposed);

/* A square matrix from its rows. Zeros are stored too. */
Mat  MatOf(PetscInt rows, const PetscScalar entries[]);
void SetEntries(Mat A, const PetscScalar entries[]);

bool HasPackage(Mat A, MatSolverType package, MatFactorType type);
