#include "run/compile/recipe.h"
#include "run/command.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Words RecipeWords(const Recipe *recipe, const char *key, const char *prefix)
{
  static const char mark[] = "${prefix}";
  const char       *start  = Format("%s ", key);
  Words             words  = {0};

  for (size_t i = 0; i < recipe->lines.count; i++) {
    const char *word = After(recipe->lines.at[i], start);

    if (!word || !*word) continue;
    const char *at = strstr(word, mark);
    Append(&words, at ? Format("%.*s%s%s", (int)(at - word), word, prefix, at + strlen(mark)) : word);
  }
  return words;
}

char *RecipeWord(const Recipe *recipe, const char *key, const char *prefix)
{
  const Words words = RecipeWords(recipe, key, prefix);

  if (!words.count) Fail(own_failure, recipe->file, Format("it has no line '%s'. Install Skua again", key));
  return words.at[0];
}

static char *RecipeFile(const char *libraries, const char *core)
{
  return Format("%s/skua/%s/recipe", libraries, core);
}

static Recipe ReadOne(const char *libraries, const char *core)
{
  Recipe recipe = {.file = RecipeFile(libraries, core), .prefix = Format("%.*s", (int)(strrchr(libraries, '/') - libraries), libraries)};
  char  *text   = Read(recipe.file, NULL);

  for (const char *line = strtok(text, "\r\n"); line; line = strtok(NULL, "\r\n")) Append(&recipe.lines, line);
  free(text);
  return recipe;
}

static Words ListCores(const char *libraries)
{
  struct dirent **entries;
  Words           cores = {0};
  const int       count = scandir(Format("%s/skua", libraries), &entries, NULL, alphasort);

  for (int i = 0; i < count; i++)
    if (!access(RecipeFile(libraries, entries[i]->d_name), F_OK)) Append(&cores, entries[i]->d_name);
  return cores;
}

/* Whether the core was built with the value that this variable has now. Both may be empty, or spell one folder in two ways. */
static bool AgreesOn(const Recipe *recipe, const char *variable)
{
  const Words built = RecipeWords(recipe, variable, recipe->prefix);
  const char *now   = getenv(variable);
  char        ours[PATH_MAX], theirs[PATH_MAX];

  if (!built.count || !now || !*now) return !built.count && (!now || !*now);
  return !strcmp(built.at[0], now) || (realpath(built.at[0], ours) && realpath(now, theirs) && !strcmp(ours, theirs));
}

Recipe ReadRecipe(const char *libraries, const char *core)
{
  const Words cores = ListCores(libraries);
  const char *names = "";

  if (!cores.count) Fail(own_failure, libraries, "there is no core in it. Install Skua again");
  if (!core && cores.count == 1) core = cores.at[0];
  if (core && Contains(cores, core)) return ReadOne(libraries, core);
  for (size_t i = 0; i < cores.count; i++) {
    const Recipe recipe = ReadOne(libraries, cores.at[i]);

    if (!core && AgreesOn(&recipe, "PETSC_DIR") && AgreesOn(&recipe, "PETSC_ARCH")) return recipe;
    names = Format("%s %s", names, cores.at[i]);
  }
  if (core) Fail(own_failure, core, Format("no such core. %s has:%s", libraries, names));
  Fail(own_failure, libraries, Format("none of its cores was built for PETSC_DIR and PETSC_ARCH. Give --core one of:%s", names));
}
