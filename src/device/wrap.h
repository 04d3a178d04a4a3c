/* The one way in which Skua puts its own functions around those of a PETSc object, such as a KSP's solve or a PC's set-up.

   A wrapper is a table of operations in which a few slots are set. Wrapping an object puts those functions in its table, and gives the
   wrapper some data on that object. The data starts with a copy of the table as it was, through which the wrapper calls what it replaced.
   An object may have several wrappers, and the last one is called first. */
#pragma once

#include "device/subclass.h"

typedef PetscErrorCode SkuaStart(void *object, void *data);

typedef struct {
  const void *ops;
  size_t      ops_bytes, data_bytes;
  SkuaStart  *start;       /* is called once an object has been wrapped; may be NULL */
  SkuaClear  *clear;       /* releases what the data holds; may be NULL */
  PetscBool   fills_slots; /* whether a slot that is empty gets the wrapper's function too */
} SkuaWrapper;

/* The first fields of a wrapper with the table OPS, and with data of the type DATA. */
#define SKUA_WRAPPER(OPS, DATA) .ops = &(OPS), .ops_bytes = sizeof(OPS), .data_bytes = sizeof(DATA)

/* Wraps each object that gets this type from now on. `list` is its class's, as &KSPList is, and a NULL `type` means all that are in it.
   A type that this PETSc lacks is passed over. */
PetscErrorCode SkuaWrapType(PetscFunctionList *list, const char *type, const SkuaWrapper *wrapper);

/* Wraps one object, and gives the wrapper's data, which is zeroed but for the table. */
PetscErrorCode SkuaWrap(void *object, const SkuaWrapper *wrapper, void *data);

/* Takes all wrappers off, and frees their data. Destroying the object does that too. */
PetscErrorCode SkuaUnwrap(void *object);

/* Some types choose an operation in their set-up, or when a setting changes, and so overwrite a wrapper. This wraps what is there now. */
PetscErrorCode SkuaRewrap(void *object);

/* Gives the wrapper's data on the object, or NULL if the object does not have that wrapper. */
PetscErrorCode SkuaGetWrapperData(void *object, const SkuaWrapper *wrapper, void *data);
