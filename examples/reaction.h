/* What reaction.c and its residual share. */
#pragma once

enum { GROWTH_RATE, REACTION_PARAMETERS };

typedef struct {
  double diffusivity;
} Medium;
