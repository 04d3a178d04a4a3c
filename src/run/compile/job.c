#include "run/compile/job.h"
#include "compile/files.h"
#include "run/command.h"
#include "run/compile/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void CheckSource(const char *source)
{
  if (strpbrk(source, "\"\n\r")) Fail(own_failure, source, "C cannot include a file whose path has a double quote or a line break");
  switch (SkuaClassifyFile(source)) {
  case SKUA_FILE_TEXT: return;
  case SKUA_FILE_UNREADABLE: Fail(own_failure, source, strerror(errno));
  case SKUA_FILE_OTHER: Fail(own_failure, source, "it has zero bytes, so it is binary or UTF-16. Save C source as UTF-8");
  default: Fail(own_failure, source, "it is compiled already, and not C source");
  }
}

/* Definitions go into the file, since nvcc_wrapper would split one at a space or a comma. */
static void WritePass(Job *job, const char *source, const char *pass)
{
  const char *name = Format("pass-%zu.cpp", job->passes.count + 1);
  FILE       *file = fopen(name, "w");

  if (!file) Fail(own_failure, Absolute(name), strerror(errno));
  for (size_t i = 0; i < job->definitions.count; i++) {
    const char *definition = job->definitions.at[i];
    const int   length     = (int)strcspn(definition, "=");

    fprintf(file, "#define %.*s %s\n", length, definition, definition[length] ? definition + length + 1 : "1");
  }
  fprintf(file, "#define SKUA_RESIDUAL_PASS %s\n#include <skua/residual.h>\n#include \"%s\"\n", pass, source);
  if (fclose(file)) Fail(own_failure, Absolute(name), strerror(errno));
  Append(&job->passes, name);
}

static bool SetsOptimisation(Words flags)
{
  for (size_t i = 0; i < flags.count; i++)
    if (After(flags.at[i], "-O")) return true;
  return false;
}

void PrepareJob(Job *job)
{
  const Recipe *recipe   = &job->recipe;
  const char   *compiler = RecipeWord(recipe, "compiler", recipe->prefix);
  const Words   passes   = RecipeWords(recipe, "pass", recipe->prefix);

  for (size_t i = 0; i < job->sources.count; i++) CheckSource(job->sources.at[i]);
  if (strchr(compiler, '/') && access(compiler, X_OK))
    Fail(own_failure, compiler,
         Format("this compiler built Skua, and is not on this machine. Compile where it is, or name one like it in %s", recipe->file));
  EnterScratch();
  for (size_t i = 0; i < job->sources.count; i++)
    for (size_t k = 0; k < passes.count; k++) WritePass(job, job->sources.at[i], passes.at[k]);

  job->prefix = PlainName(recipe->prefix);
  Append(&job->compile, compiler);
  for (size_t i = 0; i < job->quote_folders.count; i++) Append(&job->compile, Format("-iquote%s", PlainName(job->quote_folders.at[i])));
  for (size_t i = 0; i < job->includes.count; i++) Append(&job->compile, Format("-I%s", PlainName(job->includes.at[i])));
  Extend(&job->compile, RecipeWords(recipe, "compile", job->prefix));
  if (!SetsOptimisation(job->flags)) Append(&job->compile, "-O3");
  Extend(&job->compile, job->flags);
}

static char *ObjectName(size_t pass)
{
  return Format("pass-%zu.o", pass + 1);
}

/* Runs the compiler on each pass: for its object file, or else for a Makefile's rule that lists its headers. */
static Words RunPasses(const Job *job, bool for_objects)
{
  Words *commands = calloc(job->passes.count + 1, sizeof(*commands));

  if (!commands) Fail(own_failure, "memory", strerror(errno));
  for (size_t i = 0; i < job->passes.count; i++) {
    Extend(&commands[i], job->compile);
    Extend(&commands[i], for_objects ? (Words){(char *[]){"-c", "-o", ObjectName(i)}, 3} : (Words){(char *[]){"-M", "-w"}, 2});
    Append(&commands[i], job->passes.at[i]);
  }
  const Words outputs = RunAll(commands, job->passes.count);
  free(commands);
  return outputs;
}

/* Takes the next word of a rule, without Make's escapes. It is empty at the end. The rule is overwritten. */
static char *NextWord(char **rule)
{
  char *from = *rule;

  while (*from && (strchr(" \t\n", *from) || After(from, "\\\n"))) from++;
  char *const word = from, *to = from;
  for (; *from && !strchr(" \t\n", *from) && !After(from, "\\\n"); *to++ = *from++)
    if (After(from, "\\ ") || After(from, "\\\t") || After(from, "\\#") || After(from, "\\:") || After(from, "$$")) from++;
  *rule = from;
  return Format("%.*s", (int)(to - word), word);
}

static void AddInput(Words *inputs, const char *path)
{
  if (!Contains(*inputs, path)) Append(inputs, path);
}

static void AddHeaders(Words *inputs, char *rule)
{
  for (const char *word; *(word = NextWord(&rule));) {
    const char *path = OuterPath(word); /* NULL for the rule's target, and for the pass itself */

    if (!path) continue;
    if (access(path, R_OK)) Fail(own_failure, path, Format("the compiler lists this as a header: %s", strerror(errno)));
    AddInput(inputs, path);
  }
}

/* A header from one of the user's folders would give way to a new one of its name in another. So that one's absence is an input. */
static void AddRivals(Words *inputs, const Job *job)
{
  const size_t headers = inputs->count;
  Words        folders = {0};

  for (size_t i = 0; i < job->sources.count; i++)
    Append(&folders, Format("%.*s", (int)(strrchr(job->sources.at[i], '/') - job->sources.at[i]), job->sources.at[i]));
  Extend(&folders, job->quote_folders);
  Extend(&folders, job->includes);
  for (size_t found = 1; found < folders.count; found++)
    for (size_t i = 0; i < headers; i++) {
      const char *name = After(inputs->at[i], Format("%s/", folders.at[found]));

      for (size_t earlier = 0; name && earlier < found; earlier++) AddInput(inputs, Format("%s/%s", folders.at[earlier], name));
    }
}

Words ListInputs(const Job *job)
{
  const Words rules = RunPasses(job, false), linked = RecipeWords(&job->recipe, "link", job->recipe.prefix);
  Words       inputs = {0};

  Extend(&inputs, job->sources);
  for (size_t i = 0; i < rules.count; i++) AddHeaders(&inputs, rules.at[i]);
  AddRivals(&inputs, job);
  AddInput(&inputs, job->recipe.file);
  AddInput(&inputs, job->compile.at[0]);
  for (size_t i = 0; i < linked.count; i++)
    if (*linked.at[i] == '/') AddInput(&inputs, linked.at[i]);
  return inputs;
}

char *MakeLibrary(const Job *job, size_t *size)
{
  Words link = {0};

  RunPasses(job, true);
  Extend(&link, (Words){(char *[]){job->compile.at[0], "-shared", "-o", "library.so"}, 4});
  Extend(&link, job->flags);
  for (size_t i = 0; i < job->passes.count; i++) Append(&link, ObjectName(i));
  Extend(&link, RecipeWords(&job->recipe, "link", job->prefix));
  RunAll(&link, 1);
  return Read("library.so", size);
}
