/* The benchmarks' matrices, of whatever type the options give. Each has about m^3 nodes. */
#pragma once

#include <petscmat.h>

#if PETSC_VERSION_LT(3, 19, 0) && !defined(PETSC_SUCCESS)
  #define PETSC_SUCCESS 0
#endif

/* `name` is one of
     stencil7, stencil27  diffusion on a grid, with coefficients that vary from edge to edge
     helmholtz            stencil7 with waves of about 10 points, which complex scalars damp
     mesh                 diffusion on an unstructured mesh, 15 entries a row, in Cuthill-McKee order
     mesh3                that mesh with 3x3 blocks
     powerlaw             row lengths from 4 to a quarter of the columns, 16 on average, with columns at random
     elasticity           linear elasticity on trilinear hexahedra, fixed on one face, with its rigid-body modes
   or, by finite volumes,
     diffusion            a smooth conductivity from 0.5 to 2.5
     jumps                8^3 boxes, of which a fifth conduct 1e6 times as well as the rest
     anisotropic          a conductivity of 1 along z, and of 1e-3 across it
     convection           a vortex with a Peclet number of 1000, upwinded; not symmetric
   or, on tetrahedra whose vertices are moved at random, with one face fixed,
     linear, quadratic    Poisson's equation, with elements of that order; m counts unknowns, and is odd for the quadratic ones
     solid                linear elasticity with Poisson's ratio 0.3, with its rigid-body modes */
PetscErrorCode CreateProblem(const char *name, PetscInt m, Mat *A);
