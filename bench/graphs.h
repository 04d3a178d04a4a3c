/* Which nodes are coupled in the benchmarks' matrices. Every rank makes the whole graph. */
#pragma once

#include "problems.h"

/* Each node's neighbours, itself among them, in rising order. */
typedef struct {
  PetscInt nodes, *start, *neighbour;
} Graph;

PetscErrorCode GridGraph(PetscInt m, PetscBool box, Graph *graph);
PetscErrorCode MeshGraph(PetscInt m, Graph *graph);
PetscErrorCode PowerLawGraph(PetscInt m, Graph *graph);
PetscErrorCode FreeGraph(Graph *graph);

/* In [0, 1). */
PetscReal Uniform(uint64_t key);
