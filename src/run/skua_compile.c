/* skua-compile: makes a shared library of kernels from residual files, and tells a Makefile how to build against Skua. */
#include "compile/cache.h"
#include "run/command.h"
#include "run/compile/job.h"

#include <skua/config.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

const char command_name[] = "skua-compile";
const int  own_failure    = EXIT_FAILURE;

static const char usage[] = "Usage: skua-compile [OPTION...] FILE.c...\n"
                            "Compiles residual files into a shared library, for the back end that Skua was built with.\n"
                            "\n"
                            "  -o LIBRARY           where to put it; by default libFILE.so, in the working folder\n"
                            "  -I FOLDER            look for headers there too; -iquote does so for #include \"...\" alone\n"
                            "  -D NAME[=VALUE]      define a macro\n"
                            "  -O, -g, -W, -f, -m   flags that start so go to the compiler. The default is -O3\n"
                            "  --core NAME          the core to use, if there are several and PETSC_DIR does not say which\n"
                            "  --cache ENTRY        put the library into a cache, as SkuaKernelLoad() asks\n"
                            "\n"
                            "These print something, and compile nothing:\n"
                            "  --cflags             the flags that compile a C or Fortran program with Skua and its PETSc\n"
                            "  --libs               the flags that link it\n"
                            "  --fortran            the source file of the Fortran module\n"
                            "  --python             the folder of the Python module, for PYTHONPATH\n"
                            "  --version            Skua's version\n"
                            "  --help               this text\n";

typedef struct {
  const char *output, *core, *entry;
  Words       questions; /* keys of the recipe */
} Request;

/* Whether the next argument is this option. Its value follows, or is joined to it: at once for a short option, and by = for a long one. */
static bool Takes(char ***next, const char *option, const char **value)
{
  const char *rest = After(**next, option);

  if (!rest || (option[1] == '-' && *rest && *rest != '=')) return false;
  *value = *rest ? rest + (option[1] == '-') : *++*next;
  if (!*value || !**value) Fail(own_failure, option, "it needs a value; see skua-compile --help");
  return true;
}

static const char *Question(const char *argument)
{
  const Words questions = {(char *[]){"--cflags", "--libs", "--fortran"}, 3};

  return Contains(questions, argument) ? argument + 2 : NULL;
}

static const char *Folder(const char *path)
{
  char        real[PATH_MAX];
  struct stat status;

  /* A compiler skips a folder that is not there, and Makefiles count on it. */
  return realpath(path, real) && !stat(real, &status) && S_ISDIR(status.st_mode) ? Format("%s", real) : Absolute(path);
}

/* It is the same for every core. It has no escapes, which would stay in a variable. */
static int PrintPythonPath(void)
{
  char libraries[PATH_MAX];

  FindLibraries(libraries);
  return printf("%s/skua/python\n", libraries) < 0;
}

static void ReadArguments(char **next, Request *request, Job *job)
{
  for (const char *value; *next; next++) {
    if (!strcmp(*next, "--help") || !strcmp(*next, "-h")) exit(fputs(usage, stdout) < 0);
    else if (!strcmp(*next, "--version")) exit(printf("skua-compile %s\n", SKUA_VERSION) < 0);
    else if (!strcmp(*next, "--python")) exit(PrintPythonPath());
    else if (**next != '-') Append(&job->sources, Absolute(*next));
    else if ((value = Question(*next))) Append(&request->questions, value);
    else if (Takes(&next, "-o", &value)) request->output = Absolute(value);
    else if (Takes(&next, "-I", &value)) Append(&job->includes, Folder(value));
    else if (Takes(&next, "-iquote", &value)) Append(&job->quote_folders, Folder(value));
    else if (Takes(&next, "-D", &value)) Append(&job->definitions, value);
    else if (Takes(&next, "--core", &value)) request->core = value;
    else if (Takes(&next, "--cache", &value)) request->entry = Absolute(value);
    else if ((*next)[1] && strchr("OgWfm", (*next)[1])) Append(&job->flags, *next);
    else Fail(own_failure, *next, "no such option; see skua-compile --help");
  }
  if (!request->questions.count && !job->sources.count) Fail(own_failure, "no file was named", "see skua-compile --help");
  if (request->questions.count && job->sources.count)
    Fail(own_failure, Format("--%s", request->questions.at[0]), "it only prints, so it takes no file");
}

/* Escapes for a shell, as pkg-config does, since Make pastes the words into a command. */
static void PrintEscaped(const char *word)
{
  for (; *word; word++) printf("%s%c", strchr(" \t!\"#$&'()*;<>?[\\]`{|}~", *word) ? "\\" : "", *word);
}

static void Answer(const Recipe *recipe, Words questions)
{
  for (size_t i = 0; i < questions.count; i++) {
    const Words words = RecipeWords(recipe, questions.at[i], recipe->prefix);

    for (size_t k = 0; k < words.count; k++) {
      if (i || k) putchar(' ');
      PrintEscaped(words.at[k]);
    }
  }
  if (putchar('\n') < 0 || fflush(stdout)) Fail(own_failure, "standard output", strerror(errno));
}

static const char *DefaultOutput(const char *source)
{
  const char *name = strrchr(source, '/') + 1, *dot = strrchr(name, '.');

  return Absolute(Format("lib%.*s.so", (int)(dot ? (size_t)(dot - name) : strlen(name)), name));
}

/* The library replaces what is there, which must therefore be neither source nor something like /dev/null. */
static void CheckOutput(const char *output, Words sources)
{
  struct stat old, source;

  if (stat(output, &old)) return;
  if (!S_ISREG(old.st_mode)) Fail(own_failure, output, "-o must name a regular file");
  for (size_t i = 0; i < sources.count; i++)
    if (!stat(sources.at[i], &source) && source.st_dev == old.st_dev && source.st_ino == old.st_ino)
      Fail(own_failure, output, "the library would replace its own source");
}

static void CompileToFile(Job *job, const char *output)
{
  size_t size;

  CheckOutput(output, job->sources);
  PrepareJob(job);
  char *library = MakeLibrary(job, &size);
  if (!SkuaPublishFile(output, library, size, true)) Fail(own_failure, output, strerror(errno));
  free(library);
}

static _Noreturn void FailToCache(const char *entry)
{
  const int cause = errno;

  Fail(own_failure, Format("%.*s", (int)(strrchr(entry, '/') - entry), entry),
       Format("cannot write to this cache: %s. Choose another with -skua_kernel_cache", strerror(cause)));
}

static void CompileToCache(Job *job, const char *entry)
{
  char   name[PATH_MAX], name_after[PATH_MAX];
  size_t size;

  /* The lock ends with this process. It only saves work, so a file system that has no locks is no error. */
  const int lock = SkuaMakeFolderFor(entry) ? open(Format("%s" SKUA_LOCK_SUFFIX, entry), O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
  if (lock < 0) FailToCache(entry);
  (void)flock(lock, LOCK_EX);
  if (SkuaCacheFind(entry, name)) return;

  PrepareJob(job);
  const char *inputs = JoinLines(ListInputs(job));
  if (!SkuaCacheName(entry, inputs, name)) FailToCache(entry);
  if (SkuaClassifyFile(name) != SKUA_FILE_LIBRARY) {
    char *library = MakeLibrary(job, &size);

    /* After an edit during the work, the name would not say what the library is made from. The caller finds none, and asks again. */
    const bool unchanged = SkuaCacheName(entry, JoinLines(ListInputs(job)), name_after) && !strcmp(name, name_after);
    if (unchanged && !SkuaPublishFile(name, library, size, true)) FailToCache(entry);
    free(library);
  }
  if (!SkuaPublishFile(Format("%s" SKUA_INPUTS_SUFFIX, entry), inputs, strlen(inputs), false)) FailToCache(entry);
}

int main(int argc, char **argv)
{
  static Job job;
  Request    request = {0};
  char       libraries[PATH_MAX];

  ReadArguments(argv + (argc > 0), &request, &job);
  FindLibraries(libraries);
  job.recipe = ReadRecipe(libraries, request.core);
  if (!job.sources.count) Answer(&job.recipe, request.questions);
  else if (request.entry) CompileToCache(&job, request.entry);
  else CompileToFile(&job, request.output ? request.output : DefaultOutput(job.sources.at[0]));
  return EXIT_SUCCESS;
}
