/* Which rows become the next level's: the strong couplings, and the steps of PMIS, the parallel maximal independent set of De Sterck, Yang
   and Heys (2006). level.h says what ghosts are. */
#pragma once

#include "interop/amg/level.h"

/* A row's state is one of these, or, while it is undecided, its positive priority. */
enum { SKUA_AMG_FINE = 0, SKUA_AMG_COARSE = -1 };

/* S has the entries that a row depends on strongly: those of its kind whose sign is opposite to the diagonal's, and that have at least
   `threshold` of the largest such one's size. It has a zero on the diagonal too, and is for skua_csr_destroy().

   A row with more than `hub_length` entries gets none. It will be coarse, and so no row is interpolated from all of its columns.

   row_sum is that of the entries of the row's kind. `influence` has ghosts, and counts the rows that depend on each column. */
SKUA_C skua_status skua_amg_find_strong(const skua_csr *A, const skua_index *kind, skua_real threshold, skua_index hub_length, skua_csr *S,
                                        skua_scalar *row_sum, skua_index *influence);

/* Turns each row's influence into its first state. Chance breaks ties, by a hash of the row's global number. */
SKUA_C skua_status skua_amg_prioritize(const skua_csr *A, const skua_index *kind, skua_index hub_length, skua_index first_row,
                                       skua_index *influence);

/* The three steps of a round. `state` and `beaten` have ghosts.
   1. An undecided row that depends on a coarse one becomes fine.
   2. Of two undecided rows, one of which depends on the other, the one of lower priority is beaten. The ghosts' marks are for their owners.
   3. An undecided row that is not beaten becomes coarse. The marks are cleared. */
SKUA_C skua_status skua_amg_follow(const skua_csr *S, skua_index *state);
SKUA_C skua_status skua_amg_compete(const skua_csr *S, const skua_index *state, skua_index *beaten);
SKUA_C skua_status skua_amg_decide(const skua_csr *S, skua_index *state, skua_index *beaten, skua_index *undecided);

/* Numbers the coarse ones of n rows from 0, and gives the others -1. A NULL state makes all coarse. */
SKUA_C skua_status skua_amg_number(skua_index n, const skua_index *state, skua_index *number, skua_index *count);
