/* MPIs that are made up: each has one of the questions, or none. */
#include "halo/gpu_aware.h"
#include "support/harness.h"

static int Yes(void)
{
  return 1;
}

static int No(void)
{
  return 0;
}

static int OnlyHIP(int kind, int *supported)
{
  *supported = kind == 2;
  return MPI_SUCCESS;
}

static int Fails(PETSC_UNUSED int kind, int *supported)
{
  *supported = 1;
  return MPI_ERR_OTHER;
}

typedef struct {
  const char *name;
  void (*function)(void);
  bool cuda, hip;
} MadeUpMPI;

static const MadeUpMPI *current;

static void *LookUp(PETSC_UNUSED void *scope, const char *name)
{
  void *address = NULL;

  if (!strcmp(name, current->name)) memcpy((void *)&address, (const void *)&current->function, sizeof(address));
  return address;
}

TEST(a_halo_gives_mpi_a_gpus_memory_only_if_it_says_yes_for_that_vendor)
{
  static const MadeUpMPI mpis[] = {{"", NULL, false, false},
                                   {"MPIX_Query_cuda_support", (void (*)(void))Yes, true, false},
                                   {"MPIX_Query_cuda_support", (void (*)(void))No, false, false},
                                   {"MPIX_Query_rocm_support", (void (*)(void))Yes, false, true},
                                   {"MPIX_GPU_query_support", (void (*)(void))OnlyHIP, false, true},
                                   {"MPIX_GPU_query_support", (void (*)(void))Fails, false, false}};

  FOR_EACH (mpi, mpis) {
    current = mpi;
    assert_int_equal(SkuaMPIIsGPUAware("Cuda", LookUp), mpi->cuda);
    assert_int_equal(SkuaMPIIsGPUAware("HIP", LookUp), mpi->hip);
    assert_true(SkuaMPIIsGPUAware("Serial", LookUp));
  }
}
