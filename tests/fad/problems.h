/* Small problems with the examples' residuals and the tests' own, each at a smooth state that depends on a seed. */
#pragma once

#include "support/matrices.h"

typedef struct {
  SkuaResidual residual;
  DM           dm;        /* NULL for elements */
  Vec          u, fields; /* the auxiliary ones, or NULL */
  PetscInt     parameters;
  PetscScalar  p[3];
} Problem;

typedef enum {
  CAVITY,
  ELASTICITY,
  REACTION,
  PERIODIC_LINE,
  BOUNDED_LINE,
  BOX,
  BRATU,
  MIRRORED_LINE,
  LOADED_LINE,
  PLEX,
  PROBLEMS
} ProblemName;

/* `side` is PLAIN or SKUA. */
Problem NewProblem(ProblemName name, int side);
void    DestroyProblem(Problem *problem);

void SetSmooth(Vec v, double mean, double amplitude, int seed);

/* Makes these the options until PopOptions(). */
void PushOptions(const char *options);
void PopOptions(void);
