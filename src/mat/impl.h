/* What a Skua matrix adds to PETSc's aij. PETSc's host arrays are always valid; the device has a mirror of them. */
#pragma once

#include "device/subclass.h"
#include "halo/halo.h"
#include "interop/csr/pattern.h"
#include "interop/triangular/triangles.h"
#include "interop/layout/values.h"
#include "mat/assembly/assembly.h"

/* What a sequential matrix looked like when it was mirrored. */
typedef struct {
  PetscObjectState state, nonzero_state;
  skua_csr         host;
} SkuaStamp;

typedef enum { SKUA_WHOLE, SKUA_DIAGONAL_BLOCK, SKUA_OFF_DIAGONAL_BLOCK } SkuaRole;

/* In spptr. MatHeaderMerge() moves it between matrices or drops it, so it points to none, and can be made anew at any time. */
typedef struct {
  /* Of a sequential matrix, or a block of a parallel one. */
  SkuaRole     role;
  SkuaStamp    stamp;
  skua_layout *layout, *transpose;
  PetscBool    values_stale, transpose_stale;
  PetscBool    values_suspect;
  PetscInt64   version;      /* of the values on the device; no two are alike, even of different matrices */
  PetscBool    written_back; /* before, to the array in the stamp */

  /* Of either. */
  SkuaAssembly coo;
  PetscBool    assembly_is_empty; /* the coming one, as Skua knows */

  /* Of a parallel matrix. */
  PetscObjectState state_seen;
  SkuaHalo         halo;
  PetscInt         ghost_count, *ghost_columns; /* that the halo was made for */
  PetscScalar     *ghosts;                      /* on the device */
  Vec              scratch;                     /* for SOR */
} Mat_Skua;

PetscErrorCode SkuaMatGetState(Mat A, Mat_Skua **state);
PetscBool      SkuaMatIsParallel(Mat A);

/* The operations of seqaij or mpiaij, whichever A derives from. */
const struct _MatOps *SkuaMatInherited(Mat A);
SkuaSlot              SkuaMatInheritedFunction(Mat A, const char *name);

PetscErrorCode SkuaMatIsNamed(Mat A, PetscBool *named);

/* Takes Skua's operations off A alone, and puts back those of `original`. The state is left to the caller. */
PetscErrorCode SkuaMatRevert(Mat A, const struct _MatOps *original);

/* Whether attaching would replace an operation that the program has set. */
PetscBool SkuaMatIsCustomized(Mat A);

/* Attaches, and names the type seqaijskua or mpiaijskua. */
PetscErrorCode SkuaMatSetSkuaType(Mat A);

/* For Skua's own functions: fails unless A is an assembled matrix of Skua's. */
PetscErrorCode SkuaMatCheck(Mat A);

/* Whether A is assembled, and plain aij or Skua's. */
PetscErrorCode SkuaMatIsReadable(Mat A, PetscBool *readable);

/* A's rows on this rank: the block of its own columns and, if it is parallel, that of the others. A may be plain aij. */
enum { SKUA_OWN, SKUA_GHOST };

typedef struct {
  int             count;
  Mat             block[2];
  PetscInt        ghost_count;
  const PetscInt *ghost_columns; /* the global number of each column of the second block, rising */
} SkuaBlocks;

PetscErrorCode SkuaMatGetBlocks(Mat A, SkuaBlocks *blocks);

/* mirror.c: from the host to the device. */

typedef enum { SKUA_UNLIKE, SKUA_SAME_PATTERN, SKUA_SAME } SkuaLikeness;

PetscErrorCode SkuaBlockTakeStamp(Mat block, SkuaStamp *stamp);
PetscBool      SkuaStampsHaveSamePattern(const SkuaStamp *a, const SkuaStamp *b);
PetscErrorCode SkuaBlockCompare(Mat block, SkuaLikeness *likeness);

/* Whether the mirror has the host's values, by a hash on each side. */
PetscErrorCode SkuaBlockHashesAgree(Mat block, PetscBool *same);

/* Makes the mirror, without values, from a copy of the block's pattern that is on the device. */
PetscErrorCode SkuaBlockMirrorPattern(Mat block, const skua_csr *pattern);

/* A block's mirror and its transpose, brought up to date. The first leaves the values, for a caller who will set them. */
PetscErrorCode SkuaBlockGetPattern(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetLayout(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetTranspose(Mat block, skua_layout **transpose);

/* Records that the mirror has new values, which are the host's. */
void SkuaBlockNoteValues(Mat_Skua *state);

/* Frees all that is on the device. */
PetscErrorCode SkuaMatDropMirror(Mat_Skua *state);

/* write_back.c: from the device to the host. */

/* Whether one of PETSc's edits is better done on the device: only if the values are there already, and the device is not
   the host. Otherwise PETSc's own code does it, and the next multiply uploads the result. The second is collective. */
PetscErrorCode SkuaMatEditsOnDevice(Mat A, PetscBool *on_device);
PetscErrorCode SkuaMatEditsOnAllDevices(Mat A, PetscBool *on_device);

/* Brings A's layouts up to date, and allocates what SkuaMatEndEdit() needs, so that an edit cannot fail halfway. */
typedef struct {
  SkuaBlocks   blocks;
  skua_layout *layout[2];
  PetscScalar *buffer;
} SkuaEdit;

#define SKUA_EDIT(name) SKUA_SCOPED_BY(SkuaMatLeaveEdit) SkuaEdit name = {.buffer = NULL}
PetscErrorCode SkuaMatBeginEdit(Mat A, SkuaEdit *edit);
PetscErrorCode SkuaMatEndEdit(Mat A, SkuaEdit *edit);
void           SkuaMatLeaveEdit(SkuaEdit *edit);

/* Set the host's copy and the device's from device arrays in CSR order, one for each block. Call them in this order: the first
   needs no memory, so the host is right even if the device then turns out to be full. */
PetscErrorCode SkuaMatWriteBack(Mat A, PetscScalar *const values[2]);
PetscErrorCode SkuaMatMirrorValues(Mat A, PetscScalar *const values[2]);

/* Records that both copies are the same, and what PETSc will do to A when the current operation returns. */
typedef enum { SKUA_THEN_NOTHING, SKUA_THEN_STATE_RISES, SKUA_THEN_ASSEMBLY } SkuaSequel;

PetscErrorCode SkuaMatConfirmMirror(Mat A, SkuaSequel sequel);

/* ghosts.c. All three are collective. */

/* The exchange that fills `ghosts` with the entries of x that the off-diagonal block needs. */
PetscErrorCode SkuaMatGetHalo(Mat A, SkuaHalo *halo, PetscScalar **ghosts);
PetscErrorCode SkuaMatDropHalo(Mat_Skua *state);
/* All ranks must drop the halo together, and only assembly changes what it is for. */
PetscErrorCode SkuaMatDropHaloIfOutdated(Mat A, Mat_Skua *state);

/* multiply.c: r = b - (the off-diagonal block) x, where r has the rank's rows. Collective. */
PetscErrorCode SkuaMatSubtractGhostTerms(Mat A, Vec x, Vec b, Vec r);

/* triangles.c. A narrow schedule has too few rows a level for the device to win. */
PetscBool      SkuaScheduleIsNarrow(skua_schedule_summary schedule, const skua_csr *pattern);
PetscErrorCode SkuaBlockCreateTriangles(Mat block, const skua_schedule *schedule, skua_triangles **triangles);

/* shifts.c: factors A's `values`, which are on the device, as often as its shifts need. A failure is recorded in F. */
PetscErrorCode SkuaFactorWithShifts(Mat F, Mat A, const MatFactorInfo *info, const PetscScalar values[], skua_triangles *triangles);

/* entries.c: a matrix as a list on the device, its own block first. A may be plain aij. The caller frees the results. */

/* Local rows count from 0. Local columns count A's own, then its ghosts. */
typedef enum { SKUA_LOCAL, SKUA_GLOBAL } SkuaNumbering;

PetscErrorCode SkuaMatListEntries(Mat A, SkuaNumbering numbering, skua_entries *entries);
PetscErrorCode SkuaMatListValues(Mat A, PetscInt *count, PetscScalar **values);
PetscErrorCode SkuaMatGlobalizeColumns(Mat A, PetscInt n, PetscInt *columns);

/* The list as CSR, with local rows and sorted global columns. */
PetscErrorCode SkuaMatCreateRowPattern(Mat A, skua_pattern **pattern);
PetscErrorCode SkuaMatGatherValues(Mat A, const skua_pattern *pattern, skua_csr *csr);

static inline void SkuaFreeCsrValues(skua_csr *csr)
{
  SkuaFreeScoped(&csr->value);
}

/* host_pattern.c. The patterns are on the device, one for each block, the second with global columns. Both are collective. */
PetscErrorCode SkuaMatHasPattern(Mat A, const skua_csr patterns[2], PetscBool *same);
PetscErrorCode SkuaMatSetPattern(Mat A, const skua_csr patterns[2], PetscScalar *const values[2]); /* on the device, or NULL for zeros */

/* structure.c */

/* Clears `on_device` on all ranks, if any has cleared it or PETSc's own code should make new matrices from A. That is so where the
   device is the host, and for the blocks of a parallel matrix, whose results PETSc takes apart. */
PetscErrorCode SkuaMatRebuildsOnDevice(Mat A, PetscBool *on_device);

/* Y = alpha X + beta Y, on the union of their patterns. X must be readable. */
PetscErrorCode SkuaMatUnite(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X);

/* Whether B can be filled again with a result of these local sizes, made from A. */
PetscBool SkuaMatCanHold(Mat B, Mat A, PetscInt rows, PetscInt columns);

/* edit.c */
PetscErrorCode SkuaMatEditEntries(Mat A, skua_affine on_diagonal, skua_affine off_diagonal);

/* An empty matrix of A's type, with layouts of these local sizes and block sizes. */
PetscErrorCode SkuaMatCreateLike(Mat A, PetscInt rows, PetscInt columns, PetscInt row_block, PetscInt column_block, Mat *B);

/* Each file's part of the table of operations, and of the functions that PETSc looks up by name. */
extern const struct _MatOps SkuaMatMirrorOps, SkuaMatWriteBackOps, SkuaMatMultiplyOps, SkuaMatConvertOps, SkuaMatEditOps,
    SkuaMatDiagonalOps, SkuaMatAxpyOps, SkuaMatNormOps, SkuaMatStructureOps, SkuaMatSubmatrixOps, SkuaMatProductOps, SkuaMatSorOps;

PetscErrorCode MatRetrieveValues_Skua(Mat A);
PetscErrorCode MatSetPreallocationCOO_Skua(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[]);
PetscErrorCode MatSetValuesCOO_Skua(Mat A, const PetscScalar values[], InsertMode mode);
PetscErrorCode MatProductSetFromOptions_Skua(Mat C);
PetscErrorCode MatProductSetFromOptions_Host(Mat C);
