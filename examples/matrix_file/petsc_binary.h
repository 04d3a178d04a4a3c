/* PETSc's binary format. MatLoad() is not used because it trusts the header and the indices, answers a bad file with a traceback on some
   ranks only, and reads only the index width that PETSc was built with. */
#pragma once

#include "entries.h"

/* Whether a newly opened file starts with a PETSc object. */
bool IsPetscBinary(const Input *input);

/* Reads the first object, which must be a sparse or dense matrix of doubles with 32- or 64-bit indices. A failure is recorded in
   `input`. */
bool ReadPetscBinary(Input *input, Entries *entries);
