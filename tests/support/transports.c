#include "support/transports.h"
#include "support/harness.h"

const Wishes all_wishes[5] = {{{SKUA_BY_IPC, SKUA_BY_IPC, SKUA_BY_IPC}},
                              {{SKUA_BY_GPU_AWARE_MPI, SKUA_BY_GPU_AWARE_MPI, SKUA_BY_GPU_AWARE_MPI}},
                              {{SKUA_BY_HOST, SKUA_BY_HOST, SKUA_BY_HOST}},
                              {{SKUA_BY_IPC, SKUA_BY_GPU_AWARE_MPI, SKUA_BY_HOST}},
                              {{SKUA_BY_IPC, SKUA_BY_IPC, SKUA_BY_HOST}}};

void Wish(const Wishes *wishes)
{
  skua_best_transport = wishes->of_rank[Rank() % 3];
}
