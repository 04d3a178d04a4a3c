/* The time to a solution, with the solver that the options choose. */
#pragma once

#include "timing.h"

/* It scales A. The options of wrappers.h take effect before the clock starts. */
PetscErrorCode TimeSolution(Timer *timer, Mat A);
