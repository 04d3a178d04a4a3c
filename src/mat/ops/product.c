/* A B, A^T B and P^T A P. Each rank multiplies what it has, and the results are assembled like any list of entries.

     A B      = (A's rows) (B's rows, and those of A's ghosts)
     A^T B    = (A's rows)^T (B's rows), some rows of which belong to other ranks
     P^T A P  = (P's rows)^T (A P) */
#include "dist/remote_rows.h"
#include "interop/csr/product.h"
#include "mat/ops/ops.h"

#define CSR(name) SKUA_SCOPED_BY(SkuaFreeCsrValues) skua_csr name = {.value = NULL}

typedef struct {
  skua_pattern  *rows_of_b, *rows_of_a, *transposed;
  SkuaRemoteRows remote;
  skua_product  *plain_step, *transposed_step; /* either may be absent */
  SkuaAssembly   assembly;
} Product;

static Mat TransposedOperand(const Mat_Product *product)
{
  return product->type == MATPRODUCT_AB ? NULL : product->type == MATPRODUCT_AtB ? product->A : product->B;
}

static PetscErrorCode DestroyProduct(void *context)
{
  Product *data = SKUA_PRODUCT_DATA(context);

  PetscFunctionBegin;
  if (!data) PetscFunctionReturn(PETSC_SUCCESS);
  skua_pattern_destroy(&data->rows_of_b);
  skua_pattern_destroy(&data->rows_of_a);
  skua_pattern_destroy(&data->transposed);
  skua_product_destroy(&data->plain_step);
  skua_product_destroy(&data->transposed_step);
  PetscCall(SkuaRemoteRowsDestroy(&data->remote));
  PetscCall(SkuaAssemblyDestroy(&data->assembly));
  PetscCall(PetscFree(data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A's rows on this rank, or their transpose, with local columns. */
static PetscErrorCode CreateLocalPattern(Mat A, PetscBool transposed, skua_pattern **pattern)
{
  SkuaBlocks blocks;
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(SkuaMatListEntries(A, SKUA_LOCAL, &entries));
  const PetscInt     rows = A->rmap->n, columns = A->cmap->n + blocks.ghost_count;
  const skua_entries list[2] = {transposed ? (skua_entries){entries.count, entries.column, entries.row} : entries};
  SkuaCallDevice(
      A, skua_pattern_create(list, (skua_window){.rows = transposed ? columns : rows, .end_column = transposed ? rows : columns}, pattern));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds the local result's pattern, which has global columns. */
static PetscErrorCode PlanSteps(Mat C, Product *data, skua_csr *result)
{
  const Mat A = C->product->A, B = C->product->B, T = TransposedOperand(C->product);

  PetscFunctionBegin;
  PetscCall(SkuaMatCreateRowPattern(B, &data->rows_of_b));
  *result = skua_pattern_csr(data->rows_of_b, NULL);
  if (C->product->type != MATPRODUCT_AtB) {
    SkuaBlocks blocks;

    PetscCall(SkuaMatGetBlocks(A, &blocks));
    if (blocks.count > 1) PetscCall(SkuaRemoteRowsCreate(B->rmap, blocks.ghost_count, blocks.ghost_columns, result, &data->remote));
    PetscCall(CreateLocalPattern(A, PETSC_FALSE, &data->rows_of_a));
    const skua_csr left = skua_pattern_csr(data->rows_of_a, NULL);
    SkuaCallDevice(C, skua_product_create(&left, data->remote.fetch ? &data->remote.pattern : result, &data->plain_step));
    *result = skua_product_csr(data->plain_step, NULL);
  }
  if (T) {
    PetscCall(CreateLocalPattern(T, PETSC_TRUE, &data->transposed));
    const skua_csr left = skua_pattern_csr(data->transposed, NULL);
    SkuaCallDevice(C, skua_product_create(&left, result, &data->transposed_step));
    *result = skua_product_csr(data->transposed_step, NULL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanAssembly(Mat C, Product *data, const skua_csr *result)
{
  const Mat             T    = TransposedOperand(C->product);
  SKUA_SCOPED PetscInt *rows = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaMalloc(C, result->entries, &rows));
  SkuaCallDevice(C, skua_expand_rows(result, rows));
  if (T) PetscCall(SkuaMatGlobalizeColumns(T, result->entries, rows));
  else SkuaCallDevice(C, skua_renumber(result->entries, (skua_numbering){C->rmap->n, C->rmap->rstart, NULL}, rows));
  PetscCall(SkuaAssemblyCreate(C, (skua_entries){result->entries, rows, result->column}, &data->assembly));
  PetscCall(SkuaAssemblyPreallocate(data->assembly, C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* result = (the operand's values in `pattern`) right. */
static PetscErrorCode Step(Mat C, const skua_product *step, Mat operand, const skua_pattern *pattern, const skua_csr *right,
                           skua_csr *result)
{
  CSR(left);

  PetscFunctionBegin;
  PetscCall(SkuaMatGatherValues(operand, pattern, &left));
  *result = skua_product_csr(step, NULL);
  PetscCall(SkuaMalloc(C, result->entries, &result->value));
  SkuaCallDevice(C, skua_product_compute(step, &left, right, result->value));
  PetscCall(PetscLogFlops(right->rows ? 2.0 * left.entries * right->entries / right->rows : 0)); /* by the mean row */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_Skua(Mat C)
{
  const Mat      A = C->product->A, B = C->product->B, T = TransposedOperand(C->product);
  const Product *data = C->product->data;
  CSR(own);
  CSR(all);
  CSR(plain);
  CSR(transposed);

  PetscFunctionBegin;
  PetscCheck(data, PETSC_COMM_SELF, PETSC_ERR_ORDER, "The product's symbolic data has been cleared. Use MAT_INITIAL_MATRIX");
  PetscCheck(A->assembled && B->assembled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The operands of a product must be assembled");
  PetscCall(SkuaMatGatherValues(B, data->rows_of_b, &own));
  if (data->remote.fetch) PetscCall(SkuaRemoteRowsFetch(&data->remote, &own, &all));
  if (data->plain_step) PetscCall(Step(C, data->plain_step, A, data->rows_of_a, data->remote.fetch ? &all : &own, &plain));
  if (T) PetscCall(Step(C, data->transposed_step, T, data->transposed, data->plain_step ? &plain : &own, &transposed));
  PetscCall(SkuaAssemblySetValues(data->assembly, C, T ? transposed.value : plain.value, INSERT_VALUES));
  PetscCall(SkuaMatReassemble(C));
  PetscCall(SkuaMatAllowRise(C, !T ? SKUA_MAT_NUMERIC_AB : data->plain_step ? SKUA_MAT_NUMERIC_PTAP : SKUA_MAT_NUMERIC_ATB, SKUA_CALLER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The result has the name aijskua if either operand has. */
static PetscErrorCode ShapeResult(Mat C)
{
  const Mat         A = C->product->A, B = C->product->B, T = TransposedOperand(C->product);
  const PetscLayout rows = C->product->type == MATPRODUCT_AB ? A->rmap : T->cmap, columns = B->cmap;
  PetscBool         named[2], is_aij;

  PetscFunctionBegin;
  PetscCall(MatSetSizes(C, rows->n, columns->n, rows->N, columns->N));
  if (rows->bs > 1 || columns->bs > 1) PetscCall(MatSetBlockSizes(C, PetscAbs(rows->bs), PetscAbs(columns->bs)));
  PetscCall(PetscObjectTypeCompare((PetscObject)C, SkuaMatIsParallel(A) ? MATMPIAIJSKUA : MATSEQAIJSKUA, &is_aij));
  if (!is_aij) PetscCall(MatSetType(C, SkuaMatIsParallel(A) ? MATMPIAIJ : MATSEQAIJ));
  PetscCall(SkuaMatIsNamed(A, &named[0]));
  PetscCall(SkuaMatIsNamed(B, &named[1]));
  PetscCall(named[0] || named[1] ? SkuaMatSetSkuaType(C) : SkuaMatAttach(C));
  PetscCall(PetscLayoutSetUp(C->rmap));
  PetscCall(PetscLayoutSetUp(C->cmap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductSymbolic_Skua(Mat C)
{
  Product *data;
  skua_csr result;

  PetscFunctionBegin;
  PetscCall(ShapeResult(C));
  PetscCall(PetscNew(&data));
  C->product->data    = data;
  C->product->destroy = DestroyProduct;
  PetscCall(PlanSteps(C, data, &result));
  PetscCall(PlanAssembly(C, data, &result));
  C->ops->productnumeric = MatProductNumeric_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatProductSetFromOptions_Skua(Mat C)
{
  const MatProductType type = C->product->type;
  const Mat            A = C->product->A, B = C->product->B;
  PetscBool            on_device = (PetscBool)(type == MATPRODUCT_AB || type == MATPRODUCT_AtB || type == MATPRODUCT_PtAP);

  PetscFunctionBegin;
  if (on_device) PetscCall(SkuaMatIsReadable(A, &on_device));
  if (on_device) PetscCall(SkuaMatIsReadable(B, &on_device));
  if (on_device && SkuaMatIsParallel(A) == SkuaMatIsParallel(B)) {
    on_device = (PetscBool)((type == MATPRODUCT_AtB || A->cmap->n == B->rmap->n) && (type == MATPRODUCT_AB || A->rmap->n == B->rmap->n));
    if (SkuaMatIsAttached(A)) PetscCall(SkuaMatRebuildsOnDevice(A, &on_device));
    if (SkuaMatIsAttached(B)) PetscCall(SkuaMatRebuildsOnDevice(B, &on_device));
  } else on_device = PETSC_FALSE;
  if (on_device && (SkuaMatIsAttached(A) || SkuaMatIsAttached(B))) C->ops->productsymbolic = MatProductSymbolic_Skua;
  else PetscCall(MatProductSetFromOptions_Host(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatProductOps = {
    .productsetfromoptions = MatProductSetFromOptions_Skua,
};
