/* A halo's parts. An array of two has an element for each skua_side: this rank's roots, and its leaves. */
#pragma once

#include "halo/halo.h"
#include "interop/exchange/exchange.h"
#include "interop/exchange/mailbox.h"
#include "interop/vector/gather.h"

struct SkuaHaloData {
  MPI_Comm    comm;
  PetscMPIInt tag;

  /* The ranks that this one has a leaf of or a root for, rising. It may be among them itself. */
  int            neighbours;
  PetscMPIInt   *rank;
  SkuaTransport *transport;
  skua_link     *link;
  MPI_Request   *requests; /* two for each */

  /* A root has an entry for each of its leaves. All of these arrays are on the device. */
  PetscInt     entries[2];
  PetscInt    *place[2];  /* each entry's root or leaf; NULL if that is the entry's own number */
  PetscScalar *collected; /* the roots' entries, as a reverse exchange brings them */
  skua_moves   to_roots;  /* from there */

  void          *mailbox, *host_buffers;
  skua_exchange *exchange;
  size_t         device_bytes;

  /* The exchange that has begun. */
  struct {
    PetscBool    open, posted;
    skua_side    from;
    bool         indices;
    PetscScalar *leaves; /* where it goes, if its end is left to a multiply */
  } current;
};

static inline skua_side SkuaOtherSide(skua_side side)
{
  return side == SKUA_ROOT_SIDE ? SKUA_LEAF_SIDE : SKUA_ROOT_SIDE;
}

/* neighbours.c. The first sets the ranks and counts, and is collective. The second fills the arrays on the device, and is not. */
PetscErrorCode SkuaHaloFindNeighbours(SkuaHalo halo, PetscSF sf);
PetscErrorCode SkuaHaloPlaceEntries(SkuaHalo halo, PetscSF sf);

/* transports.c: agrees with each neighbour on a transport, and gives the links their buffers. Collective. */
PetscErrorCode SkuaHaloConnect(SkuaHalo halo);

/* messages.c: the current exchange's MPI messages, for the neighbours that are not direct. Posting waits for the packing. */
PetscErrorCode SkuaHaloNotePacked(SkuaHalo halo);
PetscErrorCode SkuaHaloPostMessages(SkuaHalo halo);
PetscErrorCode SkuaHaloAwaitMessages(SkuaHalo halo);

/* Waits for all of `requests`. */
PetscErrorCode SkuaHaloAwaitRequests(SkuaHalo halo);
