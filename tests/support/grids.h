/* Sparse grids for tests. */
#pragma once

#include "support/vectors.h"

typedef struct {
  const char *name;
  PetscInt    order;
} Rule;

/* Every rule and order; the local polynomials come first, then the wavelets, and the rules that are not nested last. */
enum { LOCAL_RULES = 16, PIECEWISE_RULES = 17, NESTED_RULES = 23, RULES = 25 };
extern const Rule rules[RULES];

SkuaGrid NewGrid(Rule rule, PetscInt dimension, PetscInt depth);

/* Replaces a grid's nodes by a seeded two thirds of them, backwards. Many then lack their parents. */
void KeepSomeNodes(SkuaGrid grid, int seed);

/* `count` rows of `width` entries, shared out, or zeros for NULL; and seeded points in the rule's own domain. */
Vec RowsOf(PetscInt count, PetscInt width, const PetscScalar entries[]);
Vec RandomPoints(Rule rule, PetscInt dimension, PetscInt count, int seed);

/* The values of f at the points, for `outputs` outputs of which number o is o + 1 times f; and the coefficients of those at the nodes. */
typedef double (*Model)(const PetscReal x[]);
Vec SampleModel(Model f, Vec points, PetscInt outputs);
Vec InterpolateModel(SkuaGrid grid, Model f, PetscInt outputs);

/* Seeded coefficients; and the surrogate, or its gradient, in a new vector. */
Vec RandomCoefficients(SkuaGrid grid, PetscInt outputs, int seed);
Vec Evaluated(SkuaGrid grid, Vec coefficients, Vec points, PetscBool gradient);

/* All entries of a vector, on every rank. The caller frees them with PetscFree(). */
PetscScalar *AllEntries(Vec v);

/* Takes the vectors' addresses. */
#define DESTROY_VECTORS(...) DestroyVectors((Vec *[]){__VA_ARGS__, NULL})
void DestroyVectors(Vec *vectors[]);

/* This rank's rows of the basis, as scalars on the host. The caller frees them with PetscFree(). */
typedef enum { AS_DOUBLES, AS_FLOATS, AS_SPLIT } Form;
PetscScalar *DenseBasis(SkuaGrid grid, Vec points, Form form);
