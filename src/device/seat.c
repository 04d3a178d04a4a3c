/* Which device a rank gets, and which ranks get the same one.

   A scheduler may show a rank all of a node's GPUs, one, or a MIG slice, so a device's number means nothing between ranks. What a rank is
   shown is its view. Ranks with one view have its devices dealt out among them, and only the first of them needs to ask the driver. */
#include "device/device.h"
#include "device/state.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t Digest(uint64_t digest, const void *data, size_t bytes)
{
  for (size_t i = 0; i < bytes; i++) digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
  return digest;
}

/* Schedulers hide devices by these variables, or by denying access to the devices' files. No more cards are shown than have a file. */
static uint64_t DigestView(int *cards)
{
  const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY", "HIP_VISIBLE_DEVICES",
                                   "ROCR_VISIBLE_DEVICES"};
  const PetscInt    given       = skua_settings.device_given ? skua_settings.device : -1;
  uint64_t          digest      = Digest(1, &given, sizeof(given));
  const char *const card        = strcmp(skua_backend(), "Cuda") != 0 ? "/dev/dri" : "/dev/nvidia";
  glob_t            files;
  struct stat       file;

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(variables); k++) {
    const char *value = getenv(variables[k]);

    digest = Digest(digest, value ? value : "\n", value ? strlen(value) + 1 : 2);
  }
  if (glob("/dev/{nvidia[0-9],nvidia-caps/,dri/renderD}*", GLOB_BRACE, NULL, &files)) return digest;
  for (size_t k = 0; k < files.gl_pathc; k++) {
    const char *const path = files.gl_pathv[k];

    if (access(path, R_OK) || stat(path, &file)) continue;
    digest = Digest(digest, &file.st_rdev, sizeof(file.st_rdev));
    *cards += !strncmp(path, card, strlen(card)) && !strstr(path, "caps");
  }
  globfree(&files);
  return digest;
}

PetscErrorCode SkuaSplitByKey(MPI_Comm comm, const void *key, int bytes, MPI_Comm *alike)
{
  SKUA_HOST_SCOPED char *keys = NULL;
  PetscMPIInt            size, first = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMalloc1((size_t)size * bytes, &keys));
  PetscCallMPI(MPI_Allgather(key, bytes, MPI_BYTE, keys, bytes, MPI_BYTE, comm));
  while (memcmp(keys + (size_t)first * bytes, key, bytes) != 0) first++;
  PetscCallMPI(MPI_Comm_split(comm, first, 0, alike));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDeviceFindView(void)
{
  MPI_Comm node, alike;
  int      cards = 0;

  PetscFunctionBegin;
  skua_device.view = DigestView(&cards);
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &skua_device.node_rank));
  PetscCallMPI(MPI_Comm_size(node, &skua_device.node_size));
  PetscCall(SkuaSplitByKey(node, &skua_device.view, sizeof(skua_device.view), &alike));
  PetscCallMPI(MPI_Comm_rank(alike, &skua_device.view_rank));
  PetscCallMPI(MPI_Comm_size(alike, &skua_device.view_size));
  PetscCallMPI(MPI_Allreduce(&skua_device.node_size, &skua_device.largest_node, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD));
  const int sharers = cards && skua_backend_is_gpu() && !skua_settings.ranks_per_device ? skua_device.view_size / cards : 1;
  PetscCallMPI(MPI_Allreduce(&sharers, &skua_device.least_sharers, 1, MPI_INT, MPI_MIN, PETSC_COMM_WORLD));
  PetscCallMPI(MPI_Comm_free(&alike));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Neighbouring ranks usually hold neighbouring rows, so they share. */
int SkuaDeal(int taker, int takers, int devices)
{
  return takers <= devices ? taker : (int)((PetscInt64)taker * devices / takers);
}

static int ChooseFor(int view_rank, int devices)
{
  const int together = (int)PetscMax(skua_settings.ranks_per_device, 1);

  if (skua_settings.device_given) return (int)skua_settings.device;
  return SkuaDeal(view_rank / together, (skua_device.view_size - 1) / together + 1, devices);
}

int SkuaDeviceChoose(int devices)
{
  return ChooseFor(skua_device.view_rank, devices);
}

PetscBool SkuaDevicesMayBeShared(void)
{
  const PetscInt asked = skua_settings.ranks_per_device;

  return (PetscBool)(skua_device.largest_node > 1 && (asked ? asked > 1 : skua_backend_is_gpu()));
}

int SkuaDeviceLeastSharers(void)
{
  return skua_device.least_sharers;
}

/* A failure shows no devices. The start then reports it. */
static PetscErrorCode ListDevices(MPI_Comm alike, int *count, skua_identity **identities)
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(alike, &rank));
  if (rank || skua_device_count(count) != SKUA_OK) *count = 0;
  PetscCallMPI(MPI_Bcast(count, 1, MPI_INT, 0, alike));
  PetscCall(PetscCalloc1(*count, identities));
  for (int k = 0; k < *count && !rank; k++) (void)skua_device_identity(k, *identities + k);
  PetscCallMPI(MPI_Bcast(*identities, *count * (int)sizeof(**identities), MPI_BYTE, 0, alike));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDeviceFindSeat(MPI_Comm node, SkuaSeat *seat)
{
  SKUA_HOST_SCOPED skua_identity *identities = NULL;
  MPI_Comm                        alike;
  int                             count = 0;

  PetscFunctionBegin;
  *seat = (SkuaSeat){.sharers = 0};
  if (skua_settings.ranks_per_device || !skua_backend_is_gpu()) {
    const int together = (int)PetscMax(skua_settings.ranks_per_device, 1), first = skua_device.node_rank / together * together;

    memcpy(&seat->device, &first, sizeof(first));
    seat->sharers = PetscMin(together, skua_device.node_size - first);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaSplitByKey(node, &skua_device.view, sizeof(skua_device.view), &alike));
  PetscCall(ListDevices(alike, &count, &identities));
  PetscCallMPI(MPI_Comm_free(&alike));
  const int own = SkuaDeviceChoose(count);
  if (own >= 0 && own < count) seat->device = identities[own];
  for (int other = 0; other < skua_device.view_size; other++) seat->sharers += ChooseFor(other, count) == own;
  PetscFunctionReturn(PETSC_SUCCESS);
}
