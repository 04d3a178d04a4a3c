/* The rules for one axis, with Tasmanian's names and numbering. */
#include "grid/impl.h"

const char *const SkuaRuleNames[SKUA_RULE_COUNT] = {
    "localp", "localp-zero",     "localp-boundary",      "semi-localp",     "wavelet",        "fourier",      "leja",
    "rleja",  "clenshaw-curtis", "clenshaw-curtis-zero", "gauss-patterson", "gauss-legendre", "gauss-hermite"};

PetscBool SkuaRuleHasConstant(SkuaRule rule)
{
  const SkuaRuleKind kind = rule.kind;

  return (PetscBool)(SkuaRuleIsTernary(rule) || (kind != SKUA_LOCALP_ZERO && kind != SKUA_LOCALP_BOUNDARY && kind != SKUA_WAVELETS &&
                                                 kind != SKUA_CLENSHAW_CURTIS_ZERO));
}

SkuaCount SkuaRuleNodes(SkuaRule rule, PetscInt level)
{
  const SkuaCount two = pow(2, (SkuaCount)level);

  if (level < 0) return 0;
  if (SkuaRuleIsTernary(rule)) return round(pow(3, (SkuaCount)level));
  switch (rule.kind) {
  case SKUA_LOCALP:
  case SKUA_SEMI_LOCALP:
  case SKUA_CLENSHAW_CURTIS: return level ? two + 1 : 1;
  case SKUA_LOCALP_ZERO:
  case SKUA_GAUSS_PATTERSON:
  case SKUA_CLENSHAW_CURTIS_ZERO: return 2 * two - 1;
  case SKUA_LOCALP_BOUNDARY: return two + 1;
  case SKUA_WAVELETS: return 2 * two + 1;
  default: return (SkuaCount)level + 1;
  }
}

/* The polynomials' nodes and weights take the host seconds at these sizes, and grow with their square or cube. The products
   of Hermite's, whose nodes spread out, would leave the range of PetscReal. */
SkuaCount SkuaRuleMostNodes(SkuaRule rule)
{
  if (rule.kind == SKUA_GAUSS_PATTERSON) return SKUA_PATTERSON_NODES;
  if (rule.kind == SKUA_GAUSS_HERMITE) return sizeof(PetscReal) < sizeof(double) ? 24 : 128;
  if (rule.kind == SKUA_LEJA || rule.kind == SKUA_GAUSS_LEGENDRE) return 512;
  return SkuaRuleIsSequence(rule) || SkuaRuleIsGlobal(rule) ? 16385 : INT32_MAX;
}

/* floor(log2(n)), for n > 0. */
static int Log2(PetscInt64 n)
{
  return 63 - __builtin_clzll((unsigned long long)n);
}

PetscInt SkuaRuleLevel(SkuaRule rule, PetscInt node)
{
  PetscInt digits = 0;

  if (SkuaRuleIsTernary(rule)) {
    for (; node; node /= 3) digits++;
    return digits;
  }
  switch (rule.kind) {
  case SKUA_LOCALP:
  case SKUA_SEMI_LOCALP:
  case SKUA_CLENSHAW_CURTIS: return node < 2 ? node : Log2(node - 1) + 1;
  case SKUA_LOCALP_ZERO:
  case SKUA_GAUSS_PATTERSON:
  case SKUA_CLENSHAW_CURTIS_ZERO: return Log2((PetscInt64)node + 1);
  case SKUA_LOCALP_BOUNDARY: return node < 2 ? 0 : Log2(node - 1) + 1;
  case SKUA_WAVELETS: return node < 3 ? 0 : Log2(node - 1);
  default: return node;
  }
}

static SkuaPiece Single(skua_shape shape, PetscInt tier, PetscReal z, PetscReal h)
{
  return (SkuaPiece){{.shape = shape, .count = 1, .origin = z, .h = h, .stride = 1}, tier, 0, z};
}

/* Point q >= 1 of the sequence 0; -1/2, 1/2; -3/4, -1/4, ..., in which each halving of the spacing is a tier. Tiers 0 to 2 are left for the
   functions that a rule has at 0, -1 and 1. A cubic vanishes at three of the coarser nodes, and is a parabola until there are three. */
static SkuaPiece Dyadic(skua_shape shape, PetscInt64 q, int first_cubic)
{
  const int       m     = Log2(q);
  const PetscInt  count = (PetscInt)1 << m, k = (PetscInt)(q - count);
  const PetscReal h = 1 / (PetscReal)count;

  if (shape == SKUA_CUBIC && m < first_cubic) shape = SKUA_BUBBLE;
  return (SkuaPiece){{.shape = shape, .count = count, .origin = -1, .h = h, .first = 1, .stride = 2}, 3 + m, k, -1 + (2.0 * k + 1) * h};
}

/* The function of order 0. Two new cells of a level may share an edge, and both are 1 on it. So the even nodes are one tier, and the odd
 * ones the next. */
static SkuaPiece Cell(SkuaRule rule, PetscInt node)
{
  const PetscInt  level = SkuaRuleLevel(rule, node), odd = node % 2, before = (PetscInt)SkuaRuleNodes(rule, level - 1);
  const PetscInt  first = before + !odd, k = (node - first) / 2;
  const PetscReal h = 1 / SkuaRuleNodes(rule, level), offset = 3.0 * first + 2 - odd;

  return (SkuaPiece){{.shape = SKUA_CELL, .count = before, .origin = -2, .h = h, .first = offset, .stride = 6},
                     2 * level - 1 + odd,
                     k,
                     -2 + h * (offset + 6.0 * k)};
}

static SkuaPiece Wave(SkuaRule rule, PetscInt node)
{
  const PetscInt level = SkuaRuleLevel(rule, node), j = node - (PetscInt)SkuaRuleNodes(rule, level - 1), pair = j / 2, frequency = node / 2;
  SkuaPiece      wave = Single(SKUA_WAVE, 0, node % 2 ? -frequency - 1 : frequency, 1);

  wave.position = (3.0 * pair + 1 + j % 2) / SkuaRuleNodes(rule, level);
  return wave;
}

static SkuaPiece Wavelet(PetscInt node)
{
  if (node < 3) return Single(SKUA_HAT, node, node == 2 ? 1 : -node, 1);
  SkuaPiece piece = Dyadic(SKUA_WAVELET, node - 1, 0);
  if (piece.k == 0) piece.group.shape = SKUA_FIRST_WAVELET;
  if (piece.k == piece.group.count - 1) piece.group.shape = SKUA_LAST_WAVELET;
  return piece;
}

SkuaPiece SkuaRulePiece(SkuaRule rule, PetscInt node)
{
  const skua_shape standard = rule.order == 3 ? SKUA_CUBIC : rule.order == 2 ? SKUA_BUBBLE : SKUA_HAT;

  if (SkuaRuleIsTernary(rule))
    return node == 0 ? Single(SKUA_ONE, 0, 0, 1) : rule.kind == SKUA_FOURIER ? Wave(rule, node) : Cell(rule, node);
  if (rule.kind == SKUA_WAVELETS) return Wavelet(node);
  if (rule.kind == SKUA_LOCALP_ZERO) return Dyadic(standard, (PetscInt64)node + 1, 1);
  if (rule.kind == SKUA_LOCALP_BOUNDARY) return node < 2 ? Single(SKUA_HAT, node, 2 * node - 1, 2) : Dyadic(standard, node - 1, 1);
  if (node == 0) return Single(SKUA_ONE, 0, 0, 1);
  if (node > 2) return Dyadic(standard, node - 1, rule.kind == SKUA_LOCALP ? 2 : 1);
  if (rule.kind == SKUA_SEMI_LOCALP && rule.order >= 2) return Single(SKUA_END_PARABOLA, node, 2 * node - 3, 1);
  return (SkuaPiece){{.shape = SKUA_HAT, .count = 2, .origin = -1, .h = 1, .stride = 2}, 1, node - 1, 2 * node - 3};
}

/* Tiers rise with the node's number, except that order 0 alternates between two in each level. */
PetscInt SkuaRuleTiers(SkuaRule rule, PetscInt highest)
{
  return SkuaRulePiece(rule, highest).tier + 2;
}
