/* -skua_verify. The solver's own norm will not do for the comparison: it may be preconditioned, and it drifts from the true one. */
#include "switch/impl.h"

/* Of the size of the terms in b - A x. Rounding stays far below it, even in rows of a million entries. */
static const PetscReal tolerance = PetscDefined(USE_REAL_SINGLE) ? 1e-4 : 1e-10;

static PetscErrorCode MakePlain(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecDetach(v);
}

/* The copy is made on v's side, and then fetched. */
static PetscErrorCode CopyToHost(Vec v, Vec *copy)
{
  PetscFunctionBegin;
  PetscCall(VecDuplicate(v, copy));
  PetscCall(VecCopy(v, *copy));
  PetscCall(SkuaVecForEachPart(*copy, MakePlain, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(KSP ksp, Vec x, Vec y)
{
  return ksp->transpose_solve ? MatMultTranspose(ksp->pc->mat, x, y) : MatMult(ksp->pc->mat, x, y);
}

/* Makes the terms of a row add up by their size, and not cancel. */
static PetscErrorCode Scramble(Vec v, PETSC_UNUSED void *context)
{
  PetscScalar *entry;

  PetscFunctionBegin;
  PetscCall(VecGetArray(v, &entry));
  for (PetscInt i = 0; i < v->map->n; i++) entry[i] *= SkuaNoise(v->map->rstart + i);
  PetscCall(VecRestoreArray(v, &entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscReal on_device, on_host, difference, of_terms;
} Norms;

/* On plain copies of b and x, and of the device's residual. It overwrites x. */
static PetscErrorCode MeasureOnHost(KSP ksp, Vec b, Vec x, Vec on_device, Norms *norms)
{
  PetscReal of_b;
  Vec       r;

  PetscFunctionBegin;
  PetscCall(CopyToHost(b, &r));
  PetscCall(Multiply(ksp, x, r));
  PetscCall(VecAYPX(r, -1, b));
  PetscCall(VecNorm(r, NORM_2, &norms->on_host));
  PetscCall(VecAXPY(r, -1, on_device));
  PetscCall(VecNorm(r, NORM_2, &norms->difference));

  PetscCall(SkuaVecForEachPart(x, Scramble, NULL));
  PetscCall(Multiply(ksp, x, r));
  PetscCall(VecNorm(r, NORM_2, &norms->of_terms));
  PetscCall(VecNorm(b, NORM_2, &of_b));
  norms->of_terms += of_b;
  PetscCall(VecDestroy(&r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(KSP ksp, Norms *norms)
{
  SkuaVisit visit;
  Vec       on_device, b, x;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(ksp->vec_rhs, &on_device));
  PetscCall(Multiply(ksp, ksp->vec_sol, on_device));
  PetscCall(VecAYPX(on_device, -1, ksp->vec_rhs));
  PetscCall(VecNorm(on_device, NORM_2, &norms->on_device));
  PetscCall(SkuaVecForEachPart(on_device, MakePlain, NULL));
  PetscCall(CopyToHost(ksp->vec_rhs, &b));
  PetscCall(CopyToHost(ksp->vec_sol, &x));
  PetscCall(SkuaVisitBegin(&visit, ksp->pc, PETSC_FALSE, SKUA_SOLVING));
  PetscCall(SkuaVisitEnd(&visit, MeasureOnHost(ksp, b, x, on_device, norms)));
  PetscCall(VecDestroy(&on_device));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVerifySolve(KSP ksp)
{
  const SkuaCounters counted = skua_counters;
  Norms              norms   = {0};
  PetscBool          inexact;

  PetscFunctionBegin;
  /* These give a slightly different result each time. */
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp->pc->mat, &inexact, MATSCHURCOMPLEMENT, MATMFFD, MATSHELL, MATPYTHON, ""));
  if (inexact || ksp->reason == KSP_DIVERGED_PC_FAILED) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Measure(ksp, &norms));
  skua_counters = counted;

  const PetscReal allowed = tolerance * norms.of_terms;
  PetscCheck(
      !isfinite(norms.on_host) || (norms.difference <= allowed && fabs(norms.on_device - norms.on_host) <= allowed),
      PetscObjectComm((PetscObject)ksp), PETSC_ERR_GPU,
      "-skua_verify: the residual of this %s solve has norm %g on the device and %g in PETSc's host code, and the two differ by %g. %s",
      ksp->hdr.type_name, (double)norms.on_device, (double)norms.on_host, (double)norms.difference,
      skua_settings.switched_on && !skua_settings.trust_state
          ? "This is a fault of Skua's or of the device; -skua 0 avoids it"
          : "If the program writes to a matrix's array directly, use -skua without -skua_trust_state");
  PetscFunctionReturn(PETSC_SUCCESS);
}
