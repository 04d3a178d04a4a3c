/* SkuaKernelLoad() and SkuaKernelCompile(): the options, and which rank does what. */
#include "load/impl.h"

#include <skua/load.h>

#include <time.h>
#include <unistd.h>

/* Where scripts/build keeps its downloads, or nothing if there is no such place. */
static void DefaultCache(char cache[PATH_MAX])
{
  const char *const places[][2] = {{"SKUA_CACHE", ""}, {"XDG_CACHE_HOME", "/skua"}, {"HOME", "/.cache/skua"}};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(places); i++) {
    const char *root = getenv(places[i][0]);

    if (root && *root && SkuaFormatPath(cache, "%s%s/kernels", root, places[i][1])) return;
  }
  *cache = '\0';
}

static PetscErrorCode ReadList(const char option[], char *values[], PetscInt *count)
{
  PetscFunctionBegin;
  *count = SKUA_MOST_COMPILE_OPTIONS;
  PetscCall(PetscOptionsGetStringArray(NULL, NULL, option, values, count, NULL));
  PetscCheck(*count < SKUA_MOST_COMPILE_OPTIONS, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%s takes at most %d values", option,
             SKUA_MOST_COMPILE_OPTIONS - 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(SkuaLoadRequest *request)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-skua_kernel_cache", request->cache, sizeof(request->cache), NULL));
  if (!*request->cache) DefaultCache(request->cache);
  PetscCall(ReadList("-skua_compile_include", request->includes, &request->include_count));
  PetscCall(ReadList("-skua_compile_define", request->definitions, &request->definition_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ForgetOptions(SkuaLoadRequest *request)
{
  for (PetscInt i = 0; i < request->include_count; i++) (void)PetscFree(request->includes[i]);
  for (PetscInt i = 0; i < request->definition_count; i++) (void)PetscFree(request->definitions[i]);
}

/* Raises the first rank's failure on all. A rank that waits in MPI spins on a core that the compiler could use, so these sleep. */
static PetscErrorCode Agree(MPI_Comm comm, SkuaLoadFailure *failure)
{
  const struct timespec nap = {.tv_nsec = 2000000};
  PetscMPIInt           rank, size, culprit;
  MPI_Request           request;
  int                   done;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  culprit = failure->code ? rank : size;
  /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only waits, and no tests */
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, comm, &request));
  for (;; nanosleep(&nap, NULL)) {
    PetscCallMPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    if (done) break;
  }
  if (culprit == size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Bcast(failure, sizeof(*failure), MPI_BYTE, culprit, comm));
  PetscCheck(culprit > 0, comm, (PetscErrorCode)failure->code, "%s", failure->message);
  SETERRQ(comm, (PetscErrorCode)failure->code, "On rank %d: %s", culprit, failure->message);
  /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
}

/* Rank 0 goes first, so that a shared file system sees one compilation and one reading of the headers. A rank that cannot see the
   result, as where each node has its own cache, then obtains the library for itself. */
static PetscErrorCode Load(MPI_Comm comm, const char file[], const char source[], const char name[], const SkuaKernel **kernel)
{
  __attribute__((cleanup(ForgetOptions))) SkuaLoadRequest request           = {.file = file, .source = source};
  SkuaLoadFailure                                         failure           = {0};
  char                                                    library[PATH_MAX] = "";
  PetscMPIInt                                             rank;

  PetscFunctionBegin;
  PetscCheck(PetscInitializeCalled, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call PetscInitialize() first");
  PetscCheck((file || source) && name && kernel, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "The kernel's file or source, its name or its address is NULL");
  *kernel = NULL;
  PetscCall(ReadOptions(&request));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank == 0) SkuaObtainLibrary(&request, library, &failure);
  PetscCall(Agree(comm, &failure));
  PetscCallMPI(MPI_Bcast(library, sizeof(library), MPI_CHAR, 0, comm));

  const SkuaKernel *found = NULL;
  if (!access(library, R_OK) || SkuaObtainLibrary(&request, library, &failure))
    SkuaOpenKernel(library, file ? file : "the source", name, &found, &failure);
  PetscCall(Agree(comm, &failure));
  *kernel = found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaKernelLoad(MPI_Comm comm, const char file[], const char name[], const SkuaKernel **kernel)
{
  PetscFunctionBegin;
  PetscCall(Load(comm, file, NULL, name, kernel));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaKernelCompile(MPI_Comm comm, const char source[], const char name[], const SkuaKernel **kernel)
{
  PetscFunctionBegin;
  PetscCall(Load(comm, NULL, source, name, kernel));
  PetscFunctionReturn(PETSC_SUCCESS);
}
