#include "halo/halo.h"
#include "support/vectors.h"

/* Leaves pick roots at random, so some roots have none and some have many, on their own rank too. The last rank has no leaves. */
TEST(both_directions_equal_the_star_forests)
{
  const PetscInt leaves = Ranks() > 1 && Rank() == Ranks() - 1 ? 0 : 200, roots = 150;
  PetscInt       root_of[200];
  PetscLayout    layout;
  PetscScalar   *r, *l;
  PetscSF        sf;
  SkuaHalo       halo;
  Vec            root[SIDES], leaf[SIDES];

  RandomTwins(roots, 1, root);
  ON_BOTH (s) {
    OK(VecCreate(PETSC_COMM_WORLD, &leaf[s]));
    OK(VecSetSizes(leaf[s], leaves, PETSC_DETERMINE));
    OK(VecSetType(leaf[s], s == SKUA ? VECSKUA : VECSTANDARD));
  }
  for (PetscInt i = 0; i < leaves; i++) root_of[i] = (PetscInt)(roots * Hash(Rank(), i));
  OK(VecGetLayout(root[PLAIN], &layout));
  OK(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  OK(PetscSFSetGraphLayout(sf, layout, leaves, NULL, PETSC_COPY_VALUES, root_of));
  OK(SkuaHaloCreate(sf, &halo));

  OK(VecGetArray(root[PLAIN], &r));
  OK(VecGetArray(leaf[PLAIN], &l));
  OK(PetscSFBcastBegin(sf, MPIU_SCALAR, r, l, MPI_REPLACE));
  OK(PetscSFBcastEnd(sf, MPIU_SCALAR, r, l, MPI_REPLACE));
  OK(PetscSFReduceBegin(sf, MPIU_SCALAR, l, r, MPI_SUM));
  OK(PetscSFReduceEnd(sf, MPIU_SCALAR, l, r, MPI_SUM));
  OK(VecRestoreArray(root[PLAIN], &r));
  OK(VecRestoreArray(leaf[PLAIN], &l));

  OK(SkuaVecGetDeviceArray(root[SKUA], &r));
  OK(SkuaVecGetDeviceArray(leaf[SKUA], &l));
  OK(SkuaHaloForwardBegin(halo, r));
  OK(SkuaHaloForwardEnd(halo, l));
  OK(SkuaHaloReverseBegin(halo, l));
  OK(SkuaHaloReverseEnd(halo, r));
  OK(SkuaVecRestoreDeviceArray(root[SKUA], &r));
  OK(SkuaVecRestoreDeviceArray(leaf[SKUA], &l));

  ASSERT_TWINS(leaf);
  ASSERT_TWINS(root);
  OK(SkuaHaloDestroy(&halo));
  OK(PetscSFDestroy(&sf));
  DestroyTwins(root);
  DestroyTwins(leaf);
}
