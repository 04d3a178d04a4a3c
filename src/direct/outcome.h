/* What became of a factorisation, or of a solve with one. Anything but the first leaves the system to the host. */
#pragma once

/* Where drivers differ, the last in this order counts. */
typedef enum {
  SKUA_DIRECT_SOLVES,
  SKUA_DIRECT_NOT_FINITE, /* the matrix has an infinity or a NaN */
  SKUA_DIRECT_INACCURATE, /* even after refinement */
  SKUA_DIRECT_SINGULAR,
  SKUA_DIRECT_UNSYMMETRIC, /* though Cholesky was asked for */
  SKUA_DIRECT_NO_ROOM,
  SKUA_DIRECT_FAILED, /* cuDSS or the device has reported an error */
  SKUA_DIRECT_NO_LIBRARY,
} SkuaDirectOutcome;

/* Returns from the calling function unless the call's outcome is SKUA_DIRECT_SOLVES. */
#define SkuaDirectTry(...) \
  do { \
    const SkuaDirectOutcome outcome_ = (__VA_ARGS__); \
    if (outcome_) return outcome_; \
  } while (0)

/* The same for a call to the kernels' layer. */
#define SkuaDirectTryDevice(...) \
  do { \
    const skua_status status_ = (__VA_ARGS__); \
    if (status_) return status_ == SKUA_OUT_OF_MEMORY ? SKUA_DIRECT_NO_ROOM : SKUA_DIRECT_FAILED; \
  } while (0)
