/* Chooses the transports of the halos that a test makes. The choice ends with the test. */
#pragma once

#include "halo/halo.h"

/* The best transport that each rank allows, by its number modulo 3. */
typedef struct {
  SkuaTransport of_rank[3];
} Wishes;

/* Each transport alone, and then mixtures. On three ranks, the first of those gives rank 0 all three transports. */
extern const Wishes all_wishes[5];

void Wish(const Wishes *wishes);
