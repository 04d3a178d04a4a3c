/* The children and the parents of a node on one axis, as Tasmanian's refinement has them. */
#include "grid/impl.h"

/* A cell of order 0 has the two that are new within it as children, and the nearest new cell on each side. */
static int CellChildren(SkuaRule rule, PetscInt node, PetscInt64 children[])
{
  const PetscInt level = SkuaRuleLevel(rule, node);
  int            count = 0;

  for (int k = node ? 0 : 1; k < 3; k++) children[count++] = 3 * (PetscInt64)node + k;
  if (SkuaRuleLevel(rule, node + 1) == level && SkuaRuleLevel(rule, node - 1) == level)
    children[count++] = 3 * (PetscInt64)node + (node % 2 ? -1 : 3);
  return count;
}

/* Whether the node lies at -1 or 1, where it has only one child. */
static bool IsEnd(SkuaRule rule, PetscInt node)
{
  return rule.kind == SKUA_LOCALP_BOUNDARY ? node < 2 : rule.kind != SKUA_LOCALP_ZERO && (node == 1 || node == 2);
}

static int DyadicChildren(SkuaRule rule, PetscInt node, PetscInt64 children[])
{
  children[0] = 2 * (PetscInt64)node - 1;
  if (rule.kind == SKUA_LOCALP_ZERO) children[0] += 2;
  else if (rule.kind == SKUA_LOCALP_BOUNDARY && node < 2) children[0] = 2;
  else if (rule.kind != SKUA_LOCALP_BOUNDARY && node < 3) children[0] = node ? node + 2 : rule.kind == SKUA_WAVELETS ? 3 : 1;
  children[1] = children[0] + 1;
  return IsEnd(rule, node) ? 1 : 2;
}

/* A node has no children whose numbers would pass the rule's limit, or that PetscReal could not tell from their neighbours. */
int SkuaRuleChildren(SkuaRule rule, PetscInt node, PetscInt children[SKUA_MOST_RELATIVES])
{
  const SkuaCount most = PetscMin(SkuaRuleMostNodes(rule), 0.125 / PETSC_MACHINE_EPSILON);
  PetscInt64      all[SKUA_MOST_RELATIVES];
  int             count = 0;

  for (int k = 0, found = (SkuaRuleIsTernary(rule) ? CellChildren : DyadicChildren)(rule, node, all); k < found; k++)
    if ((SkuaCount)all[k] < most) children[count++] = (PetscInt)all[k];
  return count;
}

/* The parents are the nodes that have it as a child, and are near a half or a third of its number. The parabolas at the ends of
   semi-localp reach across the axis, so both are parents of each node of the next level; and so are all three hats of the wavelets. */
int SkuaRuleParents(SkuaRule rule, PetscInt node, PetscInt parents[SKUA_MOST_RELATIVES])
{
  const PetscInt near  = node / (SkuaRuleIsTernary(rule) ? 3 : 2);
  const bool     wide  = (node == 3 || node == 4) && (rule.kind == SKUA_WAVELETS || (rule.kind == SKUA_SEMI_LOCALP && rule.order >= 2));
  int            count = 0;

  for (PetscInt other = wide ? 0 : PetscMax(near - 1, 0); other <= near + 1; other++) {
    PetscInt children[SKUA_MOST_RELATIVES];
    bool     is_parent = wide && SkuaRuleLevel(rule, other) + 1 == SkuaRuleLevel(rule, node);

    for (int k = SkuaRuleChildren(rule, other, children); k-- > 0;) is_parent = is_parent || children[k] == node;
    if (is_parent) parents[count++] = other;
  }
  return count;
}
