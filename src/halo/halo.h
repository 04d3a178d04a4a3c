/* An exchange between device arrays on different ranks, along a star forest. Each neighbour gets the fastest transport that both ends
   have, and all give the same bits. Work queued between Begin and End overlaps the exchange. */
#pragma once

#include "device/device.h"

#include <petscsf.h>

typedef struct SkuaHaloData *SkuaHalo;

typedef enum {
  SKUA_BY_IPC,           /* within a node: a kernel writes into the neighbour's device memory */
  SKUA_BY_GPU_AWARE_MPI, /* between nodes: MPI is given device memory */
  SKUA_BY_HOST,          /* MPI is given host memory, which the kernels reach across the bus */
} SkuaTransport;

/* The best transport that this rank allows the halos that it makes from now on. The function sets it from -skua_halo, and is collective on
   PETSC_COMM_WORLD. */
extern SkuaTransport skua_best_transport;
PetscErrorCode       SkuaHaloReadOptions(void);

/* How many ranks this one reaches that way. It is its own neighbour if it has leaves of its own roots. Not collective. */
int SkuaHaloCountNeighbours(SkuaHalo halo, SkuaTransport transport);

/* The device memory that it holds on this rank; 0 for NULL. Not collective. */
PetscInt64 SkuaHaloBytes(SkuaHalo halo);

/* The leaves must be 0, 1, ... without gaps. All of the rest are collective on the star forest. */
PetscErrorCode SkuaHaloCreate(PetscSF sf, SkuaHalo *halo);
PetscErrorCode SkuaHaloDestroy(SkuaHalo *halo);

/* Each leaf gets its root's value. */
PetscErrorCode SkuaHaloForwardBegin(SkuaHalo halo, const PetscScalar *roots);
PetscErrorCode SkuaHaloForwardEnd(SkuaHalo halo, PetscScalar *leaves);

/* Begins the same, and leaves the end to the multiply that is given `ghosts`. */
PetscErrorCode SkuaHaloForwardToMultiply(SkuaHalo halo, const PetscScalar *roots, PetscScalar *leaves, skua_ghosts *ghosts);

/* Each root has its leaves' values added to it, always in the same order. */
PetscErrorCode SkuaHaloReverseBegin(SkuaHalo halo, const PetscScalar *leaves);
PetscErrorCode SkuaHaloReverseEnd(SkuaHalo halo, PetscScalar *roots);

/* The same for indices, with nothing overlapped. */
PetscErrorCode SkuaHaloForwardIndices(SkuaHalo halo, const PetscInt *roots, PetscInt *leaves);
PetscErrorCode SkuaHaloReverseIndices(SkuaHalo halo, const PetscInt *leaves, PetscInt *roots);
