/* What inverse.c and its residuals share. */
#pragma once

typedef struct {
  double source;    /* of heat */
  double smoothing; /* the weight of the coefficient's gradient in the objective */
} Experiment;
