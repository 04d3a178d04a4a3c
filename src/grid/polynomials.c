/* The nodes of the polynomial rules. */
#include "grid/impl.h"

/* Between neighbours, |prod (x - z)| has one maximum, where this falls through zero. */
static PetscReal LogarithmicSlope(PetscInt count, const PetscReal z[], PetscReal x)
{
  PetscReal sum = 0;

  for (PetscInt q = 0; q < count; q++) sum += 1 / (x - z[q]);
  return sum;
}

static PetscReal NextLeja(PetscInt count, const PetscReal sorted[])
{
  PetscReal best = 0, largest = -INFINITY;

  for (PetscInt gap = 1; gap < count; gap++) {
    PetscReal left = sorted[gap - 1], right = sorted[gap], x = (left + right) / 2, size = 0;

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
  const PetscReal first[] = {0, 1, -1, 1 / sqrt(3)};
  PetscReal      *sorted;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &sorted));
  for (PetscInt p = 0; p < count; p++) {
    sorted[p] = z[p] = p < 4 ? first[p] : NextLeja(p, sorted);
    PetscCall(PetscSortReal(p + 1, sorted));
  }
  PetscCall(PetscFree(sorted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Node p of rleja is the cosine of this angle. It is in units of pi, in which it is exact. */
static PetscReal RLejaAngle(PetscInt p)
{
  return p < 2 ? (PetscReal)p : p == 2 ? 0.5 : p % 2 ? RLejaAngle((p + 1) / 2) / 2 : RLejaAngle(p - 1) + 1;
}

/* Node p is sin(pi x / 2), where x is node p of localp. */
static PetscReal ClenshawCurtis(PetscInt p)
{
  return sin(PETSC_PI / 2 * SkuaRulePiece((SkuaRule){SKUA_LOCALP, 1}, p).position);
}

/* Root a of the Legendre polynomial of degree n, from the left, by Newton's method. */
static PetscReal LegendreRoot(PetscInt n, PetscInt a)
{
  PetscReal x = -cos(PETSC_PI * (a + 0.75) / (n + 0.5));

  if (2 * a + 1 >= n) return 2 * a + 1 == n ? 0 : -LegendreRoot(n, n - 1 - a);
  for (int step = 0; step < 8; step++) { /* the guess has two digits, and each step doubles them */
    PetscReal before = 1, value = x;

    for (PetscInt k = 2; k <= n; k++) {
      const PetscReal next = ((2 * k - 1) * x * value - (k - 1) * before) / k;

      before = value;
      value  = next;
    }
    x -= value * (1 - x * x) / (n * (before - x * value));
  }
  return x;
}

/* The number of root a of a level of gauss-legendre. Nodes are numbered as they first appear, and only x = 0 appears again: in every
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
    if (rule.kind == SKUA_RLEJA) position[a] = a == 2 ? 0 : cos(PETSC_PI * RLejaAngle(a));
    if (rule.kind == SKUA_CLENSHAW_CURTIS) position[a] = ClenshawCurtis(a);
    if (rule.kind == SKUA_CLENSHAW_CURTIS_ZERO) position[a] = ClenshawCurtis(a ? a + 2 : 0);
    if (rule.kind == SKUA_GAUSS_LEGENDRE) position[a] = LegendreRoot(count, a);
    if (number) number[a] = rule.kind == SKUA_GAUSS_LEGENDRE ? GaussNumber(level, a) : a;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
