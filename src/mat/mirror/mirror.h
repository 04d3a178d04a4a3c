/* The mirror, and the ways between it and the host's arrays. A function is collective only where it says so. */
#pragma once

#include "mat/mirror/attach.h"
#include "mat/mirror/rehearsal.h"

/* mirror.c: from the host to the device. */

/* A may be plain aij. The blocks of an attached matrix are attached too. They stay A's. */
PetscErrorCode SkuaMatGetBlocks(Mat A, SkuaBlocks *blocks);

PetscErrorCode SkuaBlockTakeStamp(Mat block, SkuaStamp *stamp);
PetscBool      SkuaStampsHaveSamePattern(const SkuaStamp *a, const SkuaStamp *b);

/* How much of the block its mirror has. */
typedef enum { SKUA_UNLIKE, SKUA_SAME_PATTERN, SKUA_SAME } SkuaLikeness;

PetscErrorCode SkuaBlockCompare(Mat block, SkuaLikeness *likeness);

/* Makes the mirror, without values, from a copy of the block's pattern that is on the device. */
PetscErrorCode SkuaBlockMirrorPattern(Mat block, const skua_csr *pattern);

/* A block's mirror and its transpose, brought up to date. The block owns them. The first uploads no values, for a caller who sets them. */
PetscErrorCode SkuaBlockGetPattern(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetLayout(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetTranspose(Mat block, skua_layout **transpose);

/* SkuaBlockGetLayout(), but a hash that SkuaMatSuspectValues() has asked for is left to the next use. */
PetscErrorCode SkuaBlockGetLayoutOnTrust(Mat block, skua_layout **layout);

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
PetscErrorCode SkuaMatWriteBack(Mat A, const PetscScalar *const values[2]);
PetscErrorCode SkuaMatMirrorValues(Mat A, const PetscScalar *const values[2]);

/* agreement.c: PETSc raises the state after an operation and in every assembly, which must not make a mirror look stale. */

/* The least likeness among A's blocks. */
PetscErrorCode SkuaMatCompare(Mat A, SkuaLikeness *likeness);

/* Records that both copies have the same new values, and raises A's state. */
PetscErrorCode SkuaMatConfirmMirror(Mat A);

/* For the end of an operation. If the state has risen by A's next use, that use compares hashes, and uploads only if they differ. */
PetscErrorCode SkuaMatHashAfterRise(Mat A);

/* The same, unless `caller` is the place in PETSc's function `call` whose rises have been measured. Those are then let pass with no hash.
   The operation gives its own SKUA_CALLER, and uses A no more. */
PetscErrorCode SkuaMatAllowRise(Mat A, SkuaMatCall call, const void *caller);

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
extern const struct _MatOps SkuaMatMirrorOps, SkuaMatAgreementOps;

PetscErrorCode MatRetrieveValues_Skua(Mat A);
