/* The time to a solution, with the solver that the options choose. */
#pragma once

#include "timing.h"

/* Overwrites b and x, and scales A. With -convert TYPE, the solver gets a copy of A in that type, made before the clock starts. */
PetscErrorCode TimeSolution(Timer *timer, Mat A, Vec b, Vec x);
