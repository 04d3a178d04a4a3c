/* skua-run: starts a program with the plugin and -skua in PETSC_OPTIONS. It replaces itself by the program, so arguments, signals
   and the exit status need no passing on. */
#include "run/command.h"

#include <skua/config.h>

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As env(1) has them. */
enum { OWN_FAILURE = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

const char command_name[] = "skua-run";
const int  own_failure    = OWN_FAILURE;

static const char usage[] = "Usage: skua-run PROGRAM [ARGUMENT...]\n"
                            "Runs a PETSc program with its linear solves on the GPU. Put mpiexec before skua-run.\n"
                            "\n"
                            "  --check [OPTION...]  show the PETSc, MPI, back end and devices, and run a small solve\n"
                            "  --version            show Skua's version\n"
                            "  --help               show this text\n"
                            "\n"
                            "Options for PETSc and Skua go to the program, or into PETSC_OPTIONS:\n"
                            "  -skua_view           report what ran where, and why\n"
                            "  -skua_verify         check each solve's residual on the host\n"
                            "  -skua 0              leave the solves on the host\n";

/* The value of the last -dll_append in `options`, without its quotes. */
static const char *EarlierLibraries(const char *options, int *length)
{
  static const char name[] = "-dll_append", blanks[] = " \t\n";
  const char       *value = "";

  *length = 0;
  for (const char *at = options; (at = strstr(at, name)); at++) {
    const char  *after = at + strlen(name);
    const size_t gap   = strspn(after, blanks);

    if (!gap || (at > options && !strchr(blanks, at[-1]))) continue;
    const bool quoted = after[gap] == '"';
    value             = after + gap + quoted;
    *length           = (int)strcspn(value, quoted ? "\"" : blanks);
  }
  return value;
}

/* The last value of an option counts. So -skua goes first, where the user can undo it, and the libraries last, with the user's. */
static void AddOptions(const char *directory)
{
  const char *options = getenv("PETSC_OPTIONS");
  char       *all;
  int         length;

  if (!options) options = "";
  const char *earlier = EarlierLibraries(options, &length);
  if (strpbrk(directory, "\",:$")) Fail(OWN_FAILURE, directory, "PETSc cannot load a library whose path has one of \" , : $");
  const bool has_skua = memmem(earlier, (size_t)length, "/libskua.so", strlen("/libskua.so"));
  const int  written =
      has_skua ? asprintf(&all, "-skua 1 %s", options)
                : asprintf(&all, "-skua 1 %s -dll_append \"%.*s%s%s/libskua.so\"", options, length, earlier, length ? "," : "", directory);
  if (written < 0 || setenv("PETSC_OPTIONS", all, 1)) Fail(OWN_FAILURE, "PETSC_OPTIONS", strerror(errno));
  free(all);
}

/* Lets Python find the module skua, unless the user's path has one. The folder holds nothing else, so it hides no other module. */
static void AddPythonPath(const char *directory)
{
  const char *path = getenv("PYTHONPATH");
  char       *all;

  if (!path) path = "";
  if (asprintf(&all, "%s%s%s/skua/python", path, *path ? ":" : "", directory) < 0 || setenv("PYTHONPATH", all, 1))
    Fail(OWN_FAILURE, "PYTHONPATH", strerror(errno));
  free(all);
}

static _Noreturn void Become(char **command)
{
  execvp(command[0], command);
  Fail(errno == ENOENT ? NOT_FOUND : CANNOT_RUN, command[0], strerror(errno));
}

/* Each core comes with a program that is linked with its PETSc. `arguments[0]` is overwritten. */
static int Check(const char *directory, char **arguments)
{
  glob_t checks;
  int    failures = 0;

  const int before = open(".", O_PATH | O_CLOEXEC); /* the directory's name may have characters that glob() reads */
  if (before < 0 || chdir(directory)) Fail(OWN_FAILURE, directory, strerror(errno));
  if (glob("skua/*/check", 0, NULL, &checks)) Fail(OWN_FAILURE, directory, "there is no core to check");
  if (fchdir(before)) Fail(OWN_FAILURE, ".", strerror(errno));
  for (size_t i = 0; i < checks.gl_pathc; i++) {
    char path[2 * PATH_MAX];
    int  status = 0;

    snprintf(path, sizeof(path), "%s/%s", directory, checks.gl_pathv[i]);
    arguments[0]      = path;
    const pid_t child = checks.gl_pathc == 1 ? 0 : fork();
    if (child == 0) Become(arguments);
    if (child < 0 || waitpid(child, &status, 0) < 0) Fail(OWN_FAILURE, path, strerror(errno));
    failures += status != 0;
  }
  globfree(&checks);
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
  const char *first = argc > 1 ? argv[1] : "";
  const bool  check = !strcmp(first, "--check"), dashes = !strcmp(first, "--");
  char        directory[PATH_MAX];

  if (!strcmp(first, "--help") || !strcmp(first, "-h")) return fputs(usage, stdout) < 0;
  if (!strcmp(first, "--version")) return printf("skua-run %s\n", SKUA_VERSION) < 0;
  if (argc < 2 + dashes) Fail(OWN_FAILURE, "no program was named", "see skua-run --help");
  if (*first == '-' && !check && !dashes)
    Fail(OWN_FAILURE, first, "no such option. PETSc's options go after the program; see skua-run --help");
  FindLibraries(directory);
  AddOptions(directory);
  AddPythonPath(directory);
  if (check) return Check(directory, argv + 1);
  Become(argv + 1 + dashes);
}
