static const char help[] =
    "Times a halo exchange around a ring of the ranks, by IPC and through the host; the same messages without the device; making a halo;\n"
    "and a sum over the ranks. With -sides N,N,..., also the ghosts' multiply for cubes of a 7-point stencil with six neighbours.\n";

#include "halo/halo.h"
#include "interop/layout/layout.h"
#include "timing.h"

enum { REPEATS = 20 };

static PetscErrorCode CreateRing(PetscInt n, PetscSF *sf)
{
  PetscSFNode *remote;
  PetscMPIInt  rank, size;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  PetscCall(PetscMalloc1(n, &remote));
  for (PetscInt i = 0; i < n; i++) remote[i] = (PetscSFNode){(rank + 1) % size, i};
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, sf));
  PetscCall(PetscSFSetGraph(*sf, n, n, NULL, PETSC_OWN_POINTER, remote, PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Exchange(SkuaHalo halo, PetscInt n, PetscScalar device[])
{
  PetscFunctionBeginUser;
  for (int i = 0; i < REPEATS; i++) {
    PetscCall(SkuaHaloForwardBegin(halo, device));
    PetscCall(SkuaHaloForwardEnd(halo, device + n));
  }
  PetscCall(SkuaSynchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SendMessages(PetscSF sf, PetscInt n, PetscScalar host[])
{
  PetscFunctionBeginUser;
  for (int i = 0; i < REPEATS; i++) {
    PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, host, host + n, MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, host, host + n, MPI_REPLACE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportLength(const Timer *timer, const char *kind, PetscInt n)
{
  char work[64];

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(work, sizeof(work), "%s of %" PetscInt_FMT " entries", kind, n));
  PetscCall(Report(work, timer->best / REPEATS, (double)n * sizeof(PetscScalar)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeTransport(Timer *timer, SkuaTransport transport, PetscSF sf, PetscInt n, PetscScalar device[])
{
  SkuaHalo halo;

  PetscFunctionBeginUser;
  skua_best_transport = transport;
  PetscCall(SkuaHaloCreate(sf, &halo));
  PetscCheck(SkuaHaloCountNeighbours(halo, transport), PETSC_COMM_SELF, PETSC_ERR_SUP, "IPC does not work between these ranks");
  BEST_TIME(timer, PetscCall(Exchange(halo, n, device)));
  PetscCall(ReportLength(timer, transport == SKUA_BY_IPC ? "IPC halo" : "host halo", n));
  PetscCall(SkuaHaloDestroy(&halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeLength(Timer *timer, PetscInt n)
{
  PetscScalar *host, *device;
  PetscSF      sf;

  PetscFunctionBeginUser;
  PetscCall(CreateRing(n, &sf));
  PetscCall(PetscCalloc1(2 * n, &host));
  PetscCall(SkuaMallocCopy(sf, 2 * n, host, &device));
  PetscCall(TimeTransport(timer, SKUA_BY_IPC, sf, n, device));
  PetscCall(TimeTransport(timer, SKUA_BY_HOST, sf, n, device));
  BEST_TIME(timer, PetscCall(SendMessages(sf, n, host)));
  PetscCall(ReportLength(timer, "messages", n));
  PetscCall(SkuaFree(device));
  PetscCall(PetscFree(host));
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeCreation(Timer *timer)
{
  SkuaHalo halo;
  PetscSF  sf;

  PetscFunctionBeginUser;
  skua_best_transport = SKUA_BY_IPC;
  BEST_TIME(timer, PetscCall(CreateRing(2400, &sf)); PetscCall(SkuaHaloCreate(sf, &halo)); PetscCall(SkuaHaloDestroy(&halo));
            PetscCall(PetscSFDestroy(&sf)));
  PetscCall(Report("making and destroying a halo of 2400 entries", timer->best, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A row has an entry for each face of the cube that it lies on. */
static PetscErrorCode CreateGhostBlock(PetscInt side, skua_layout **layout)
{
  const PetscInt                face = side * side, rows = face * side;
  SKUA_HOST_SCOPED PetscInt    *start = NULL, *column = NULL;
  SKUA_HOST_SCOPED PetscScalar *value = NULL;
  skua_csr                      csr   = {.rows = rows, .columns = 6 * face};

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(rows + 1, &start));
  PetscCall(PetscCalloc1(6 * face, &column));
  PetscCall(PetscCalloc1(6 * face, &value));
  for (PetscInt row = 0; row < rows; row++) {
    const PetscInt at[] = {row % side, row / side % side, row / face}, within[] = {row / side, at[2] * side + at[0], row % face};

    for (int f = 0; f < 6; f++)
      if (at[f / 2] == f % 2 * (side - 1)) column[csr.entries++] = f * face + within[f / 2];
    start[row + 1] = csr.entries;
  }
  PetscCall(SkuaMallocCopy(NULL, rows + 1, start, &csr.start));
  PetscCall(SkuaMallocCopy(NULL, csr.entries, column, &csr.column));
  PetscCall(SkuaMallocCopy(NULL, csr.entries, value, &csr.value));
  SkuaCallDevice(NULL, skua_layout_create(&csr, SKUA_ENCODE_BEST, layout));
  skua_csr_destroy(&csr);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyGhosts(const skua_layout *layout, const PetscScalar *ghosts, PetscScalar *y)
{
  PetscFunctionBeginUser;
  for (int i = 0; i < REPEATS; i++) SkuaCallDevice(NULL, skua_layout_multiply(layout, 1, ghosts, y, y));
  PetscCall(SkuaSynchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeGhostBlock(Timer *timer, PetscInt side)
{
  const PetscInt           rows = side * side * side, length = rows + 6 * side * side;
  SKUA_SCOPED PetscScalar *y      = NULL;
  skua_layout             *layout = NULL;
  char                     work[64];

  PetscFunctionBeginUser;
  PetscCall(CreateGhostBlock(side, &layout));
  PetscCall(SkuaMalloc(NULL, length, &y));
  SkuaCallDevice(NULL, skua_clear(y, (size_t)length * sizeof(*y)));
  BEST_TIME(timer, PetscCall(MultiplyGhosts(layout, y + rows, y)));
  PetscCall(PetscSNPrintf(work, sizeof(work), "ghosts' multiply, side %" PetscInt_FMT, side));
  PetscCall(Report(work, timer->best / REPEATS, 0));
  skua_layout_destroy(&layout);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeSum(Timer *timer)
{
  double sum = 0;

  PetscFunctionBeginUser;
  BEST_TIME(timer,
            for (int i = 0; i < REPEATS; i++) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD)));
  PetscCall(Report("a sum over the ranks", timer->best / REPEATS, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Timer    timer;
  PetscInt sides[8], count = PETSC_STATIC_ARRAY_LENGTH(sides);

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(SkuaDeviceStart());
  PetscCall(TimerCreate(&timer));
  for (PetscInt n = 24; n <= 240000; n *= 100) PetscCall(TimeLength(&timer, n));
  PetscCall(TimeCreation(&timer));
  PetscCall(TimeSum(&timer));
  PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-sides", sides, &count, NULL));
  for (PetscInt k = 0; k < count; k++) PetscCall(TimeGhostBlock(&timer, sides[k]));
  PetscCall(TimerDestroy(&timer));
  return PetscFinalize();
}
