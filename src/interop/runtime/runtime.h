/* Starting Kokkos, and waiting for the device. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* Kokkos's name for the back end, and whether it is a GPU's. Neither needs a start. */
SKUA_C const char *skua_backend(void);
SKUA_C bool        skua_backend_is_gpu(void);
SKUA_C skua_status skua_device_count(int *count);

/* A GPU's driver takes up to a second to start. This lets a thread do that for device `place` modulo their number, while the
   program assembles its matrix. Failures are left for skua_start() to meet. Ending waits for the thread. */
SKUA_C void skua_warm_up(int place);
SKUA_C void skua_end_warm_up(void);

/* Kokkos cannot start twice, so it runs until the process ends, and a second call does nothing. */
SKUA_C skua_status skua_start(int device, int threads);
SKUA_C const char *skua_device_name(void);

SKUA_C skua_status skua_stream(void **stream);
SKUA_C skua_status skua_synchronize(void);
SKUA_C int64_t     skua_launches(void);

/* Waits for the work before the latest mark, but not for the work after it. */
SKUA_C skua_status skua_mark(void);
SKUA_C skua_status skua_wait_for_mark(void);
