/* Copies of a basis whose arrays are one block of memory: on the host for quadrature, and on the device for residuals. */
#include "grid/impl.h"

enum { MOST_ARRAYS = 13, ALIGNMENT = 16 };

typedef struct {
  int count;
  struct {
    void **pointer;
    size_t bytes;
  } array[MOST_ARRAYS];
} Arrays;

/* Lists the `n` entries that `pointer` has, unless it is NULL. */
#define LIST(arrays, pointer, n) List(arrays, (void **)&(pointer), (size_t)(n) * sizeof(*(pointer)))

static void List(Arrays *arrays, void **pointer, size_t bytes)
{
  if (!*pointer) return;
  arrays->array[arrays->count].pointer = pointer;
  arrays->array[arrays->count++].bytes = bytes;
}

static void ListDense(skua_dense_basis *basis, Arrays *arrays)
{
  LIST(arrays, basis->group, basis->groups);
  LIST(arrays, basis->node, basis->nodes);
  LIST(arrays, basis->weight, basis->nodes);
  LIST(arrays, basis->terms.slot, (size_t)basis->terms.count * basis->terms.width);
  LIST(arrays, basis->first_term, basis->functions + 1);
  LIST(arrays, basis->term_weight, basis->terms.count);
}

static void ListSparse(skua_sparse_basis *basis, PetscInt functions, Arrays *arrays)
{
  LIST(arrays, basis->tier, basis->tiers);
  LIST(arrays, basis->terms.slot, (size_t)basis->terms.count * basis->terms.width);
  LIST(arrays, basis->first, basis->terms.count + 1);
  LIST(arrays, basis->key, functions);
  LIST(arrays, basis->column, functions);
}

static size_t Padded(size_t bytes)
{
  return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t BlockBytes(const Arrays *arrays)
{
  size_t bytes = 0;

  for (int k = 0; k < arrays->count; k++) bytes += Padded(arrays->array[k].bytes);
  return bytes;
}

/* Copies the arrays from the device into the block, and points their pointers there. */
static PetscErrorCode Pack(SkuaGrid grid, const Arrays *arrays, PetscBool on_host, char *block)
{
  PetscFunctionBegin;
  for (int k = 0; k < arrays->count; k++) {
    if (on_host) PetscCall(SkuaCopyToHost(block, *arrays->array[k].pointer, arrays->array[k].bytes));
    else SkuaCallDevice(grid, skua_copy(block, *arrays->array[k].pointer, arrays->array[k].bytes));
    *arrays->array[k].pointer = block;
    block += Padded(arrays->array[k].bytes);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

size_t SkuaGridDeviceBytes(SkuaGrid grid)
{
  Arrays arrays = {.count = 0};

  ListDense(&grid->dense, &arrays);
  ListSparse(&grid->sparse, grid->nodes.count, &arrays);
  return BlockBytes(&arrays);
}

PetscErrorCode SkuaGridFetchBasis(SkuaGrid grid, SkuaHostBasis *basis)
{
  Arrays arrays = {.count = 0};

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUpDense(grid));
  basis->dense = grid->dense;
  ListDense(&basis->dense, &arrays);
  PetscCall(PetscMalloc1(BlockBytes(&arrays), &basis->block));
  PetscCall(Pack(grid, &arrays, PETSC_TRUE, basis->block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaHostBasisLeave(SkuaHostBasis *basis)
{
  SkuaHostLeave(&basis->block);
}

PetscErrorCode SkuaGridCreateSurrogate(SkuaGrid grid, Vec coefficients, SkuaSurrogate *surrogate)
{
  SKUA_SCOPED char        *block  = NULL;
  SKUA_SCOPED PetscScalar *staged = NULL;
  Arrays                   arrays = {.count = 0};
  SKUA_ROWS(rows);

  PetscFunctionBegin;
  PetscCall(SkuaGridFetchCoefficients(grid, coefficients, &rows));
  PetscCheck(surrogate, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The surrogate's address is NULL");
  PetscCall(SkuaMallocCopy(grid, rows.count * rows.width, rows.entry, &staged));
  struct SkuaSurrogateData head = {.version     = SKUA_BASIS_VERSION,
                                   .is_local    = SkuaRuleIsLocal(grid->rule),
                                   .dimension   = grid->dimension,
                                   .outputs     = rows.width,
                                   .axis        = grid->axes,
                                   .coefficient = staged,
                                   .sparse      = grid->sparse};
  if (!head.is_local) head.dense = grid->dense;
  LIST(&arrays, head.axis, head.dimension);
  LIST(&arrays, head.coefficient, rows.count * rows.width);
  ListDense(&head.dense, &arrays);
  ListSparse(&head.sparse, grid->nodes.count, &arrays);
  PetscCall(SkuaMalloc(grid, Padded(sizeof(head)) + BlockBytes(&arrays), &block));
  PetscCall(Pack(grid, &arrays, PETSC_FALSE, block + Padded(sizeof(head))));
  PetscCall(SkuaCopyToDevice(block, &head, sizeof(head)));
  *surrogate = (SkuaSurrogate)block;
  block      = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridDestroySurrogate(SkuaSurrogate *surrogate)
{
  PetscFunctionBegin;
  if (surrogate) PetscCall(SkuaFree(*surrogate));
  PetscFunctionReturn(PETSC_SUCCESS);
}
