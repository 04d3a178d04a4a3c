/* Skua: GPU vectors and matrices for a PETSc that was built without them. */
#ifndef SKUA_H
#define SKUA_H

#include <skua/core.h>
#include <skua/vec.h>
#include <skua/mat.h>
#include <petscksp.h>

#endif
