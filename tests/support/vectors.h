/* Vectors for tests: a Skua one, beside a standard twin that gives the expected values. */
#pragma once

#include "support/harness.h"

enum { PLAIN, SKUA, SIDES };

#define ON_BOTH(s) for (int s = PLAIN; s < SIDES; s++)

/* Around a warp, a tile, and a group of the reduction's tree. */
extern const PetscInt lengths[8];

/* Entries in [-1, 1) that depend on the seed and the global index alone. */
Vec  RandomVec(VecType type, PetscInt length, int seed);
void Randomize(Vec v, int seed);
void RandomTwins(PetscInt length, int seed, Vec twins[SIDES]);
void DestroyTwins(Vec twins[SIDES]);

Vec VecOf(VecType type, PetscInt length, const PetscScalar entries[]);

/* Makes the device's array the only valid one. */
void MoveToDevice(Vec v);

/* Entry by entry, to `tolerance` times the largest finite magnitude. */
#define ASSERT_SAME_VEC(actual, expected, tolerance) ExpectSameVec(actual, expected, tolerance, __FILE__, __LINE__)
#define ASSERT_TWINS(twins)                          ASSERT_SAME_VEC((twins)[SKUA], (twins)[PLAIN], BY_PRECISION(1e-13, 1e-10))
void ExpectSameVec(Vec actual, Vec expected, double tolerance, const char *file, int line);

/* Whether the present test has done that. */
extern bool vectors_compared;

void AssertType(void *object, const char *on_one_rank, const char *on_several);

/* Copies in both directions so far, on this rank. */
PetscInt64 Copies(void);
PetscInt64 CopiedBytes(void);
