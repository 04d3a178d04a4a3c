#include "run/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Noreturn void Fail(int status, const char *what, const char *why)
{
  fprintf(stderr, "%s: %s: %s\n", command_name, what, why);
  exit(status);
}

void FindLibraries(char directory[PATH_MAX])
{
  const char *places[] = {"", "/../lib"};
  char        own[PATH_MAX], path[2 * PATH_MAX];

  if (!realpath("/proc/self/exe", own)) Fail(own_failure, "/proc/self/exe", strerror(errno));
  *strrchr(own, '/') = '\0';
  for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
    snprintf(path, sizeof(path), "%s%s/libskua.so", own, places[i]);
    if (access(path, R_OK)) continue;
    *strrchr(path, '/') = '\0';
    if (realpath(path, directory)) return;
  }
  snprintf(path, sizeof(path), "libskua.so is neither there nor in ../lib. Move the whole prefix, or link to %s", command_name);
  Fail(own_failure, own, path);
}
