/* Skua's own preconditioner. */
#ifndef SKUA_PC_H
#define SKUA_PC_H

#include <petscpc.h>
#include <skua/core.h>

/* Algebraic multigrid that is built and applied on the device, for PCSetType(). -help lists its options, which start with -pc_skuamg_. */
#define PCSKUAMG "skuamg"

#endif
