/* The equations of PETSc's SNES tutorials 12, 17, 62 and 77: by Skua with no Jacobian code, and by PETSc's own assembly with Jacobians
   that were derived on paper. */
#include "fad/meshes.h"
#include "fad/problems.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

extern const SkuaKernel tutorial_12, tutorial_17, tutorial_17_pull, tutorial_62, tutorial_77, tutorial_77_wall;

#define STATE \
  PetscInt dim, PetscInt fields, PetscInt auxiliary, const PetscInt uOff[], const PetscInt uOff_x[], const PetscScalar u[], \
      const PetscScalar u_t[], const PetscScalar u_x[], const PetscInt aOff[], const PetscInt aOff_x[], const PetscScalar a[], \
      const PetscScalar a_t[], const PetscScalar a_x[], PetscReal t
#define RESULT         PetscInt count, const PetscScalar constants[], PetscScalar out[]
#define FUNCTION(name) static void name(STATE, const PetscReal x[], RESULT)
#define JACOBIAN(name) static void name(STATE, PetscReal shift, const PetscReal x[], RESULT)
#define PROFILE(name) \
  static PetscErrorCode name(PetscInt dim, PetscReal t, const PetscReal x[], PetscInt components, PetscScalar u[], void *context)

/* Entry e of g3 is the derivative of f1[i][k] by u_x[j][l]. */
#define FOR_EACH_ENTRY(n) for (int e = 0, i, j, k, l; i = e / n / n / n, j = e / n / n % n, k = e / n % n, l = e % n, i < n; e++)

FUNCTION(Source12)
{
  out[0] = 16 * (x[0] * x[0] + x[1] * x[1]);
}

FUNCTION(Flux12)
{
  for (int d = 0; d < 2; d++) out[d] = 0.5 * u_x[d] * (u_x[0] * u_x[0] + u_x[1] * u_x[1]);
}

JACOBIAN(Tangent12)
{
  for (int e = 0; e < 4; e++) out[e] = u_x[e / 2] * u_x[e % 2] + (e % 3 == 0) * 0.5 * (u_x[0] * u_x[0] + u_x[1] * u_x[1]);
}

PROFILE(Bowl12)
{
  u[0] = x[0] * x[0] + x[1] * x[1];
  return PETSC_SUCCESS;
}

FUNCTION(Stress17)
{
  for (int e = 0; e < 9; e++) out[e] = u_x[e] + u_x[e % 3 * 3 + e / 3] + (e % 4 == 0) * (u_x[0] + u_x[4] + u_x[8]);
}

JACOBIAN(Tangent17)
{
  FOR_EACH_ENTRY (3) out[e] = (i == j && k == l) + (i == l && k == j) + (i == k && j == l);
}

static void Pull17(STATE, const PetscReal x[], const PetscReal n[], RESULT)
{
  out[0] = -1;
}

/* A stress of 1 along x: Young's modulus is 5/2, and Poisson's ratio 1/4. */
PROFILE(Stretch17)
{
  for (int d = 0; d < 3; d++) u[d] = (d ? -0.1 : 0.4) * x[d];
  return PETSC_SUCCESS;
}

FUNCTION(Force62)
{
  out[0] = out[1] = 3;
}

FUNCTION(Stress62)
{
  for (int e = 0; e < 4; e++) out[e] = u_x[e] + u_x[e % 2 * 2 + e / 2] - (e % 3 == 0) * u[2];
}

FUNCTION(Divergence62)
{
  out[0] = -(u_x[0] + u_x[3]);
}

JACOBIAN(Viscosity62)
{
  FOR_EACH_ENTRY (2) out[e] = (i == j && k == l) + (i == l && k == j);
}

JACOBIAN(Coupling62)
{
  out[0] = out[3] = -1;
}

PROFILE(Velocity62)
{
  u[0] = x[0] * x[0] + x[1] * x[1];
  u[1] = 2 * x[0] * (x[0] - x[1]);
  return PETSC_SUCCESS;
}

/* Gives the cofactors, as cross products of the rows, and returns the determinant. */
static double Cofactors(const PetscScalar F[], double C[3][3])
{
  for (int i = 0; i < 3; i++) {
    const PetscScalar *v = F + (i + 1) % 3 * 3, *w = F + (i + 2) % 3 * 3;

    for (int k = 0; k < 3; k++) C[i][k] = v[(k + 1) % 3] * w[(k + 2) % 3] - v[(k + 2) % 3] * w[(k + 1) % 3];
  }
  return F[0] * C[0][0] + F[1] * C[0][1] + F[2] * C[0][2];
}

#define KINEMATICS \
  double                    C[3][3]; \
  PETSC_UNUSED const double J = Cofactors(u_x, C), pressure = u[3] + 3 * (J - 1)

FUNCTION(Stress77)
{
  KINEMATICS;
  for (int e = 0; e < 9; e++) out[e] = a[0] * u_x[e] + pressure * C[e / 3][e % 3];
}

FUNCTION(Volume77)
{
  KINEMATICS;
  out[0] = J - 1;
}

JACOBIAN(Tangent77)
{
  KINEMATICS;
  FOR_EACH_ENTRY (3) out[e] = a[0] * (i == j && k == l) + 3 * C[i][k] * C[j][l] + pressure * (C[i][k] * C[j][l] - C[i][l] * C[j][k]) / J;
}

JACOBIAN(Coupling77)
{
  KINEMATICS;
  for (int e = 0; e < 9; e++) out[e] = C[e / 3][e % 3];
}

/* On the face of a tetrahedron, PETSc 3.18 maps gradients by a wrong matrix. So its side has the position as a third auxiliary field, whose
   gradient shows that matrix, and is the identity on a PETSc that is right. Gives the inverse's transpose, and the true F's cofactors. */
static double CofactorsOnFace(const PetscScalar u_x[], const PetscScalar position_x[], double undo[3][3], double C[3][3])
{
  const double determinant = Cofactors(position_x, undo);
  PetscScalar  F[9]        = {0};

  for (int e = 0; e < 9; e++) undo[e / 3][e % 3] /= determinant;
  for (int e = 0; e < 27; e++) F[e / 3] += u_x[e / 9 * 3 + e % 3] * undo[e / 3 % 3][e % 3];
  return Cofactors(F, C);
}

static void Wall77(STATE, const PetscReal x[], const PetscReal n[], RESULT)
{
  double undo[3][3], C[3][3];

  CofactorsOnFace(u_x, a_x + aOff_x[2], undo, C);
  for (int i = 0; i < 3; i++) out[i] = a[1] * (C[i][0] * n[0] + C[i][1] * n[1] + C[i][2] * n[2]);
}

static void WallTangent77(STATE, PetscReal shift, const PetscReal x[], const PetscReal n[], RESULT)
{
  double       undo[3][3], C[3][3];
  const double J = CofactorsOnFace(u_x, a_x + aOff_x[2], undo, C);

  FOR_EACH_ENTRY (3)
    for (int m = 0; m < 3; m++) out[(i * 3 + j) * 3 + m] += a[1] * n[k] * (C[i][k] * C[j][l] - C[i][l] * C[j][k]) / J * undo[l][m];
}

PROFILE(Position77)
{
  for (int d = 0; d < 3; d++) u[d] = x[d];
  return PETSC_SUCCESS;
}

PROFILE(Small)
{
  u[0] = 0.1 + 0.1 * x[1];
  return PETSC_SUCCESS;
}

typedef struct {
  int      tutorial;
  Box      box;
  Field    fields[3];
  int      guess_is_solution;
  Profile *guess; /* of the first field */
} Case;

static PetscWeakForm AddNatural(DM dm, DMLabel *walls)
{
  PetscWeakForm form;
  PetscInt      number;
  PetscDS       ds;

  OK(DMGetDS(dm, &ds));
  OK(DMGetLabel(dm, "walls", walls));
  OK(DMAddBoundary(dm, DM_BC_NATURAL, "load", *walls, 1, (PetscInt[]){2}, 0, 0, NULL, NULL, NULL, NULL, &number));
  OK(PetscDSGetBoundary(ds, number, &form, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
  return form;
}

static void WriteForPetsc(DM dm, int tutorial, Vec fields)
{
  DMLabel       walls = NULL;
  PetscWeakForm form  = tutorial == 17 || tutorial == 77 ? AddNatural(dm, &walls) : NULL;
  PetscDS       ds;

  OK(DMGetDS(dm, &ds));
  if (tutorial == 12) {
    OK(PetscDSSetResidual(ds, 0, Source12, Flux12));
    OK(PetscDSSetJacobian(ds, 0, 0, NULL, NULL, NULL, Tangent12));
  } else if (tutorial == 17) {
    OK(PetscDSSetResidual(ds, 0, NULL, Stress17));
    OK(PetscDSSetJacobian(ds, 0, 0, NULL, NULL, NULL, Tangent17));
    OK(PetscWeakFormSetIndexBdResidual(form, walls, 2, 0, 0, 0, Pull17, 0, NULL));
  } else {
    OK(PetscDSSetResidual(ds, 0, tutorial == 62 ? Force62 : NULL, tutorial == 62 ? Stress62 : Stress77));
    OK(PetscDSSetResidual(ds, 1, tutorial == 62 ? Divergence62 : Volume77, NULL));
    OK(PetscDSSetJacobian(ds, 0, 0, NULL, NULL, NULL, tutorial == 62 ? Viscosity62 : Tangent77));
    OK(PetscDSSetJacobian(ds, 0, 1, NULL, NULL, tutorial == 62 ? Coupling62 : Coupling77, NULL));
    OK(PetscDSSetJacobian(ds, 1, 0, NULL, tutorial == 62 ? Coupling62 : Coupling77, NULL, NULL));
  }
  if (tutorial == 77) {
    Vec local;
    DM  of_fields;

    OK(PetscWeakFormSetIndexBdResidual(form, walls, 2, 0, 0, 0, Wall77, 0, NULL));
    OK(PetscWeakFormSetIndexBdJacobian(form, walls, 2, 0, 0, 0, 0, NULL, 0, WallTangent77, 0, NULL, 0, NULL));
    OK(VecGetDM(fields, &of_fields));
    OK(DMCreateLocalVector(of_fields, &local));
    OK(DMGlobalToLocal(of_fields, fields, INSERT_VALUES, local));
    OK(DMSetAuxiliaryVec(dm, NULL, 0, 0, local));
    OK(VecDestroy(&local));
  }
  OK(DMSNESSetBoundaryLocal(dm, DMPlexSNESComputeBoundaryFEM, NULL));
  OK(DMSNESSetFunctionLocal(dm, DMPlexSNESComputeResidualFEM, NULL));
  OK(DMSNESSetJacobianLocal(dm, DMPlexSNESComputeJacobianFEM, NULL));
}

static void WriteForSkua(SNES snes, DM dm, int tutorial, Vec fields)
{
  SkuaResidual r;

  OK(SkuaResidualCreatePlex(dm,
                            tutorial == 12   ? &tutorial_12
                            : tutorial == 17 ? &tutorial_17
                            : tutorial == 62 ? &tutorial_62
                                             : &tutorial_77,
                            NULL, 0, &r));
  if (fields) OK(SkuaResidualSetAuxiliary(r, fields));
  if (tutorial == 17 || tutorial == 77) OK(SkuaResidualAddPlex(r, tutorial == 17 ? &tutorial_17_pull : &tutorial_77_wall, "walls", 2));
  OK(SkuaSNESSetResidual(snes, r));
  OK(SkuaResidualDestroy(&r));
}

static SNES NewSolver(const Case *c, int side, Vec *u)
{
  const int order  = c->fields[0].degree;
  DM        dm     = NewBox(c->box, side);
  Vec       fields = NULL;
  SNES      snes;
  KSP       ksp;

  OK(DMPlexDistributeSetDefault(dm, PETSC_FALSE));
  OK(DMSetFromOptions(dm)); /* which gives the coordinates a PetscFE, as in the tutorials */
  SetFields(dm, c->box, c->fields, order);
  if (c->tutorial == 17)
    for (int d = 0; d < 3; d++) Hold(dm, 2 * d + 1, d, c->guess, NULL, NULL);
  else Hold(dm, c->tutorial == 77 ? 1 : 0, -1, c->guess, NULL, NULL);
  if (c->tutorial == 77)
    fields = NewAuxiliary(dm, c->box, (Field[]){{1, 1}, {1, 0}, {side == PLAIN ? 3 : 0, 1}, {0, 0}}, order,
                          (Profile *[]){Paraboloid, Small, Position77});
  OK(SNESCreate(PETSC_COMM_WORLD, &snes));
  OK(SNESSetDM(snes, dm));
  if (side == SKUA) WriteForSkua(snes, dm, c->tutorial, fields);
  else WriteForPetsc(dm, c->tutorial, fields);
  OK(SNESSetFromOptions(snes));
  OK(SNESGetKSP(snes, &ksp));
  OK(SKUA_KSP_ORTHOGONALIZE_TWICE(ksp));
  OK(DMCreateGlobalVector(dm, u));
  OK(DMProjectFunction(dm, 0, (Profile *[]){c->guess, Small}, NULL, INSERT_VALUES, *u));
  OK(VecDestroy(&fields));
  OK(DMDestroy(&dm));
  return snes;
}

#if defined(PETSC_USE_REAL_SINGLE)
  #define ROUNDING "-snes_atol 1e-4 -redundant_pc_svd_zero_sing 1e-5 "
#else
  #define ROUNDING ""
#endif
#define NEWTON \
  "-snes_rtol 1e-11 -snes_stol 0 -snes_error_if_not_converged -ksp_type fgmres -ksp_rtol 1e-9 -ksp_atol 1e-14 -pc_type " \
  "redundant " ROUNDING

static void Compare(const Case *c)
{
  SNES     snes[SIDES];
  Vec      u[SIDES], f[SIDES], exact;
  Mat      J[SIDES];
  PetscInt steps[SIDES];

  /* The flow's pressure is free by a constant, which the SVD leaves as it is. The solid's has zeros on the diagonal. */
  PushOptions(c->tutorial == 62 ? NEWTON "-redundant_pc_type svd"
                                : NEWTON "-redundant_pc_factor_shift_type inblocks -redundant_pc_factor_shift_amount 1e-6");
  ON_BOTH (s) {
    DM dm;

    snes[s] = NewSolver(c, s, &u[s]);
    OK(SNESGetDM(snes[s], &dm));
    OK(VecDuplicate(u[s], &f[s]));
    if (s == PLAIN) OK(VecDuplicate(u[s], &exact));
    if (s == PLAIN) OK(VecCopy(u[s], exact));
    Randomize(f[s], 1);
    OK(VecAXPY(u[s], 0.004, f[s]));
    OK(DMCreateMatrix(dm, &J[s]));
    OK(SNESSetUp(snes[s]));
    OK(SNESComputeFunction(snes[s], u[s], f[s]));
    OK(SNESComputeJacobian(snes[s], u[s], J[s], J[s]));
    OK(SNESSolve(snes[s], NULL, u[s]));
    OK(SNESGetIterationNumber(snes[s], &steps[s]));
  }
  PetscReal size, difference;
  ASSERT_SAME_VEC(f[SKUA], f[PLAIN], BY_PRECISION(1e-11, 1e-9));
  OK(MatNorm(J[PLAIN], NORM_FROBENIUS, &size));
  OK(MatAXPY(J[SKUA], -1, J[PLAIN], DIFFERENT_NONZERO_PATTERN));
  OK(MatNorm(J[SKUA], NORM_FROBENIUS, &difference));
  if (!(size > 1 && difference < Tolerance(1e-13) * size)) fail_msg("the Jacobians differ by %g in %g", difference, size);
  ASSERT_SAME_VEC(u[SKUA], u[PLAIN], BY_PRECISION(1e-8, 1e-5));
  if (c->guess_is_solution) ASSERT_SAME_VEC(u[SKUA], exact, 1e-8);
  assert_in_range(steps[SKUA], 1, steps[PLAIN] + BY_PRECISION(0, 1));
  ON_BOTH (s) OK(SNESDestroy(&snes[s]));
  DestroyMatTwins(J);
  DestroyTwins(u);
  DestroyTwins(f);
  OK(VecDestroy(&exact));
  PopOptions();
}

TEST(plex_agrees_with_petsc_on_tutorial_12)
{
  const Case cases[] = {{12, {2, 3, true, 0}, {{1, 2}}, true, Bowl12},
                        {12, {2, 3, true, 0}, {{1, 4}}, true, Bowl12},
                        {12, {2, 4, false, 0}, {{1, 1}}, false, Bowl12},
                        {12, {2, 2, false, 0}, {{1, 3}}, false, Bowl12}};

  FOR_EACH (c, cases) Compare(c);
}

TEST(plex_agrees_with_petsc_on_tutorial_17)
{
  const Case cases[] = {{17, {3, 2, false, 0}, {{3, 1}}, true, Stretch17},
                        {17, {3, 2, false, 0}, {{3, 2}}, true, Stretch17},
                        {17, {3, 1, true, 0}, {{3, 3}}, true, Stretch17}};

  FOR_EACH (c, cases) Compare(c);
}

TEST(plex_agrees_with_petsc_on_tutorial_62)
{
  const Case cases[] = {{62, {2, 3, true, 0}, {{2, 2}, {1, 1}}, false, Velocity62},
                        {62, {2, 3, false, 0}, {{2, 2}, {1, 0}}, false, Velocity62}};

  FOR_EACH (c, cases) Compare(c);
}

TEST(plex_agrees_with_petsc_on_tutorial_77)
{
  Compare(&(Case){77, {3, 2, true, 0}, {{3, 2}, {1, 1}}, false, Position77});
}
