/* What the tests' own residuals and the tests share. */
#pragma once

#include <skua/config.h>

typedef struct {
  skua_real weight;
} Weights;

typedef struct {
  struct SkuaSurrogateData *law; /* a SkuaSurrogate, for the files that know none */
} Material;

enum { EXTREMES = 9 }; /* unknowns of test_extremes, which are more than a CPU takes at a time */
