/* What this folder's files keep between calls, from SkuaDeviceInitialize() to SkuaDeviceFinalize(). Other folders do not include it. */
#pragma once

#include "compat.h"

typedef struct {
  PetscBool   initialized, started;
  PetscMPIInt node_rank, node_size; /* among the ranks that share this machine */
  int         number, threads;      /* once started */

  struct SkuaLock *locks;                                                   /* the list of page-locked arrays */
  PetscErrorCode (*standard_free)(void *, int, const char[], const char[]); /* what PetscTrFree was before the first lock */
} SkuaDevice;

extern SkuaDevice skua_device;
