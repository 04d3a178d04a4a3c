/* How the kernels' C interface reports failure. No exception crosses it. */
#pragma once

#include <stddef.h>
#include <skua/config.h>

#ifdef __cplusplus
  #include "interop/runtime/number.hpp"
  #define SKUA_C extern "C"
#else
  #define SKUA_C extern
#endif

typedef enum {
  SKUA_OK,
  SKUA_OUT_OF_MEMORY,
  SKUA_INDEX_OVERFLOW,
  SKUA_DEVICE_FAILURE,
  SKUA_WRONG_DEVICE, /* this build has no code for the card */
} skua_status;

/* The cause of the latest status other than SKUA_OK. */
SKUA_C const char *skua_failure_message(void);
