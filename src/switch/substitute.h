/* What a gamg, hypre or ml preconditioner keeps for -skua_substitute. */
#pragma once

#include "switch/impl.h"

/* Functions that the types compose, and that the wrapper must hear of. The last three ask for parts of the own hierarchy. */
enum { SET_COORDINATES, SET_HYPRE_TYPE, SET_GAMG_TYPE, GET_INTERPOLATIONS, GET_OPERATORS, GET_MARKERS, CALLS };

typedef struct SkuaSubstitution {
  struct _PCOps standard;
  struct _PCOps hidden;       /* the own operations that are not wrapped, while the substitute stands in */
  SkuaSlot      calls[CALLS]; /* the own composed functions */
  PC            pc, inner;
  SkuaChoice    choice;
  SkuaGroup     group;     /* whose drivers have the substitute */
  PetscBool     fell_back; /* if so, the own choice outlasts PCReset() */
  PetscBool     options_read, has_blank_level;
  PetscInt64    applied_in; /* the last trial that used the substitute */

  struct SkuaSubstitution *next; /* in the list of those that stand in */
} SkuaSubstitution;

/* substitute.c */

PetscErrorCode SkuaPCGetSubstitution(PC pc, SkuaSubstitution **s);
PetscErrorCode SkuaSubstitutionSetCoordinates(SkuaSubstitution *s, PetscInt dimension, PetscInt points, PetscReal *coordinates);

/* After a change of hypre's or gamg's kind, which replaces operations and composed functions. */
PetscErrorCode SkuaSubstitutionFollowKind(SkuaSubstitution *s);

/* substitute_calls.c: replaces those of the functions that the type has composed by now. Its destructor removes them again. */
PetscErrorCode SkuaSubstitutionIntercept(SkuaSubstitution *s);
