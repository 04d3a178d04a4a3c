/* Every edit of a matrix, done to twins: with Skua's function on one, and with PETSc's or a plain loop on the other. */
#pragma once

#include "support/matrices.h"

typedef struct {
  const char *name;
  void (*apply)(Mat A[SIDES], int seed); /* may replace either twin */
  bool keeps_mirror;                     /* for a matrix that has its whole diagonal */
} Operation;

extern const Operation operations[];
extern const int       operation_count;
