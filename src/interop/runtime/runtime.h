/* Starting the device, and the order of the work on it. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* Kokkos's name for the back end, and whether it is a GPU's. Neither needs a start. */
SKUA_C const char *skua_backend(void);
SKUA_C bool        skua_backend_is_gpu(void);
SKUA_C skua_status skua_device_count(int *count);

/* What tells a card, or a MIG slice, from the node's others, whichever number a process knows it by. Count the devices first. */
typedef struct {
  char bytes[16];
} skua_identity;

SKUA_C skua_status skua_device_identity(int device, skua_identity *identity);

/* A GPU's driver takes up to a second to start. This lets a thread do that for device `place` modulo their number, while the
   program assembles its matrix. Failures are left for skua_start() to meet. Ending waits for the thread. */
SKUA_C void skua_warm_up(int place);
SKUA_C void skua_end_warm_up(void);

/* Starts Kokkos and creates Skua's stream. Both last until the process ends, so a second call does nothing. */
SKUA_C skua_status skua_start(int device, int threads);
SKUA_C const char *skua_device_name(void);

/* For calls to another library that works on the thread's current GPU. The first selects Skua's, and gives what the second goes back to. */
typedef uintptr_t skua_selection;

SKUA_C skua_selection skua_select(void);
SKUA_C void           skua_reselect(skua_selection callers);

/* Starts the deferred work. Every call that uses the device does so by itself. */
SKUA_C skua_status skua_flush(void);

/* Starts the deferred work, and gives the stream. */
SKUA_C skua_status skua_stream(void **stream);

/* Call wherever device memory passes from Skua to the program, or back. Work that Skua, or the program on a default stream, asks for
   after this runs after all that either asked for before. The host does not wait. */
SKUA_C skua_status skua_hand_over(void);

/* Waits for Skua's work, and for the program's on a default stream. */
SKUA_C skua_status skua_synchronize(void);
SKUA_C int64_t     skua_launches(void);

/* Waits for the work before the latest mark, but not for the work after it. */
SKUA_C skua_status skua_mark(void);
SKUA_C skua_status skua_wait_for_mark(void);
