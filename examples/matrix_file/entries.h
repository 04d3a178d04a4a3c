/* A matrix as the list of entries found in a file. The list grows with what has been read, never with what a header declares. */
#pragma once

#include "input.h"

typedef struct {
  PetscInt    row, col; /* from 0 */
  PetscScalar value;
} Entry;

typedef struct {
  double   memory; /* bytes that the whole job may use */
  PetscInt rows, cols;
  Entry   *list; /* the owner calls free() */
  size_t   count, capacity;
} Entries;

/* Each of these records its cause in `input` when it fails. */

/* Takes the size from a header, unless it is impossible. */
bool EntriesSetSize(Input *input, Entries *entries, double rows, double cols, double declared);

/* The caller has checked the indices. */
bool EntriesAppend(Input *input, Entries *entries, PetscInt row, PetscInt col, PetscScalar value);

/* realloc() to about twice the capacity. Returns NULL and leaves `array` alone on failure. */
void *GrowArray(Input *input, void *array, size_t *capacity, size_t item_bytes);
