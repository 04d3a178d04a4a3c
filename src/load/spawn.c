/* Runs a command from inside an MPI program. fork() would make the pages that MPI or a GPU has pinned copy-on-write, and would run
   MPI's fork handlers. posix_spawn() does neither: the child borrows the parent's memory until it has become the command. */
#include "load/impl.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Gives 0, or an errno. The command gets no input, since mpiexec's belongs to the program, and none of the thread's blocked signals. */
static int Start(const char *const command[], int output, pid_t *child)
{
  posix_spawn_file_actions_t files;
  posix_spawnattr_t          settings;
  sigset_t                   none;
  int                        error;

  sigemptyset(&none);
  if ((error = posix_spawn_file_actions_init(&files))) return error;
  if (!(error = posix_spawnattr_init(&settings))) {
    error = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    if (!error) error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error) error = posix_spawnattr_setsigmask(&settings, &none);
    if (!error) error = posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
    if (!error) error = posix_spawn(child, command[0], &files, &settings, (char *const *)command, environ);
    posix_spawnattr_destroy(&settings);
  }
  posix_spawn_file_actions_destroy(&files);
  return error;
}

/* Reads to the end, or the writer would wait forever. What does not fit is cut after a line, so that no character is split. */
static void ReadStart(int input, char output[], size_t size)
{
  static const char cut[]  = "[skua-compile FILE shows the rest]";
  const size_t      room   = size - sizeof(cut);
  size_t            length = 0;
  bool              more   = false;
  char              rest[4096];

  for (;;) {
    const bool    fits  = length < room;
    const ssize_t count = fits ? read(input, output + length, room - length) : read(input, rest, sizeof(rest));

    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    if (fits) length += (size_t)count;
    else more = true;
  }
  const char *line_end = memrchr(output, '\n', length);
  if (line_end) length = (size_t)(line_end - output) + more;
  snprintf(output + length, size - length, "%s", more ? cut : "");
}

bool SkuaSpawn(const char *const command[], char output[], size_t size)
{
  int   ends[2], status = 0, error = pipe2(ends, O_CLOEXEC) ? errno : 0;
  pid_t child = -1;

  if (!error) {
    error = Start(command, ends[1], &child);
    close(ends[1]);
    if (!error) ReadStart(ends[0], output, size);
    close(ends[0]);
  }
  if (error) {
    snprintf(output, size, "%s: %s", command[0], strerror(error));
    return false;
  }
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR) return false;
  if (WIFSIGNALED(status)) snprintf(output, size, "%s: %s", command[0], strsignal(WTERMSIG(status)));
  return !status;
}
