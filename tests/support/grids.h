/* Sparse grids for tests. */
#pragma once

#include "support/vectors.h"

typedef struct {
  const char *name;
  PetscInt    order;
} Rule;

/* Every rule and order; the local polynomials come first. */
enum { LOCAL_RULES = 12, RULES = 19 };
extern const Rule rules[RULES];

SkuaGrid NewGrid(Rule rule, PetscInt dimension, PetscInt depth);

/* `count` rows of `width` entries, shared out, or zeros for NULL; and seeded points in the rule's own domain. */
Vec RowsOf(PetscInt count, PetscInt width, const PetscScalar entries[]);
Vec RandomPoints(Rule rule, PetscInt dimension, PetscInt count, int seed);

/* This rank's rows of the basis, as doubles on the host. The caller frees them with PetscFree(). */
typedef enum { AS_DOUBLES, AS_FLOATS, AS_SPLIT } Form;
PetscScalar *DenseBasis(SkuaGrid grid, Vec points, Form form);
