/* The calling thread's current device in a SKUA_SIMULATE_GPU build, so that a test can play a program that selects another.
   Such a build aborts if Skua allocates, copies or launches while its own is not selected. */
#pragma once

#include "interop/runtime/status.h"

#ifdef SKUA_SIMULATE_GPU
/* -1 stands for none. */
SKUA_C int  skua_simulated_device(void);
SKUA_C void skua_select_simulated_device(int device);
#endif
