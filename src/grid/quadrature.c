/* Integrals of the basis functions, and from them those of a surrogate and the weights of the nodes. All are first worked out as means,
   for the density of gauss.c, and then multiplied by the measure of the domain. */
#include "grid/impl.h"

#include <skua/shapes.h>

static double Measure(SkuaGrid grid)
{
  const double own     = grid->rule.kind == SKUA_GAUSS_HERMITE ? sqrt(M_PI) : grid->rule.kind == SKUA_FOURIER ? 1 : 2;
  double       measure = 1;

  for (PetscInt j = 0; j < grid->dimension; j++) measure *= own / SkuaGridAxis(grid, j, PETSC_TRUE).scale;
  return measure;
}

static double MeanOfPiece(const skua_group *group)
{
  const double h = group->h, z = group->origin + h * group->first;

  switch (group->shape) {
  case SKUA_CELL: return h;
  case SKUA_HAT: return fabs(z) == 1 ? h / 4 : h / 2; /* at an end, half of it is outside */
  case SKUA_BUBBLE:
  case SKUA_CUBIC: return 2 * h / 3;
  case SKUA_END_PARABOLA: return 1.0 / 6;
  default: return 0; /* of wavelets and waves */
  }
}

/* Adds up the polynomials of a group at the nodes of a Gauss rule. For a group of Gauss's own nodes, that gives exactly their weights. */
static void MeansOfPolynomials(SkuaRule rule, const skua_dense_basis *basis, const skua_group *group, double mean[])
{
  const PetscInt points = SkuaRuleIsGauss(rule) ? group->nodes : PetscMax(group->nodes, group->count) / 2 + 1;

  for (PetscInt a = 0; a < points; a++) {
    const double        x = SkuaRuleGaussNode(rule, points, a), weight = SkuaRuleGaussWeight(rule, points, x);
    const skua_lagrange common  = skua_lagrange_start(basis, group, x);
    skua_tangent        product = {1, 0};

    for (PetscInt k = 0; k < group->count; k++) {
      if (group->shape == SKUA_NEWTON) product = skua_newton_step(product, basis->node[k], x);
      mean[k] +=
          weight * (group->shape == SKUA_NEWTON ? product.value * basis->weight[k] : skua_lagrange_at(basis, group, common, k, x).value);
    }
  }
}

/* The polynomials of Patterson's deep levels are too large to be integrated in doubles. A level of n nodes has (n + 1) / 2 weights in the
   table, after one less than that of the levels before. */
static void MeansOfPatterson(const skua_group *group, double mean[])
{
  int sign;

  for (PetscInt k = 0; k < group->count; k++) mean[k] = SkuaPattersonWeights[group->count / 2 + SkuaPattersonPlace(k, &sign)];
}

/* All axes have the same polynomials, so each is integrated once: `of_node` has them in the order of the basis's nodes. */
static PetscErrorCode MeansOfSlots(SkuaRule rule, const skua_dense_basis *basis, double mean[])
{
  SKUA_HOST_SCOPED double *of_node = NULL;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(basis->nodes, &of_node));
  if (SkuaRuleIsSequence(rule)) MeansOfPolynomials(rule, basis, &(skua_group){.shape = SKUA_NEWTON, .count = basis->nodes}, of_node);
  for (const skua_group *group = basis->group; group < basis->group + basis->groups; group++) {
    if (rule.kind == SKUA_GAUSS_PATTERSON) MeansOfPatterson(group, of_node + group->first_node);
    else if (SkuaRuleIsGlobal(rule) && group->axis == 0) MeansOfPolynomials(rule, basis, group, of_node + group->first_node);
    for (PetscInt k = 0; k < group->count; k++)
      mean[group->slot + k] = group->shape < SKUA_NEWTON ? MeanOfPiece(group) : of_node[group->first_node + k];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One for each node. That of a complex function is real. */
static PetscErrorCode MeansOfFunctions(SkuaGrid grid, PetscScalar mean[])
{
  SKUA_HOST_SCOPED double *of_slot = NULL;
  SKUA_HOST_BASIS(host);
  const skua_dense_basis *basis = &host.dense;

  PetscFunctionBegin;
  PetscCall(SkuaGridFetchBasis(grid, &host));
  PetscCall(PetscMalloc1(basis->slots, &of_slot));
  PetscCall(MeansOfSlots(grid->rule, basis, of_slot));
  for (PetscInt f = 0; f < basis->functions; f++) {
    double sum = 0;

    for (PetscInt t = SkuaFirstTerm(basis, f); t < SkuaFirstTerm(basis, f + 1); t++) {
      double product = SkuaTermWeight(basis, t);

      for (PetscInt k = 0; SkuaTermSlot(&basis->terms, t, k) >= 0; k++) product *= of_slot[SkuaTermSlot(&basis->terms, t, k)];
      sum += product;
    }
    mean[f] = sum;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridComputeMeans(SkuaGrid grid, SkuaRows coefficients, PetscScalar mean[])
{
  const PetscInt                stride      = coefficients.count / grid->nodes.count * coefficients.width;
  SKUA_HOST_SCOPED PetscScalar *of_function = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(grid->nodes.count, &of_function));
  PetscCall(MeansOfFunctions(grid, of_function));
  for (PetscInt o = 0; o < coefficients.width; o++) {
    long double sum = 0;

    for (PetscInt f = 0; f < grid->nodes.count; f++) sum += (long double)of_function[f] * coefficients.entry[f * stride + o];
    mean[o] = (PetscScalar)sum;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridIntegrate(SkuaGrid grid, Vec coefficients, PetscScalar integrals[])
{
  SKUA_ROWS(rows);

  PetscFunctionBegin;
  PetscCall(SkuaGridFetchCoefficients(grid, coefficients, &rows));
  PetscCheck(integrals, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array for the integrals is NULL");
  PetscCall(SkuaGridComputeMeans(grid, rows, integrals));
  for (PetscInt o = 0; o < rows.width; o++) integrals[o] *= Measure(grid);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Smolyak's combination of rules with equal weights. A node is in every tensor from that of its own levels up, and a running sum down
   each axis in turn collects those. */
static PetscErrorCode WeighWaves(SkuaGrid grid, PetscScalar weight[])
{
  SKUA_HOST_SCOPED PetscReal *of_tensor = NULL;
  SKUA_HOST_SCOPED PetscInt  *levels    = NULL;
  SkuaCount                   nodes     = 0;
  SKUA_INDICES(tensors);

  PetscFunctionBegin;
  PetscCall(SkuaGridFindTensors(grid, &tensors, &of_tensor));
  for (PetscInt t = 0; t < tensors.count; t++) {
    SkuaCount added = 1;

    for (const PetscInt *level = SkuaIndexAt(&tensors, t); level < SkuaIndexAt(&tensors, t + 1); level++) {
      of_tensor[t] /= SkuaRuleNodes(grid->rule, *level);
      added *= SkuaRuleNodes(grid->rule, *level) - SkuaRuleNodes(grid->rule, *level - 1);
    }
    nodes += added;
  }
  PetscCheck(nodes == (SkuaCount)grid->nodes.count, grid->hdr.comm, PETSC_ERR_ARG_WRONG,
             "For weights, the multi-indices of fourier must fill their levels, which have %.0f nodes, and there are %" PetscInt_FMT, nodes,
             grid->nodes.count);
  PetscCall(PetscMalloc1(grid->dimension, &levels));
  for (PetscInt j = 0; j < grid->dimension; j++)
    for (PetscInt t = tensors.count - 1; t >= 0; t--) {
      PetscCall(PetscArraycpy(levels, SkuaIndexAt(&tensors, t), grid->dimension));
      if (levels[j]-- > 0) of_tensor[SkuaIndicesFind(&tensors, NULL, levels)] += of_tensor[t];
    }
  for (PetscInt i = 0; i < grid->nodes.count; i++) {
    for (PetscInt j = 0; j < grid->dimension; j++) levels[j] = SkuaRuleLevel(grid->rule, SkuaIndexAt(&grid->nodes, i)[j]);
    weight[i] = of_tensor[SkuaIndicesFind(&tensors, NULL, levels)];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The integral is m . c, where m has those of the functions and B c = values. So the weights solve B^T w = m. For a global basis, B is
   the identity. */
PetscErrorCode SkuaGridCreateWeights(SkuaGrid grid, Vec *weights)
{
  SKUA_ROWS(rows);
  SKUA_VEC(integrals);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCheck(weights, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The address for the weights is NULL");
  const double measure = Measure(grid);
  rows                 = (SkuaRows){grid->nodes.count, 1, NULL};
  PetscCall(PetscMalloc1(rows.count, &rows.entry));
  PetscCall((grid->rule.kind == SKUA_FOURIER ? WeighWaves : MeansOfFunctions)(grid, rows.entry));
  for (PetscInt i = 0; i < rows.count; i++) rows.entry[i] *= measure;
  if (SkuaRuleIsLocal(grid->rule)) PetscCall(SkuaGridSolveTransposeByStages(grid, rows.entry));
  if (SkuaRuleIsSequence(grid->rule)) PetscCall(SkuaGridSolveSequence(grid, PETSC_TRUE, rows));
  PetscCall(SkuaGridShare(grid, PETSC_DECIDE, rows, grid->rule.kind == SKUA_WAVELETS ? &integrals : weights));
  if (integrals) PetscCall(SkuaGridSolveTransposeByKrylov(grid, integrals, weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}
