/* The temporary folder that the compiler runs in. Kokkos's nvcc_wrapper gives its arguments to a shell unquoted, so they must be plain:
   what is made here has a short relative name, and what lies elsewhere is reached through a link if its path is not plain. */
#pragma once

#include "run/compile/words.h"

/* Makes the folder, and changes to it. It is removed at exit, and a signal ends the program through exit() from now on. */
void EnterScratch(void);

/* A plain name for an absolute path. */
const char *PlainName(const char *path);

/* The absolute path for one that starts with such a name, or NULL if it is a file in the folder itself. */
const char *OuterPath(const char *path);

/* Runs the commands, as many at once as there are cores, and gives what each wrote to its standard output.
   Their messages are shown, but those that several share only once. The first to fail ends the program. */
Words RunAll(const Words commands[], size_t count);
