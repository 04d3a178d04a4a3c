/* What this folder's files keep between calls, from SkuaDeviceInitialize() to SkuaDeviceFinalize(). Other folders do not include it. */
#pragma once

#include "compat.h"

typedef struct {
  PetscBool   initialized, warmed_up, started;
  PetscMPIInt node_rank, node_size; /* among the ranks that share this machine */
  PetscMPIInt largest_node;         /* the most ranks on any machine */
  PetscMPIInt least_sharers;
  uint64_t    view;                 /* a digest of which devices this rank is shown */
  PetscMPIInt view_rank, view_size; /* among this machine's ranks with the same */
  int         number;               /* once started */
  int         threads;              /* once asked for */

  char unusable[384]; /* why SkuaDeviceTryStart() has failed, or empty */

  struct SkuaLock *locks;                                                   /* the list of page-locked arrays */
  PetscErrorCode (*standard_free)(void *, int, const char[], const char[]); /* what PetscTrFree was before the first lock */
} SkuaDevice;

extern SkuaDevice skua_device;

/* seat.c. The first finds this rank's place on its node, and is collective on PETSC_COMM_WORLD. The second gives its device's number. */
PetscErrorCode SkuaDeviceFindView(void);
int            SkuaDeviceChoose(int devices);
