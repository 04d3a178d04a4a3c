/* A core's recipe: the compiler and the flags that its build found for residuals and for programs. cmake/Recipe.cmake writes it.
   Each line is a key, a space and one word. ${prefix} in a word stands for the prefix, so that can be moved. */
#pragma once

#include "run/compile/words.h"

typedef struct {
  char *file, *prefix;
  Words lines;
} Recipe;

/* Reads the recipe of the core of that name among `libraries`. For NULL it takes the only core, or else the one for PETSC_DIR. */
Recipe ReadRecipe(const char *libraries, const char *core);

/* A key's words in order, with `prefix` for ${prefix}; and the first of them, which must exist. */
Words RecipeWords(const Recipe *recipe, const char *key, const char *prefix);
char *RecipeWord(const Recipe *recipe, const char *key, const char *prefix);
