/* What elasticity.c and its residual share. */
#pragma once

#include <skua/config.h>

/* Corner a of a hexahedron lies at bit d of a in direction d. An element's unknowns are its corners' displacements, and its data their
 * positions. */
enum { CORNERS = 8, ELEMENT_UNKNOWNS = 3 * CORNERS };
enum { LAME_LAMBDA, LAME_MU, ELASTICITY_PARAMETERS };

typedef struct {
  skua_scalar body_force[3];
} Load;
