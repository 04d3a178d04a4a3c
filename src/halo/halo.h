/* An exchange between device arrays on different ranks, along a star forest. Only the exchanged entries cross the bus,
   through host buffers, so MPI need not know of the device. Work queued between Begin and End overlaps the exchange. */
#pragma once

#include "device/device.h"

#include <petscsf.h>

typedef struct SkuaHaloData *SkuaHalo;

/* The leaves must be 0, 1, ... without gaps. All of these are collective on the star forest. */
PetscErrorCode SkuaHaloCreate(PetscSF sf, SkuaHalo *halo);
PetscErrorCode SkuaHaloDestroy(SkuaHalo *halo);

/* Each leaf gets its root's value. */
PetscErrorCode SkuaHaloForwardBegin(SkuaHalo halo, const PetscScalar *roots);
PetscErrorCode SkuaHaloForwardEnd(SkuaHalo halo, PetscScalar *leaves);

/* Each root has its leaves' values added to it, always in the same order. */
PetscErrorCode SkuaHaloReverseBegin(SkuaHalo halo, const PetscScalar *leaves);
PetscErrorCode SkuaHaloReverseEnd(SkuaHalo halo, PetscScalar *roots);

/* The same for indices, with nothing overlapped. */
PetscErrorCode SkuaHaloForwardIndices(SkuaHalo halo, const PetscInt *roots, PetscInt *leaves);
PetscErrorCode SkuaHaloReverseIndices(SkuaHalo halo, const PetscInt *leaves, PetscInt *roots);
