/* What cavity.c and its residual share. */
#pragma once

enum { VELOCITY_X, VELOCITY_Y, VORTICITY, TEMPERATURE, CAVITY_FIELDS };
enum { LID_VELOCITY, GRASHOF, PRANDTL, CAVITY_PARAMETERS };

typedef struct {
  double hot_wall; /* its temperature */
} Cavity;
