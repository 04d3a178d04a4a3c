/* What skua-run and skua-compile share: how they fail, and how they find the rest of Skua. */
#pragma once

#include <limits.h>

/* Each command defines these: its name, and its exit status for a failure of its own. */
extern const char command_name[];
extern const int  own_failure;

_Noreturn void Fail(int status, const char *what, const char *why);

/* The plugin's directory: this program's own in a build, and ../lib once installed. */
void FindLibraries(char directory[PATH_MAX]);
