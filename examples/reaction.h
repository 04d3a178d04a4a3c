/* What reaction.c and its residual share. */
#pragma once

#include <skua/config.h>

enum { GROWTH_RATE, REACTION_PARAMETERS };

typedef struct {
  skua_scalar diffusivity;
} Medium;
