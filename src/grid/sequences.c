/* Newton's polynomial of Q is zero at node P unless Q <= P on every axis. So with the nodes sorted, the basis at them is triangular,
   whichever nodes the grid has. */
#include "grid/impl.h"

/* Sets table[slot] to that polynomial at a node, for all that are not zero there. Axis j has group j. */
static void Tabulate(SkuaGrid grid, const skua_dense_basis *basis, PetscInt node, double table[])
{
  for (PetscInt j = 0; j < grid->dimension; j++) {
    const double x       = grid->positions[node * grid->dimension + j];
    double       product = 1;

    for (PetscInt k = 0; k < SkuaIndexAt(&grid->nodes, node)[j]; k++) {
      product *= 2 * (x - basis->node[k]);
      table[basis->group[j].slot + k] = product * basis->weight[k];
    }
  }
}

PetscErrorCode SkuaGridSolveSequence(SkuaGrid grid, PetscBool transpose, SkuaRows b)
{
  SKUA_HOST_SCOPED double *table = NULL;
  SKUA_HOST_BASIS(basis);
  SKUA_BELOW(below);

  PetscFunctionBegin;
  PetscCall(SkuaGridFetchBasis(grid, &basis));
  PetscCall(SkuaBelowCreate(&grid->nodes, &below));
  PetscCall(PetscMalloc1(basis.dense.slots, &table));
  for (PetscInt i = 0; i < b.count; i++) {
    const PetscInt row = below.order[transpose ? b.count - 1 - i : i];

    Tabulate(grid, &basis.dense, row, table);
    SkuaBelowFind(&below, row);
    for (const PetscInt *column = below.found; *column != row; column++) {
      const PetscInt from = transpose ? row : *column, to = transpose ? *column : row;
      double         entry = 1;

      for (PetscInt k = 0, slot; (slot = SkuaTermSlot(&basis.dense.terms, *column, k)) >= 0; k++) entry *= table[slot];
      for (PetscInt o = 0; o < b.width; o++) b.entry[to * b.width + o] -= entry * b.entry[from * b.width + o];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
