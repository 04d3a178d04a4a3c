#include "run/compile/scratch.h"
#include "run/command.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each takes some hundreds of MB, and more would crowd a login node. */
enum { MOST_AT_ONCE = 8 };

static char                 *folder;
static pid_t                 running[MOST_AT_ONCE];
static volatile sig_atomic_t caught;

static int RemoveOne(const char *path, const struct stat *status, int kind, struct FTW *place)
{
  (void)status, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

static void LeaveScratch(void)
{
  for (size_t i = 0; i < MOST_AT_ONCE; i++)
    if (running[i] && !kill(-running[i], SIGTERM)) waitpid(running[i], NULL, 0);
  nftw(folder, RemoveOne, 4, FTW_DEPTH | FTW_PHYS);
}

static void Catch(int number)
{
  caught = number;
}

void EnterScratch(void)
{
  const int   endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
  const char *parent    = getenv("TMPDIR");

  if (!parent || !*parent) parent = "/tmp";
  for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++)
    if (signal(endings[i], SIG_IGN) != SIG_IGN) sigaction(endings[i], &(struct sigaction){.sa_handler = Catch}, NULL);
  signal(SIGCHLD, SIG_DFL); /* a parent that ignores it would hide the compiler's status */
  folder = Absolute(Format("%s/skua-compile-XXXXXX", parent));
  if (!mkdtemp(folder)) Fail(own_failure, parent, Format("cannot make a temporary folder there: %s. Set TMPDIR", strerror(errno)));
  /* The compiler's own temporary files then have plain names too, and go with the folder. */
  if (atexit(LeaveScratch) || chdir(folder) || setenv("TMPDIR", ".", 1)) Fail(own_failure, folder, strerror(errno));
}

const char *PlainName(const char *path)
{
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-";
  static int        links;

  if (!path[strspn(path, plain)]) return path;
  const char *name = Format("link-%d", links++);
  if (symlink(path, name)) Fail(own_failure, Format("%s/%s", folder, name), strerror(errno));
  return name;
}

const char *OuterPath(const char *path)
{
  char target[PATH_MAX];

  if (*path == '/') return path;
  const int     first  = (int)strcspn(path, "/");
  const ssize_t length = readlink(Format("%.*s", first, path), target, sizeof(target));
  return length < 0 ? NULL : Format("%.*s%s", (int)length, target, path + first);
}

static bool Redirect(int stream, const char *file)
{
  const int opened = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  return opened >= 0 && dup2(opened, stream) >= 0;
}

static pid_t Start(Words command, size_t number)
{
  const pid_t child = fork();

  if (child < 0) Fail(own_failure, command.at[0], strerror(errno));
  setpgid(child, child); /* a group of its own, so that ending it ends what it has started. Both sides ask, since either may run first */
  if (child) return child;
  if (Redirect(STDOUT_FILENO, Format("%zu.out", number)) && Redirect(STDERR_FILENO, Format("%zu.err", number)))
    execvp(command.at[0], command.at);
  fprintf(stderr, "%s: %s: %s\n", command_name, command.at[0], strerror(errno));
  _exit(EXIT_FAILURE);
}

static void Finish(pid_t *child, const char *program, size_t number)
{
  static Words shown;
  int          status = 0;

  while (!caught && waitpid(*child, &status, 0) < 0)
    if (errno != EINTR) Fail(own_failure, program, strerror(errno));
  if (caught) Fail(128 + caught, "stopped by a signal", strsignal(caught));
  *child         = 0;
  char *messages = Read(Format("%zu.err", number), NULL);
  if (!Contains(shown, messages)) fputs(messages, stderr);
  Append(&shown, messages);
  free(messages);
  if (WIFSIGNALED(status)) Fail(own_failure, program, strsignal(WTERMSIG(status)));
  if (status) Fail(own_failure, program, Format("it failed with status %d", WEXITSTATUS(status)));
}

Words RunAll(const Words commands[], size_t count)
{
  cpu_set_t cores;
  size_t    at_once = sched_getaffinity(0, sizeof(cores), &cores) ? 1 : (size_t)CPU_COUNT(&cores), started = 0;
  Words     outputs = {0};

  if (at_once < 1 || at_once > MOST_AT_ONCE) at_once = MOST_AT_ONCE;
  for (size_t i = 0; i < count; i++) {
    for (; started < count && started < i + at_once; started++) running[started % at_once] = Start(commands[started], started);
    Finish(&running[i % at_once], commands[i].at[0], i);
    char *output = Read(Format("%zu.out", i), NULL);
    Append(&outputs, output);
    free(output);
  }
  return outputs;
}
