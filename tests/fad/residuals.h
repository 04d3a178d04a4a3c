/* What the tests' own residuals and the tests share. */
#pragma once

typedef struct {
  double weight;
} Weights;
