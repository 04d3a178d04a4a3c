/* Takes the entries of a list that lie in other ranks' rows to those ranks. All is collective. */
#pragma once

#include "halo/halo.h"
#include "interop/csr/entries.h"

/* A list of entries on the device that is freed when it goes out of scope. */
#define SKUA_ENTRIES(name) SKUA_SCOPED_BY(skua_entries_destroy) skua_entries name = {0, NULL, NULL}

/* Starts zeroed, which is a route that nothing takes. */
typedef struct {
  SkuaHalo  exchange; /* the sent entries are its roots */
  PetscInt  sent, received;
  PetscInt *sent_numbers; /* on the device: their places in the list */
} SkuaRoute;

/* `received` gets the places of the entries that come to this rank. The caller destroys it. */
PetscErrorCode SkuaRouteCreate(PetscLayout rows, skua_entries entries, SkuaRoute *route, skua_entries *received);
PetscErrorCode SkuaRouteDestroy(SkuaRoute *route);

/* Gives the values of those entries, from each rank's values for its list. The caller frees them. */
PetscErrorCode SkuaRouteValues(const SkuaRoute *route, const PetscScalar *values, PetscScalar **received);
