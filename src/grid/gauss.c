/* Legendre's and Hermite's orthonormal polynomials, and their Gauss rules. */
#include "grid/impl.h"

#include <float.h>

/* x p_(k-1) = b_k p_k + b_(k-1) p_(k-2), and this is b_k. */
static double Recurrence(SkuaRule rule, PetscInt k)
{
  const double n = (double)k;

  return rule.kind == SKUA_GAUSS_HERMITE ? sqrt(n / 2) : n / sqrt(4 * n * n - 1);
}

/* Polynomial k at one point, and the one before it times b_k. */
typedef struct {
  PetscInt k;
  double   value, before;
} Degree;

static Degree Raise(SkuaRule rule, Degree p, double x)
{
  const double b = Recurrence(rule, p.k + 1);

  return (Degree){p.k + 1, (x * p.value - p.before) / b, b * p.value};
}

void SkuaRuleOrthonormal(SkuaRule rule, PetscInt count, double x, double value[])
{
  for (Degree p = {0, 1, 0}; p.k < count; p = Raise(rule, p, x)) value[p.k] = p.value;
}

/* By Newton's method. The guess has two digits, and each step doubles them. */
static double LegendreRoot(PetscInt n, PetscInt a)
{
  double x = -cos(M_PI * ((double)a + 0.75) / ((double)n + 0.5)), change = 1;

  for (int step = 0; step < 8 && fabs(change) > DBL_EPSILON; step++) {
    double before = 1, value = x;

    for (PetscInt k = 2; k <= n; k++) {
      const double next = ((double)(2 * k - 1) * x * value - (double)(k - 1) * before) / (double)k;

      before = value;
      value  = next;
    }
    change = value * (1 - x * x) / ((double)n * (before - x * value));
    x -= change;
  }
  return x;
}

/* By bisection, for a negative root. Polynomial n has as many roots above x as the polynomials up to it have changes of sign there. */
static double HermiteRoot(SkuaRule rule, PetscInt n, PetscInt a)
{
  double left = -sqrt(2 * (double)n + 1), right = 0, x = left / 2;

  while (left < x && x < right) {
    PetscInt above = 0;

    for (Degree p = {0, 1, 0}; p.k < n;) {
      p = Raise(rule, p, x);
      above += (p.value < 0) != (p.before < 0);
    }
    *(above >= n - a ? &left : &right) = x;
    x                                  = (left + right) / 2;
  }
  return x;
}

double SkuaRuleGaussNode(SkuaRule rule, PetscInt count, PetscInt a)
{
  if (2 * a + 1 >= count) return 2 * a + 1 == count ? 0 : -SkuaRuleGaussNode(rule, count, count - 1 - a);
  return rule.kind == SKUA_GAUSS_HERMITE ? HermiteRoot(rule, count, a) : LegendreRoot(count, a);
}

double SkuaRuleGaussWeight(SkuaRule rule, PetscInt count, double node)
{
  double squares = 0;

  for (Degree p = {0, 1, 0}; p.k < count; p = Raise(rule, p, node)) squares += p.value * p.value;
  return 1 / squares;
}
