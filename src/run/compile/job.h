/* One library's way from residual files through the compiler, as skua_add_residual() has it in CMake. */
#pragma once

#include "run/compile/recipe.h"

typedef struct {
  Recipe recipe;
  Words  sources;                 /* absolute paths, as are the folders */
  Words  includes, quote_folders; /* of -I and -iquote */
  Words  definitions;             /* NAME or NAME=VALUE */
  Words  flags;                   /* for the compiler, as they are */

  /* From PrepareJob(). */
  Words       passes; /* the C++ files, one for each pass over each source */
  Words       compile;
  const char *prefix; /* its plain name */
} Job;

/* Checks the sources, enters the scratch folder, and writes the passes there. */
void PrepareJob(Job *job);

/* Every file whose contents, or absence, decide the library. */
Words ListInputs(const Job *job);

/* Gives the library's bytes, which the caller frees. */
char *MakeLibrary(const Job *job, size_t *size);
