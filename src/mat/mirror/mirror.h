/* The mirror, and the ways between it and the host's arrays. A function is collective only where it says so. */
#pragma once

#include "mat/mirror/attach.h"

/* mirror.c: from the host to the device. */

/* A may be plain aij. The blocks of an attached matrix are attached too. They stay A's. */
PetscErrorCode SkuaMatGetBlocks(Mat A, SkuaBlocks *blocks);

PetscErrorCode SkuaBlockTakeStamp(Mat block, SkuaStamp *stamp);
PetscBool      SkuaStampsHaveSamePattern(const SkuaStamp *a, const SkuaStamp *b);

/* How much of the block its mirror has. */
typedef enum { SKUA_UNLIKE, SKUA_SAME_PATTERN, SKUA_SAME } SkuaLikeness;

PetscErrorCode SkuaBlockCompare(Mat block, SkuaLikeness *likeness);

/* Whether the mirror has the host's values, by a hash on each side. */
PetscErrorCode SkuaBlockHashesAgree(Mat block, PetscBool *same);

/* Makes the mirror, without values, from a copy of the block's pattern that is on the device. */
PetscErrorCode SkuaBlockMirrorPattern(Mat block, const skua_csr *pattern);

/* A block's mirror and its transpose, brought up to date. The block owns them. The first uploads no values, for a caller who sets them. */
PetscErrorCode SkuaBlockGetPattern(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetLayout(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetTranspose(Mat block, skua_layout **transpose);

/* Records that the mirror has new values, which are the host's. */
void SkuaBlockNoteValues(Mat_Skua *state);

/* Frees the layouts and the halo, and unlocks the host's pages. Collective if there is a halo. */
PetscErrorCode SkuaMatDropMirror(Mat_Skua *state);

/* write_back.c: from the device to the host. */

/* Whether one of PETSc's edits is better done on the device: only if the values are there already, and the device is not
   the host. Otherwise PETSc's own code does it, and the next multiply uploads the result. The second is collective. */
PetscErrorCode SkuaMatEditsOnDevice(Mat A, PetscBool *on_device);
PetscErrorCode SkuaMatEditsOnAllDevices(Mat A, PetscBool *on_device);

/* An edit of the values in A's layouts. Beginning brings those up to date, and allocates all that the end needs, so that an edit cannot
   fail halfway. Ending writes the values back. */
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

/* MatAssemblyBegin() and End(), without the exchange of entries. Collective. */
PetscErrorCode SkuaMatAssembleLocally(Mat A);

/* The assembly that ends an edit, which makes PETSc forget that A was symmetric. Both copies must be the same. Collective. */
PetscErrorCode SkuaMatReassemble(Mat A);

/* ghosts.c. All three are collective. */

/* The exchange that fills `ghosts`, on the device, with the entries of x that the second block multiplies. A owns both. */
PetscErrorCode SkuaMatGetHalo(Mat A, SkuaHalo *halo, PetscScalar **ghosts);
PetscErrorCode SkuaMatDropHalo(Mat_Skua *state);

/* Drops the halo on all ranks if the ghost columns of any have changed, as an assembly may make them. */
PetscErrorCode SkuaMatDropHaloIfOutdated(Mat A, Mat_Skua *state);

/* This folder's overrides, for type.c. */
extern const struct _MatOps SkuaMatMirrorOps, SkuaMatWriteBackOps;

PetscErrorCode MatRetrieveValues_Skua(Mat A);
