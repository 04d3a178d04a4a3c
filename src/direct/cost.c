/* A sparse factorisation takes about the cube of the separator that cuts the mesh in half. Rows and entries cannot tell a plane mesh from
   a solid one, where that is a hundred times as much. The widest front of a breadth-first search can. */
#include "direct/direct.h"
#include "mat/mirror/mirror.h"

#define WIDTH "Skua_MatWidth"

/* The operations for each cube of that width; a core's rate in PETSc's own package and in one that calls BLAS; and what the ordering and
   the other work take for each entry, beyond what they take with cuDSS. */
static const PetscReal operations_a_cube = 20, petsc_rate = 2e9, blas_rate = 2e10, seconds_an_entry = 2e-7;

typedef struct {
  PetscObjectState pattern;
  PetscReal        width;
} Width;

static PetscErrorCode FindWidestFront(skua_csr A, PetscInt *widest)
{
  SKUA_HOST_SCOPED PetscInt *queue = NULL;
  SKUA_HOST_SCOPED char     *seen  = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(A.rows, &queue));
  PetscCall(PetscCalloc1(A.rows, &seen));
  for (PetscInt root = 0, head = 0, tail = 0; root < A.rows; root++) {
    if (seen[root]) continue;
    seen[root]    = 1;
    queue[tail++] = root;
    while (head < tail) {
      *widest = PetscMax(*widest, tail - head);
      for (const PetscInt end = tail; head < end; head++)
        for (PetscInt p = A.start[queue[head]]; p < A.start[queue[head] + 1]; p++) {
          if (!seen[A.column[p]]) queue[tail++] = A.column[p];
          seen[A.column[p]] = 1;
        }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank searches its own rows, and the whole is at least as wide as a plane mesh of such parts. That misses the width of thin slabs,
   which shows in their two faces of ghosts, up to that of a cube. Other formats count as plane. */
static PetscErrorCode GuessWidth(Mat A, PetscReal *width)
{
  SkuaBlocks blocks;
  SkuaStamp  stamp  = {.state = 0};
  PetscInt   widest = 1;
  PetscBool  is_aij;

  PetscFunctionBegin;
  *width = sqrt((double)A->rmap->N * (double)PetscAbs(A->rmap->bs));
  PetscCall(SkuaMatIsReadable(A, &is_aij));
  if (!is_aij) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(SkuaBlockTakeStamp(blocks.block[SKUA_OWN], &stamp));
  PetscCall(FindWidestFront(stamp.host, &widest));
  *width = fmax((double)widest * sqrt(A->rmap->size), fmin((double)blocks.ghost_count / 2, pow((double)A->rmap->N, 2.0 / 3)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectGuessHostSeconds(Mat A, PetscBool by_petsc, PetscReal *seconds)
{
  MatInfo info = {.nz_used = 0};
  Width  *known;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)A, WIDTH, sizeof(*known), NULL, &known));
  if (known->width == 0 || known->pattern != A->nonzerostate) PetscCall(GuessWidth(A, &known->width));
  known->pattern = A->nonzerostate;
  if (A->ops->getinfo) PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  *seconds = operations_a_cube * pow(known->width, 3) / (by_petsc ? petsc_rate : blas_rate * sqrt(A->rmap->size)) +
             seconds_an_entry * info.nz_used * A->rmap->size;
  PetscFunctionReturn(PETSC_SUCCESS);
}
