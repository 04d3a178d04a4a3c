/* The device's part in an exchange with other ranks: one kernel packs for all neighbours, and one unpacks.

   An exchange has two sides, and goes from either to the other. A side's entries are numbered neighbour by neighbour.

   A *direct* neighbour is another process whose mailbox the packing writes into. Exchange number k, from 1, uses buffer k mod 2 and then
   sets the neighbour's flag to k. Unpacking waits for the flag that the neighbour sets in turn, even if it sends no entry. So exchange
   k + 2 is packed only after the neighbour has packed k + 1, which it does after unpacking k: no buffer is overwritten before it is read.
 */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

typedef struct skua_exchange skua_exchange;

typedef enum { SKUA_ROOT_SIDE, SKUA_LEAF_SIDE } skua_side;

/* The way to one neighbour. Kernels must be able to reach all its pointers. */
typedef struct {
  skua_index   count[2];           /* entries on each side */
  skua_scalar *out, *in;           /* where packing writes, and where unpacking reads; each has room for the larger count */
  uint64_t    *out_flag, *in_flag; /* NULL unless it is direct. They start at zero, and each buffer is then followed by a second */
} skua_link;

SKUA_C skua_status skua_exchange_create(int neighbours, const skua_link links[], skua_exchange **exchange);
SKUA_C void        skua_exchange_destroy(skua_exchange **exchange);

/* The side's entry i is array[place[i]], or array[i] if `place` is NULL. The array holds scalars or `indices`, which are packed without
   gaps. Calls must alternate. Neither makes a GPU's host wait. */
SKUA_C skua_status skua_exchange_pack(skua_exchange *exchange, skua_side side, bool indices, const skua_index *place, const void *array);
SKUA_C skua_status skua_exchange_unpack(const skua_exchange *exchange, skua_side side, bool indices, const skua_index *place, void *array);
