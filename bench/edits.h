#pragma once

#include "timing.h"

/* Times each operation that touches all of A's entries. A has been multiplied before each, as in a solver. */
PetscErrorCode TimeEdits(Timer *timer, Mat A, Vec b, Vec x);
