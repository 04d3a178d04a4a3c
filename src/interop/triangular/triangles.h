/* A square matrix prepared for triangular solves, Gauss-Seidel sweeps and incomplete factorisation. schedule.hpp describes how. */
#pragma once

#include "interop/csr/entries.h"

/* The order in which the device takes a matrix's rows. It is worked out on the host, from the pattern alone. */
typedef struct skua_schedule skua_schedule;

/* On the host. Row i of the matrix that is meant is row[i] of `pattern`, and its column j is column[j]; NULL stands for the identity.
   `block`, if given, has the first row of each row's block; entries inside a block are then left out. `level`, if given, has each row's
   level from schedules of the matrix's independent parts, and the pattern is then taken on trust. */
typedef struct {
  skua_csr          pattern;
  const skua_index *row, *column, *block, *level;
  bool              upper_only; /* the matrix is the symmetric one that has this upper triangle */
} skua_ordering;

/* `is_usable` says that the schedule can be used: every row stores its diagonal, its columns rise strictly and lie in the matrix, and
   the ordering's lists are permutations. Otherwise the schedule is empty. */
typedef struct {
  bool    is_usable;
  int64_t levels;     /* of rows that can be done at the same time */
  int64_t steps;      /* that a solve takes one after another: one a level, or more where a row is long */
  int64_t lone_steps; /* the same if each row had only one thread */
} skua_schedule_summary;

SKUA_C skua_status           skua_schedule_create(const skua_ordering *ordering, skua_schedule **schedule);
SKUA_C void                  skua_schedule_destroy(skua_schedule **schedule);
SKUA_C skua_schedule_summary skua_schedule_summarize(const skua_schedule *schedule);
SKUA_C void                  skua_schedule_get_levels(const skua_schedule *schedule, skua_index level[]);

/* The matrix itself, on the device. `entries` are the pattern's places there, and values come in that order. Creation fails if
   they do not fit the schedule, so that no sweep can wait for a row that never comes. */
typedef struct skua_triangles skua_triangles;

SKUA_C skua_status skua_triangles_create(const skua_schedule *schedule, skua_entries entries, skua_triangles **triangles);
SKUA_C void        skua_triangles_destroy(skua_triangles **triangles);
SKUA_C skua_index  skua_triangles_entries(const skua_triangles *triangles);

/* A pivot p is bad if |p| <= zero, or for SKUA_PIVOTS_RELATIVE |p| <= zero r, or for SKUA_PIVOTS_POSITIVE Re p <= zero r, where r is the
   sum of the magnitudes of the rest of its row (of U, if upper_only). SKUA_PIVOTS_STABLE is the relative rule with r always that of U, so
   that scaling a row changes nothing. SKUA_PIVOTS_MENDED adds `mend` to a bad one, and goes on. */
typedef enum { SKUA_PIVOTS_ABSOLUTE, SKUA_PIVOTS_MENDED, SKUA_PIVOTS_RELATIVE, SKUA_PIVOTS_POSITIVE, SKUA_PIVOTS_STABLE } skua_pivot_rule;

typedef struct {
  skua_pivot_rule rule;
  skua_real       zero, mend, shift; /* the shift is added to the whole diagonal first */
  bool            report_last;       /* of the bad rows, and not the first */
} skua_pivoting;

typedef struct {
  skua_index  row; /* -1 if all is well */
  skua_scalar pivot;
  skua_real   rest;
  bool        not_finite; /* no pivot was bad, but this row's is NaN, or the rest of the row has an Inf or NaN */
} skua_bad_pivot;

/* L U within the pattern, where L has a unit diagonal. The first `count` entries have `values`, and the others are zeros. */
SKUA_C skua_status skua_triangles_factor(skua_triangles *triangles, skua_index count, const skua_scalar *values, skua_pivoting pivoting,
                                         skua_bad_pivot *bad);

/* The halves are those of a symmetric L U = R^T R, and their inner vector is in the ordering's own numbers. */
typedef enum { SKUA_SOLVE, SKUA_SOLVE_TRANSPOSED, SKUA_SOLVE_FIRST_HALF, SKUA_SOLVE_SECOND_HALF } skua_solve_kind;

SKUA_C skua_status skua_triangles_solve(skua_triangles *triangles, skua_solve_kind kind, const skua_scalar *b, skua_scalar *x);

/* Prepares sweeps with omega / (shift + a_ii), or with the inverses of the blocks. `singular` says that one of those does not exist. */
enum { SKUA_MOST_BLOCK_ROWS = 5 };

SKUA_C skua_status skua_triangles_prepare_sweeps(skua_triangles *triangles, const skua_scalar *values, skua_real omega, skua_real shift,
                                                 bool *singular);

typedef struct {
  bool       forward, backward, from_zero;
  skua_index rounds;
} skua_sweeps;

SKUA_C skua_status skua_triangles_relax(skua_triangles *triangles, skua_sweeps sweeps, const skua_scalar *b, skua_scalar *x);
