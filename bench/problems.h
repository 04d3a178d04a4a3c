/* The benchmarks' matrices, of whatever type the options give. Each has about m^3 nodes. */
#pragma once

#include <petscmat.h>

#if PETSC_VERSION_LT(3, 19, 0) && !defined(PETSC_SUCCESS)
  #define PETSC_SUCCESS 0
#endif

/* `name` is one of
     stencil7, stencil27  diffusion on a grid, with coefficients that vary from edge to edge
     mesh                 the same on an unstructured mesh, 15 entries a row, in Cuthill-McKee order
     mesh3                that mesh with 3x3 blocks
     powerlaw             row lengths from 4 to a quarter of the columns, 16 on average, with columns at random
     elasticity           linear elasticity on trilinear hexahedra, fixed on one face, with its rigid-body modes */
PetscErrorCode CreateProblem(const char *name, PetscInt m, Mat *A);
