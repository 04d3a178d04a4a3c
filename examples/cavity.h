/* What cavity.c and its residual share. */
#pragma once

#include <skua/config.h>

enum { VELOCITY_X, VELOCITY_Y, VORTICITY, TEMPERATURE, CAVITY_FIELDS };
enum { LID_VELOCITY, GRASHOF, PRANDTL, CAVITY_PARAMETERS };

typedef struct {
  skua_scalar hot_wall; /* its temperature */
} Cavity;
