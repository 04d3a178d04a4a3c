/* Skua: GPU vectors, matrices, exact Jacobians and sparse grids for a PETSc that was built without them. */
#ifndef SKUA_H
#define SKUA_H

#include <skua/core.h>
#include <skua/memory.h>
#include <skua/vec.h>
#include <skua/mat.h>
#include <skua/pc.h>
#include <skua/jacobian.h>
#include <skua/load.h>
#include <skua/fad_array.h>
#include <skua/grid.h>

#endif
