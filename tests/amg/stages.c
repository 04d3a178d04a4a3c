#include "amg/stages.h"

skua_csr NewLevel(void)
{
  const PetscInt columns = LEVEL_ROWS + LEVEL_GHOSTS, seed = 10 * Rank();
  skua_csr       A = NewCsr(LEVEL_ROWS, columns, 100 + 16 * LEVEL_ROWS);

  for (PetscInt i = 0; i < A.rows; EndRow(&A, i++)) {
    const PetscInt  others = i == LONG_ROW ? 99 : i % 37 == 0 ? 0 : 2 + (PetscInt)(13 * Hash(seed, i));
    const PetscReal sign   = i % 7 ? 1 : -1;
    PetscScalar     sum    = 0;

    for (PetscInt k = 0; k < others; k++) {
      const PetscInt    distance = 1 + k / 2 * 2 + (Hash(seed + 1, A.entries) < 0.5);
      const PetscScalar value    = Hash(seed + 2, A.entries) - 0.15;

      Append(&A, (i + columns + (k % 2 ? distance : -distance)) % columns, -sign * value);
      sum += fabs(value);
    }
    Append(&A, i, sign * (i % 23 == 0 ? 1e6 : others ? sum * (0.6 + Hash(seed + 3, i)) : 2));
  }
  ShuffleRows(&A);
  return A;
}
