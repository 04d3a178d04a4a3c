/* The matrices that every operation is tried on: each shape, then the real matrices in the folder SKUA_MATRICES, if that is set. */
#pragma once

#include "support/matrices.h"

/* Gives false after the last. The twins are mirrored. */
bool SampleTwins(int number, Mat twins[SIDES]);

#define FOR_EACH_SAMPLE(A) for (int sample_ = 0; SampleTwins(sample_, A); sample_++, DestroyMatTwins(A))
