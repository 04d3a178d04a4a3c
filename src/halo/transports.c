/* The choice of a transport for each neighbour. Each end makes an offer, and then says whether it could open the other's mailbox. Both
   decide from the same facts, so they agree. */
#include "halo/gpu_aware.h"
#include "halo/impl.h"

#include <dlfcn.h>

SkuaTransport skua_best_transport;

typedef struct {
  char          node[MPI_MAX_PROCESSOR_NAME];
  SkuaTransport best;
  bool          gpu_aware; /* and it has a mailbox, which then holds the messages */
  skua_address  address;
  size_t        flag, buffers; /* the offsets in the mailbox of what is kept for the neighbour */
} Offer;

/* A mailbox begins with a flag for each neighbour, and goes on with two buffers for each. Different writers share no line of a cache. */
enum { LINE_BYTES = 128 };

static size_t BufferLength(const skua_link *link)
{
  return (size_t)PetscMax(link->count[0], link->count[1]);
}

static size_t BytesOfBuffers(const skua_link *link)
{
  return (2 * BufferLength(link) * sizeof(PetscScalar) + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

PetscErrorCode SkuaHaloReadOptions(void)
{
  const char *const names[] = {"auto", "mpi", "host"};
  PetscInt          chosen  = SKUA_BY_IPC;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Skua halo options", "Skua");
  PetscCall(PetscOptionsEList("-skua_halo", "Send halos by MPI within a node too, or always through the host", NULL, names,
                              PETSC_STATIC_ARRAY_LENGTH(names), names[0], &chosen, NULL));
  PetscOptionsEnd();
  skua_best_transport = (SkuaTransport)chosen;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakeOffers(SkuaHalo halo, Offer offers[])
{
  const size_t flag_bytes = (size_t)halo->neighbours * LINE_BYTES;
  size_t       bytes      = flag_bytes;
  Offer        common;
  int          length;

  PetscFunctionBegin;
  PetscCall(PetscMemzero(&common, sizeof(common)));
  PetscCallMPI(MPI_Get_processor_name(common.node, &length));
  for (int n = 0; n < halo->neighbours; n++) bytes += BytesOfBuffers(&halo->link[n]);
  if (skua_best_transport != SKUA_BY_HOST) SkuaCallDevice(NULL, skua_mailbox_create(bytes, &halo->mailbox, &common.address));
  if (halo->mailbox) {
    SkuaCallDevice(NULL, skua_clear(halo->mailbox, flag_bytes));
    SkuaCallDevice(NULL, skua_synchronize());
  }
  common.best      = skua_best_transport;
  common.gpu_aware = halo->mailbox && SkuaMPIIsGPUAware(skua_backend(), dlsym);
  common.buffers   = flag_bytes;
  for (int n = 0; n < halo->neighbours; n++) {
    PetscCall(PetscArraycpy(&offers[n], &common, 1));
    common.flag += LINE_BYTES;
    common.buffers += BytesOfBuffers(&halo->link[n]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sends each neighbour its element of `ours`, and receives one from it. */
static PetscErrorCode Trade(SkuaHalo halo, PetscMPIInt bytes, const void *ours, void *theirs)
{
  PetscFunctionBegin;
  for (int n = 0; n < halo->neighbours; n++) {
    const size_t offset   = (size_t)n * (size_t)bytes;
    MPI_Request *requests = halo->requests + 2 * (size_t)n;

    PetscCallMPI(MPI_Irecv((char *)theirs + offset, bytes, MPI_BYTE, halo->rank[n], halo->tag, halo->comm, &requests[0]));
    PetscCallMPI(MPI_Isend((const char *)ours + offset, bytes, MPI_BYTE, halo->rank[n], halo->tag, halo->comm, &requests[1]));
  }
  PetscCall(SkuaHaloAwaitRequests(halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool WantsIPC(const Offer *ours, const Offer *theirs)
{
  return ours->best == SKUA_BY_IPC && theirs->best == SKUA_BY_IPC && strcmp(ours->node, theirs->node) == 0;
}

/* Where IPC fails within a node, MPI's own use of it would fail too. */
static SkuaTransport Choose(const Offer *ours, const Offer *theirs, bool both_opened)
{
  if (WantsIPC(ours, theirs)) return both_opened ? SKUA_BY_IPC : SKUA_BY_HOST;
  return ours->gpu_aware && theirs->gpu_aware ? SKUA_BY_GPU_AWARE_MPI : SKUA_BY_HOST;
}

static void LinkToMailbox(SkuaHalo halo, int n, const Offer *ours, const Offer *theirs, char *their_mailbox)
{
  skua_link *link = &halo->link[n];
  char      *own  = halo->mailbox;

  link->in = (PetscScalar *)(own + ours->buffers);
  if (halo->transport[n] == SKUA_BY_IPC) {
    link->out      = (PetscScalar *)(their_mailbox + theirs->buffers);
    link->out_flag = (uint64_t *)(their_mailbox + theirs->flag);
    link->in_flag  = (uint64_t *)(own + ours->flag);
  } else link->out = link->in + BufferLength(link);
}

static PetscErrorCode LinkToHost(SkuaHalo halo)
{
  size_t bytes = 0, offset = 0;
  int    by_host = 0;

  PetscFunctionBegin;
  for (int n = 0; n < halo->neighbours; n++) {
    if (halo->transport[n] != SKUA_BY_HOST) continue;
    bytes += BytesOfBuffers(&halo->link[n]);
    by_host++;
  }
  if (by_host == halo->neighbours) {
    skua_mailbox_destroy(halo->mailbox);
    halo->mailbox = NULL;
  }
  SkuaCallDevice(NULL, skua_malloc_mapped(bytes, &halo->host_buffers));
  for (int n = 0; n < halo->neighbours; n++) {
    skua_link *link = &halo->link[n];

    if (halo->transport[n] != SKUA_BY_HOST) continue;
    link->in  = (PetscScalar *)((char *)halo->host_buffers + offset);
    link->out = link->in + BufferLength(link);
    offset += BytesOfBuffers(link);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloConnect(SkuaHalo halo)
{
  SKUA_HOST_SCOPED Offer *ours = NULL, *theirs = NULL;
  SKUA_HOST_SCOPED void **we_opened = NULL, **they_opened = NULL;

  PetscFunctionBegin;
  if (!halo->neighbours) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(halo->neighbours, &ours));
  PetscCall(PetscCalloc1(halo->neighbours, &theirs));
  PetscCall(PetscCalloc1(halo->neighbours, &we_opened));
  PetscCall(PetscCalloc1(halo->neighbours, &they_opened));
  PetscCall(MakeOffers(halo, ours));
  PetscCall(Trade(halo, sizeof(Offer), ours, theirs));
  for (int n = 0; n < halo->neighbours; n++)
    if (WantsIPC(&ours[n], &theirs[n]) && ours[n].address.block) SkuaCallDevice(NULL, skua_mailbox_open(&theirs[n].address, &we_opened[n]));
  PetscCall(Trade(halo, sizeof(void *), (void *)we_opened, (void *)they_opened));
  for (int n = 0; n < halo->neighbours; n++) {
    halo->transport[n] = Choose(&ours[n], &theirs[n], we_opened[n] && they_opened[n]);
    if (halo->transport[n] != SKUA_BY_HOST) LinkToMailbox(halo, n, &ours[n], &theirs[n], we_opened[n]);
  }
  PetscCall(LinkToHost(halo));
  PetscCall(PetscInfo(NULL, "A halo has %d neighbours by IPC, %d by GPU-aware MPI and %d through the host\n",
                      SkuaHaloCountNeighbours(halo, SKUA_BY_IPC), SkuaHaloCountNeighbours(halo, SKUA_BY_GPU_AWARE_MPI),
                      SkuaHaloCountNeighbours(halo, SKUA_BY_HOST)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
