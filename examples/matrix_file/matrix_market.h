#pragma once

#include "entries.h"

/* Reads a whole Matrix Market file, giving both triangles of a symmetric matrix. A failure is recorded in `input`. */
bool ReadMatrixMarket(Input *input, Entries *entries);
