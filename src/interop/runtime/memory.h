/* Device memory, and copies to and from it. */
#pragma once

#include "interop/runtime/status.h"

#include <stdbool.h>

/* Zero bytes give NULL. Memory may be freed while kernels that use it are still queued. */
SKUA_C skua_status skua_malloc(size_t bytes, void **memory);
SKUA_C skua_status skua_free(void *memory);

/* Put around work that allocates and frees hundreds of arrays, which would otherwise cost as much as its kernels. Memory that is freed
   meanwhile is kept for reuse, and goes back to the driver at the first wait for the device after the end. */
SKUA_C skua_status skua_begin_burst(void);
SKUA_C void        skua_end_burst(void);

/* Gets that much ready for the burst, if it can. Mapping memory keeps the host busy, so call it while a long kernel runs. */
SKUA_C void skua_expect_in_burst(size_t bytes);

/* Host memory that kernels can reach, and that copies cross the bus from at full speed. */
SKUA_C skua_status skua_malloc_mapped(size_t bytes, void **memory);
SKUA_C skua_status skua_free_mapped(void *memory);

/* Page-locks whole pages of the caller's host memory, if the driver agrees. They must be unlocked before they are freed. */
SKUA_C bool skua_lock_pages(void *memory, size_t bytes);
SKUA_C void skua_unlock_pages(void *memory);

/* Either side may be the host. skua_start_copy() does not wait, so its host memory must be mapped. */
SKUA_C skua_status skua_copy(void *to, const void *from, size_t bytes);
SKUA_C skua_status skua_start_copy(void *to, const void *from, size_t bytes);

/* Sets device memory to zeros. */
SKUA_C skua_status skua_clear(void *memory, size_t bytes);

typedef struct {
  size_t now, peak;
} skua_memory_use;

SKUA_C skua_memory_use skua_memory_used(void);

/* How much more can be allocated, as far as the driver and the limit below say. */
SKUA_C skua_status skua_memory_room(size_t *bytes);

/* Allocations beyond this total fail as on a full device. */
SKUA_C void skua_limit_memory(size_t bytes);
