/* The nodes of the polynomial rules. They are computed as doubles, whatever PetscReal is. */
#include "grid/impl.h"

/* Between neighbours, |prod (x - z)| has one maximum, where this falls through zero. */
static double LogarithmicSlope(PetscInt count, const double z[], double x)
{
  double sum = 0;

  for (PetscInt q = 0; q < count; q++) sum += 1 / (x - z[q]);
  return sum;
}

static double NextLeja(PetscInt count, const double sorted[])
{
  double best = 0, largest = -INFINITY;

  for (PetscInt gap = 1; gap < count; gap++) {
    double left = sorted[gap - 1], right = sorted[gap], x = (left + right) / 2, size = 0;

    while (left < x && x < right) {
      *(LogarithmicSlope(count, sorted, x) > 0 ? &left : &right) = x;
      x                                                          = (left + right) / 2;
    }
    for (PetscInt q = 0; q < count; q++) size += log(fabs(x - sorted[q]));
    if (size > largest) best = x;
    largest = fmax(largest, size);
  }
  return best;
}

/* Each node maximises |prod (x - z)| over the nodes before it. For the fourth there are two maxima, and Tasmanian takes the right one. */
static PetscErrorCode Leja(PetscInt count, PetscReal z[])
{
  const double first[] = {0, 1, -1, 1 / sqrt(3)};
  double      *sorted;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &sorted));
  for (PetscInt p = 0; p < count; p++) {
    const double next  = p < 4 ? first[p] : NextLeja(p, sorted);
    PetscInt     place = p;

    for (; place > 0 && sorted[place - 1] > next; place--) sorted[place] = sorted[place - 1];
    sorted[place] = next;
    z[p]          = next;
  }
  PetscCall(PetscFree(sorted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Node p of rleja is the cosine of this angle. It is in units of pi, in which it is exact. */
static double RLejaAngle(PetscInt p)
{
  return p < 2 ? (double)p : p == 2 ? 0.5 : p % 2 ? RLejaAngle((p + 1) / 2) / 2 : RLejaAngle(p - 1) + 1;
}

/* Node p is sin(pi x / 2), where x is node p of localp. */
static double ClenshawCurtis(PetscInt p)
{
  return sin(M_PI / 2 * SkuaRulePiece((SkuaRule){SKUA_LOCALP, 1}, p).position);
}

/* A level's new nodes go from left to right, and the table has the right half of them. */
PetscInt SkuaPattersonPlace(PetscInt node, int *sign)
{
  const PetscInt added = (PetscInt)1 << SkuaRuleLevel((SkuaRule){SKUA_GAUSS_PATTERSON, 0}, node), half = added / 2, a = node + 1 - added;

  *sign = a < half ? -1 : 1;
  return a < half ? added - 1 - a : a;
}

static double Patterson(PetscInt node)
{
  int            sign;
  const PetscInt place = SkuaPattersonPlace(node, &sign);

  return sign * SkuaPattersonNodes[place];
}

/* The number of root a of a level of a Gauss rule. Nodes are numbered as they first appear, and only x = 0 appears again: in every
   other level. */
static PetscInt GaussNumber(PetscInt level, PetscInt a)
{
  const PetscInt earlier = level * (level + 1) / 2 - (level - 1) / 2;

  return level % 2 || 2 * a < level ? earlier + a : 2 * a == level ? 0 : earlier + a - 1;
}

PetscErrorCode SkuaRulePositions(SkuaRule rule, PetscInt level, PetscReal position[], PetscInt number[])
{
  const PetscInt count = (PetscInt)SkuaRuleNodes(rule, level);

  PetscFunctionBegin;
  if (rule.kind == SKUA_LEJA) PetscCall(Leja(count, position));
  for (PetscInt a = 0; a < count; a++) {
    if (rule.kind == SKUA_RLEJA) position[a] = a == 2 ? 0 : cos(M_PI * RLejaAngle(a));
    if (rule.kind == SKUA_CLENSHAW_CURTIS) position[a] = ClenshawCurtis(a);
    if (rule.kind == SKUA_CLENSHAW_CURTIS_ZERO) position[a] = ClenshawCurtis(a ? a + 2 : 0);
    if (rule.kind == SKUA_GAUSS_PATTERSON) position[a] = Patterson(a);
    if (SkuaRuleIsGauss(rule)) position[a] = SkuaRuleGaussNode(rule, count, a);
    if (number) number[a] = SkuaRuleIsGauss(rule) ? GaussNumber(level, a) : a;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
