/* Interpolation from the coarse rows within two strong couplings, in the matrix-product form of Li, Sjögreen and Yang (2021):

     P = truncate(S Z)

   S has the strong couplings, and row j of Z says how x_j follows from the coarse rows that j depends on. level.h says what ghosts are.
   `number` has ghosts, and gives each coarse row's global number on the next level, and -1 for the others. The matrices that these
   functions make have those numbers as columns, and are for skua_csr_destroy(). */
#pragma once

#include "interop/amg/coarse_points.h"

enum { SKUA_AMG_MOST_WEIGHTS = 8, SKUA_AMG_MOST_MODES = 12 };

/* Z. A coarse row has a 1. A fine row has its couplings to coarse rows, over their sum plus its mean coupling to a fine row. That mean
   stands for the coupling back to the row that is being interpolated. */
SKUA_C skua_status skua_amg_direct_weights(const skua_csr *S, const skua_index *number, skua_index coarse_rows, skua_csr *Z);

/* P, from W = S Z. A fine row keeps its `most` largest entries, scaled to the sum that the whole row's equation gives. */
SKUA_C skua_status skua_amg_truncate(const skua_csr *W, const skua_index *number, const skua_scalar *row_sum, int most, skua_csr *P);

/* The P of n rows that are all coarse. */
SKUA_C skua_status skua_amg_injection(skua_index n, const skua_index *number, skua_index coarse_rows, skua_csr *P);

/* The rest take a P with local columns, and `number` without ghosts. */

/* Give each coarse row's entry of `fine` to its column of P, and zero to the other columns. */
SKUA_C skua_status skua_amg_inject_scalars(const skua_csr *P, const skua_index *number, const skua_scalar *fine, skua_scalar *coarse);
SKUA_C skua_status skua_amg_inject_indices(const skua_csr *P, const skua_index *number, const skua_index *fine, skua_index *coarse);

/* Vectors that the matrix nearly annihilates, one after another. */
typedef struct {
  int          count;
  skua_index   stride;
  skua_scalar *value;
} skua_amg_modes;

/* Changes the fine rows' weights as little as it can, so that they interpolate the modes: first the first, and then each as far as those
   before it leave room. `coarse` has ghosts. */
SKUA_C skua_status skua_amg_fit_modes(const skua_csr *P, const skua_index *number, skua_amg_modes fine, skua_amg_modes coarse);

/* Rounds the weights to floats, in such a way that a row whose sum was 1 keeps that sum exactly. */
SKUA_C skua_status skua_amg_round_weights(const skua_csr *P);

/* Each row's component: its place in a block of `size` rows or, for a size of 1, the first mode that is not zero there. */
SKUA_C skua_status skua_amg_find_components(skua_index n, skua_index size, skua_amg_modes modes, skua_index *component);
