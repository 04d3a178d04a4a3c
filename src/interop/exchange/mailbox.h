/* A mailbox is device memory that the node's other processes can write to, and that a GPU-aware MPI can be given. */
#pragma once

#include "interop/runtime/status.h"

/* Where a mailbox lies, in a form that can be sent to another process as bytes. All zeros stand for none. */
typedef struct {
  uint64_t block; /* a random name for the allocation that holds it; 0 if no one can open that */
  uint64_t offset;
  char     handle[64];
} skua_address;

/* Gives NULL, and no failure, if there is no room or the size is too large. The mailbox is not cleared, and work that is queued may still
   read its last owner's contents: wait for the device before giving the address away. */
SKUA_C skua_status skua_mailbox_create(size_t bytes, void **mailbox, skua_address *address);

/* No one may write to it any more. */
SKUA_C void skua_mailbox_destroy(void *mailbox);

/* Gives the pointer by which this process's kernels reach a mailbox, or NULL if they cannot. It may be one of the process's own. The
   pointer needs no closing. */
SKUA_C skua_status skua_mailbox_open(const skua_address *address, void **mailbox);
