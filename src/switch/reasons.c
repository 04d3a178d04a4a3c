/* Why a solver is on the host, and which options would move it. Only options are suggested, and tests follow each suggestion. */
#include "switch/impl.h"

/* The replacement of an exact solve, or of one that is the whole solver, needs a method around it that comes near the same result. Any
   other inner preconditioner gets Jacobi, which takes every matrix. */
static PetscErrorCode SuggestAnother(PC pc, const char *prefix, char *options, size_t length)
{
  const PetscBool is_direct   = SkuaIsOneOf(pc, " lu cholesky qr svd redundant ");
  char            method[256] = "";
  SkuaSolver     *solver;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetSolver(pc, &solver));
  const PetscBool is_inner = (PetscBool)(*prefix && !is_direct && (solver->method.inner || pc->hdr.tablevel > 0));
  if (!is_inner && (solver->method.known ? solver->method.single_step : is_direct))
    PetscCall(PetscSNPrintf(method, sizeof(method), " -%sksp_type gmres -%sksp_rtol %g", prefix, prefix, (double)PETSC_SMALL));
  PetscCall(PetscSNPrintf(options, length, "-skua_override%s -%spc_type %s", method, prefix,
                          is_inner       ? PCJACOBI
                          : SKUA_COMPLEX ? PCGAMG
                                         : PCSKUAMG));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaExplain(SkuaObstacle obstacle, char text[SKUA_TEXT_LENGTH])
{
  const char *const type                          = obstacle.object && obstacle.object->type_name ? obstacle.object->type_name : "";
  const char *const prefix                        = obstacle.object && obstacle.object->prefix ? obstacle.object->prefix : "";
  char              instead[SKUA_TEXT_LENGTH / 2] = "";
  PetscMPIInt       ranks                         = 1;

  PetscFunctionBegin;
  if (obstacle.object) PetscCallMPI(MPI_Comm_size(obstacle.object->comm, &ranks));
  if (obstacle.object && obstacle.object->classid == PC_CLASSID)
    PetscCall(SuggestAnother((PC)obstacle.object, prefix, instead, sizeof(instead)));
#define SAY(...) (void)snprintf(text, SKUA_TEXT_LENGTH, __VA_ARGS__)
  switch (obstacle.kind) {
  case SKUA_NO_OBSTACLE:
  case SKUA_ONLY_DIRECT: *text = '\0'; break;
  case SKUA_SWITCHED_OFF: SAY("its vectors or its matrix are not of Skua's types; try -skua"); break;
  case SKUA_TOO_FEW_ROWS:
    SAY("it has fewer than %" PetscInt_FMT " rows a %s; try -skua_min_rows 0", skua_settings.min_rows,
        SkuaDevicesMayBeShared() ? "device" : "rank");
    break;
  case SKUA_TOO_LITTLE_WORK: SAY("it does too little between the copies of b and x"); break;
  case SKUA_HOST_METHOD: SAY("%s runs on the host; try -skua_override -%sksp_type gmres", type, prefix); break;
  case SKUA_HOST_VECTOR: SAY("a vector of type %s is not standard, or has operations of the program's own", type); break;
  case SKUA_HOST_MATRIX: SAY("a matrix of type %s multiplies on the host, which an assembled one of type aij would not", type); break;
  case SKUA_INTERLEAVED_NEST: SAY("the blocks of a nest have interleaved rows or columns, which a matrix of type aij may have"); break;
  case SKUA_HOST_PRECONDITIONER: SAY("%s runs on the host; try %s", type, instead); break;
  case SKUA_HOST_MULTIGRID:
    SAY("%s runs on the host%s", type, skua_settings.substitute ? ", and skuamg does not stand in for it" : "; try -skua_substitute");
    break;
  case SKUA_DEVICE_FULL: SAY("the device had no room for skuamg in the place of %s, which more devices would have", type); break;
  case SKUA_DIRECT_SOLVE:
    if (strcmp(type, PCQR) == 0) SAY("%s is a direct solve on the host", type); /* perhaps of a rectangular matrix */
    else SAY("%s is a direct solve on the host; try %s", type, instead);
    break;
  case SKUA_FILL: SAY("%s with fill runs on the host for baij and sbaij; try -skua_override -%spc_factor_levels 0", type, prefix); break;
  case SKUA_NARROW: SAY("%s has too little parallelism in this matrix, whose rows wait for each other; try %s", type, instead); break;
  case SKUA_SHARED_BLOCK:
    if (strcmp(type, PCGASM) == 0) SAY("a block of %s spans several ranks; try -skua_override -%spc_type asm", type, prefix);
    else SAY("a block of %s spans several ranks; try -skua_override -%spc_bjacobi_blocks %d", type, prefix, ranks);
    break;
  case SKUA_OWN_RESIDUAL: SAY("the program computes multigrid's residuals, in the place of PCMGResidualDefault"); break;
  case SKUA_ANOTHER_RANK: SAY("a block of %s runs on another rank's host; try -skua_override -%ssub_pc_type jacobi", type, prefix); break;
  case SKUA_NOT_WORTH_A_START: SAY("the solves so far take less time than the GPU's start; try -skua_min_rows 0"); break;
  case SKUA_PARTS_UNKNOWN: SAY("its inner solvers are not known yet"); break;
  case SKUA_TOO_FEW_ROWS_TO_SHARE: SAY("it has too few rows for the ranks that share a device; try -skua_min_rows 0"); break;
  case SKUA_OTHER_RANKS: SAY("it has fewer ranks than the solver around it, which one rank drives for several"); break;
  case SKUA_NO_DEVICE: SAY("%s", SkuaDeviceWhyUnusable()); break;
  case SKUA_TOO_LARGE: SAY("it is likely to need more memory than the device has free. %s", SkuaMemoryRemedy()); break;
  case SKUA_SHELL_ALONE: SAY("the program's own code multiplies, and %s does too little to repay the copies for that", type); break;
  case SKUA_SHELL_IN_GROUP:
    SAY("the program's own code preconditions, on ranks that share a device; solves inside it are judged by themselves");
    break;
  case SKUA_NO_CUDSS:
    if (strcmp(skua_backend(), "Cuda") != 0) SAY("%s is a direct solve, which needs cuDSS and so a build for an NVIDIA GPU", type);
    else SAY("%s needs cuDSS, which was not found: pip install 'nvidia-cudss-cu12==1.*', and name its libcudss.so.1 by -skua_cudss", type);
    break;
  case SKUA_OTHER_PACKAGE: SAY("%s uses a package other than PETSc's own; try -skua_substitute", type); break;
  case SKUA_PACKAGE_FEATURE: SAY("the program uses the factor of %s itself, or a setting that only its own package has", type); break;
  case SKUA_TOO_MANY_RANKS: SAY("%s has so many ranks that they outrun the one GPU which would factor for them", type); break;
  case SKUA_NOT_FINITE: SAY("the matrix of %s has an infinity or a NaN", type); break;
  case SKUA_INACCURATE: SAY("the device's factors for %s left too large a residual, even after refinement", type); break;
  case SKUA_SINGULAR: SAY("the matrix of %s is singular, or nearly so", type); break;
  case SKUA_UNSYMMETRIC: SAY("the matrix of %s is not symmetric", type); break;
  case SKUA_FACTORS_TOO_LARGE: SAY("the device has no room for the factors of %s", type); break;
  case SKUA_CUDSS_FAILED: SAY("cuDSS reported an error for %s, which CUDSS_LOG_LEVEL=1 shows", type); break;
  case SKUA_NAMED_PART: SAY("an object of type %s has a device on each rank, which a standard type would not", type); break;
  case SKUA_UNJOINED_BLOCKS:
    SAY("one rank can drive the blocks of %s only if all are preonly, with the same one of ilu, icc, sor and jacobi", type);
    break;
  case SKUA_UNEQUAL_BLOCKS:
    SAY("one rank cannot reproduce the blocks of %s, which have failed, were shifted, or differ in their settings or inodes", type);
    break;
  case SKUA_OWN_FUNCTION: SAY("the program's own function removes a null space, in the place of its vectors"); break;
  }
#undef SAY
  PetscFunctionReturn(PETSC_SUCCESS);
}
