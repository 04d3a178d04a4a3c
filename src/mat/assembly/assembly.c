#include "interop/csr/pattern.h"
#include "mat/assembly/assembly.h"
#include "mat/assembly/host_pattern.h"

struct SkuaAssemblyData {
  int           references, blocks;
  PetscInt      count;
  skua_pattern *pattern[2]; /* the ghost block's has global columns */
  SkuaRoute     route;
};

static PetscErrorCode Plan(SkuaAssembly assembly, Mat A, skua_entries entries)
{
  SKUA_ENTRIES(received);

  PetscFunctionBegin;
  PetscCall(SkuaRouteCreate(A->rmap, entries, &assembly->route, &received));
  for (int b = 0; b < assembly->blocks; b++) {
    const skua_window window = {A->rmap->rstart, A->rmap->n, A->cmap->rstart, A->cmap->rend, b == SKUA_OWN ? 0 : A->cmap->N};

    SkuaCallDevice(A, skua_pattern_create((skua_entries[]){entries, received}, window, &assembly->pattern[b]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAssemblyCreate(Mat A, skua_entries entries, SkuaAssembly *assembly)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(assembly));
  **assembly                 = (struct SkuaAssemblyData){.references = 1, .blocks = 1 + SkuaMatIsParallel(A), .count = entries.count};
  const PetscErrorCode error = Plan(*assembly, A, entries);
  if (error) PetscCall(SkuaAssemblyDestroy(assembly));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

SkuaAssembly SkuaAssemblyShare(SkuaAssembly assembly)
{
  assembly->references++;
  return assembly;
}

PetscErrorCode SkuaAssemblyDestroy(SkuaAssembly *assembly)
{
  PetscFunctionBegin;
  if (*assembly && --(*assembly)->references == 0) {
    for (int b = 0; b < 2; b++) skua_pattern_destroy(&(*assembly)->pattern[b]);
    PetscCall(SkuaRouteDestroy(&(*assembly)->route));
    PetscCall(PetscFree(*assembly));
  }
  *assembly = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscInt SkuaAssemblyCount(SkuaAssembly assembly)
{
  return assembly->count;
}

PetscErrorCode SkuaAssemblyPreallocate(SkuaAssembly assembly, Mat A)
{
  skua_csr patterns[2];

  for (int b = 0; b < assembly->blocks; b++) patterns[b] = skua_pattern_csr(assembly->pattern[b], NULL);
  return SkuaMatSetPattern(A, patterns, NULL);
}

PetscErrorCode SkuaAssemblyEnsurePattern(SkuaAssembly assembly, Mat A)
{
  skua_csr  patterns[2];
  PetscBool same;

  PetscFunctionBegin;
  for (int b = 0; b < assembly->blocks; b++) patterns[b] = skua_pattern_csr(assembly->pattern[b], NULL);
  PetscCall(SkuaMatHasPattern(A, patterns, &same));
  if (!same) PetscCall(SkuaMatSetPattern(A, patterns, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const PetscScalar *block[2];
  PetscScalar       *gathered[2]; /* the same, unless they are the caller's own */
} BlockValues;

static void FreeBlockValues(BlockValues *values)
{
  for (int b = 0; b < 2; b++) SkuaFreeScoped(&values->gathered[b]);
}

/* Adds to A's present values, if `add`. */
static PetscErrorCode Gather(SkuaAssembly assembly, Mat A, const PetscScalar *values, PetscBool add, BlockValues *result)
{
  SKUA_SCOPED PetscScalar *received = NULL;
  SkuaBlocks               blocks;
  skua_layout             *layout;

  PetscFunctionBegin;
  PetscCall(SkuaRouteValues(&assembly->route, values, &received));
  for (int b = 0; b < assembly->blocks; b++) {
    result->block[b] = values;
    if (!add && skua_pattern_is_in_order(assembly->pattern[b])) continue;
    PetscCall(SkuaMalloc(A, skua_pattern_csr(assembly->pattern[b], NULL).entries, &result->gathered[b]));
    result->block[b] = result->gathered[b];
    if (add) {
      PetscCall(SkuaMatGetBlocks(A, &blocks));
      PetscCall(SkuaBlockGetLayout(blocks.block[b], &layout));
      SkuaCallDevice(A, skua_layout_get_values(layout, result->gathered[b]));
    }
    SkuaCallDevice(A, skua_pattern_gather(assembly->pattern[b], values, received, add, result->gathered[b]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAssemblySetValues(SkuaAssembly assembly, Mat A, const PetscScalar *values, InsertMode mode)
{
  SKUA_SCOPED_BY(FreeBlockValues) BlockValues ordered = {.block = {NULL}};
  SkuaBlocks                                  blocks;
  SkuaStamp                                   stamp = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaBlockTakeStamp(blocks.block[b], &stamp));
    PetscCheck(
        A->assembled && stamp.host.entries == skua_pattern_csr(assembly->pattern[b], NULL).entries, PETSC_COMM_SELF,
        PETSC_ERR_ARG_WRONGSTATE,
        "The matrix is not assembled, or its pattern has changed since the symbolic phase or MatSetPreallocationCOO(). Do that again");
  }
  PetscCall(Gather(assembly, A, values, (PetscBool)(mode == ADD_VALUES), &ordered));
  PetscCall(SkuaMatWriteBack(A, ordered.block));
  PetscCall(SkuaMatMirrorValues(A, ordered.block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fill(SkuaAssembly assembly, Mat A, const PetscScalar *values)
{
  SKUA_SCOPED_BY(FreeBlockValues) BlockValues ordered = {.block = {NULL}};
  skua_csr                                    patterns[2];
  PetscBool                                   same;

  PetscFunctionBegin;
  PetscCall(Gather(assembly, A, values, PETSC_FALSE, &ordered));
  for (int b = 0; b < assembly->blocks; b++) patterns[b] = skua_pattern_csr(assembly->pattern[b], NULL);
  PetscCall(SkuaMatHasPattern(A, patterns, &same));
  PetscCall(same ? SkuaMatWriteBack(A, ordered.block) : SkuaMatSetPattern(A, patterns, ordered.block));
  PetscCall(SkuaMatMirrorValues(A, ordered.block));
  PetscCall(SkuaMatReassemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatFill(Mat A, skua_entries entries, const PetscScalar *values)
{
  SkuaAssembly assembly;

  PetscFunctionBegin;
  PetscCall(SkuaAssemblyCreate(A, entries, &assembly));
  const PetscErrorCode error = Fill(assembly, A, values);
  PetscCall(SkuaAssemblyDestroy(&assembly));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
