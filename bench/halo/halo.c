static const char help[] =
    "Times a halo exchange around a ring of the ranks, the same messages without the device, and a sum over the ranks.\n";

#include "halo/halo.h"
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

static PetscErrorCode TimeLength(Timer *timer, PetscInt n)
{
  PetscScalar *host, *device;
  SkuaHalo     halo;
  PetscSF      sf;

  PetscFunctionBeginUser;
  PetscCall(CreateRing(n, &sf));
  PetscCall(SkuaHaloCreate(sf, &halo));
  PetscCall(PetscCalloc1(2 * n, &host));
  PetscCall(SkuaMallocCopy(sf, 2 * n, host, &device));
  BEST_TIME(timer, PetscCall(Exchange(halo, n, device)));
  PetscCall(ReportLength(timer, "halo", n));
  BEST_TIME(timer, PetscCall(SendMessages(sf, n, host)));
  PetscCall(ReportLength(timer, "messages", n));
  PetscCall(SkuaFree(device));
  PetscCall(PetscFree(host));
  PetscCall(SkuaHaloDestroy(&halo));
  PetscCall(PetscSFDestroy(&sf));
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
  Timer timer;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(SkuaDeviceStart());
  PetscCall(TimerCreate(&timer));
  for (PetscInt n = 24; n <= 240000; n *= 100) PetscCall(TimeLength(&timer, n));
  PetscCall(TimeSum(&timer));
  PetscCall(TimerDestroy(&timer));
  return PetscFinalize();
}
