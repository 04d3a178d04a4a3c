/* A method that takes the right-hand side G explicitly needs M^-1 G, where M is the mass matrix. */
#include "fad/solvers/solvers.h"

#define MASS "Skua_Mass"

/* Far below a step's error. */
static const PetscReal tolerance = PetscDefined(USE_REAL_SINGLE) ? 1e-6 : 1e-12;

static PetscErrorCode SetUpSolver(TS ts, Mat M, KSP ksp)
{
  const char *prefix;
  PC          pc;

  PetscFunctionBegin;
  PetscCall(KSPSetOperators(ksp, M, M));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCJACOBI));
  PetscCall(KSPSetTolerances(ksp, tolerance, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(TSGetOptionsPrefix(ts, &prefix));
  PetscCall(KSPSetOptionsPrefix(ksp, prefix));
  PetscCall(KSPAppendOptionsPrefix(ksp, "mass_"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTSSetMassMatrix(TS ts, Mat M)
{
  SkuaResidual r;
  KSP          ksp;
  DM           dm;
  SKUA_MAT(copy);

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMFindResidual(dm, SKUA_RIGHT_SIDE, &r));
  PetscCheck(r, PetscObjectComm((PetscObject)ts), PETSC_ERR_ORDER, "Call SkuaTSSetRightSide() first");
  PetscCheck(M, r->hdr.comm, PETSC_ERR_ARG_NULL, "The mass matrix is NULL");
  PetscCall(SkuaResidualCheckMatrix(r, M, "mass matrix"));
  PetscCall(MatConvert(M, r->matrix_type, MAT_INITIAL_MATRIX, &copy));
  PetscCall(KSPCreate(r->hdr.comm, &ksp));
  PetscErrorCode error = SetUpSolver(ts, copy, ksp);
  if (!error) error = PetscObjectCompose((PetscObject)ts, MASS, (PetscObject)ksp);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For an explicit stage, ARKIMEX takes -F(t, u, 0) for u_dot. These two schemes have none. */
PetscErrorCode SkuaTSFindMassSolver(TS ts, KSP *ksp)
{
  PetscBool     is_arkimex, is_implicit = PETSC_TRUE;
  TSARKIMEXType scheme;
  SkuaResidual  left;
  DM            dm;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)ts, MASS, (PetscObject *)ksp));
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMFindResidual(dm, SKUA_LEFT_SIDE, &left));
  if (!*ksp || !left) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSARKIMEX, &is_arkimex));
  if (is_arkimex) PetscCall(TSARKIMEXGetFullyImplicit(ts, &is_implicit));
  if (is_implicit) {
    *ksp = NULL;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(TSARKIMEXGetType(ts, &scheme));
  PetscCheck(!strcmp(scheme, TSARKIMEXL2) || !strcmp(scheme, TSARKIMEXPRSSP2), left->hdr.comm, PETSC_ERR_SUP,
             "Skua cannot give the scheme %s a mass matrix beside a right-hand side. Use -ts_arkimex_type l2 or prssp2, or "
             "-ts_arkimex_fully_implicit",
             scheme);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A G that is not finite stays so, and the method then shortens its step. */
PetscErrorCode SkuaMassSolve(KSP ksp, Vec g)
{
  KSPConvergedReason reason;

  PetscFunctionBegin;
  PetscCall(KSPSolve(ksp, g, g));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  if (reason == KSP_DIVERGED_NANORINF) PetscCall(VecSet(g, INFINITY));
  else
    PetscCheck(reason > 0, PetscObjectComm((PetscObject)ksp), PETSC_ERR_NOT_CONVERGED,
               "The solve with the mass matrix ended in %s. Its default, CG, needs a symmetric positive definite matrix; the options with "
               "the prefix mass_ choose another",
               KSPConvergedReasons[reason]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTSCheckDifferentiable(TS ts)
{
  KSP ksp;

  PetscFunctionBegin;
  PetscCall(SkuaTSFindMassSolver(ts, &ksp));
  PetscCheck(!ksp, PetscObjectComm((PetscObject)ts), PETSC_ERR_SUP,
             "Skua has no derivatives of M^-1 G. For an implicit method or an adjoint, put the mass term in a residual, give that to "
             "SkuaTSSetResidual(), and use a method such as -ts_type theta");
  PetscFunctionReturn(PETSC_SUCCESS);
}
