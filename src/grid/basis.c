/* The basis matrix at a set of points: dense, in compressed rows, or as a Mat. */
#include "grid/impl.h"
#include "mat/assembly/assembly.h"

/* The lowest rank that has a bad coordinate tells the others, so that all fail alike. */
PetscErrorCode SkuaGridCheckPoints(SkuaGrid grid, skua_points points, PetscInt start)
{
  const MPI_Comm comm = grid->hdr.comm;
  PetscInt       own  = -1, first;
  PetscReal      x    = 0;

  PetscFunctionBegin;
  SkuaCallDevice(grid, skua_points_find_outside(points, &own));
  first = own < 0 ? PETSC_MAX_INT : start + own;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPIU_INT, MPI_MIN, comm));
  if (first == PETSC_MAX_INT) PetscFunctionReturn(PETSC_SUCCESS);
  if (own >= 0 && first == start + own) PetscCall(SkuaCopyToHost(&x, points.coordinate + own, sizeof(x)));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPIU_REAL, MPI_SUM, comm));

  const PetscInt  point = first / grid->dimension, j = first % grid->dimension;
  const skua_axis axis = SkuaGridAxis(grid, j, PETSC_TRUE);
  PetscCheck(isfinite(x), comm, PETSC_ERR_FP, "Coordinate %" PetscInt_FMT " of point %" PetscInt_FMT " is %s", j, point,
             isnan(x) ? "NaN" : "infinite");
  SETERRQ(comm, PETSC_ERR_ARG_OUTOFRANGE,
          "Coordinate %" PetscInt_FMT " of point %" PetscInt_FMT " is %.17g, outside the domain of %s, [%.17g, %.17g]", j, point, (double)x,
          grid->hdr.type_name, (double)axis.lowest, (double)axis.highest);
}

PetscErrorCode SkuaGridOpenPoints(SkuaGrid grid, Vec v, PetscBool with_box, SkuaOpenPoints *open)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  open->points = (skua_points){.dimension = grid->dimension, .axis = grid->axes + (with_box ? 0 : grid->dimension)};
  PetscCall(SkuaGridCountRows(grid, v, "points", grid->dimension, &open->points.count));
  PetscCall(SkuaVecOpen(v, SKUA_READ, (PetscScalar **)&open->points.coordinate));
  open->vector = v;
  PetscCall(SkuaGridCheckPoints(grid, open->points, v->map->rstart));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaGridLeavePoints(SkuaOpenPoints *open)
{
  if (open->vector) (void)SkuaVecClose(open->vector, SKUA_READ, (PetscScalar **)&open->points.coordinate);
}

PetscErrorCode SkuaGridComputeDense(SkuaGrid grid, Vec points, PetscDataType precision, void *basis, void *imaginary)
{
  SKUA_POINTS(open);

  PetscFunctionBegin;
  PetscCall(SkuaGridOpenPoints(grid, points, PETSC_TRUE, &open));
  PetscCheck(precision == PETSC_DOUBLE || precision == PETSC_FLOAT, grid->hdr.comm, PETSC_ERR_ARG_WRONG,
             "The precision must be PETSC_DOUBLE or PETSC_FLOAT");
  PetscCheck(!imaginary || grid->dense.is_complex, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "%s has no imaginary part", grid->hdr.type_name);
  PetscCheck(basis || !open.points.count, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array for the basis is NULL");
  PetscCall(SkuaGridSetUpDense(grid));
  SkuaCallDevice(grid, skua_hand_over());
  SkuaCallDevice(grid, skua_dense_basis_fill(&grid->dense, open.points, precision == PETSC_FLOAT, basis, imaginary));
  SkuaCallDevice(grid, skua_hand_over());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCreateCSR(SkuaGrid grid, Vec points, SkuaGridCSR *result)
{
  skua_csr csr = {.rows = 0};
  SKUA_POINTS(open);

  PetscFunctionBegin;
  PetscCall(SkuaGridOpenPoints(grid, points, PETSC_TRUE, &open));
  PetscCheck(result, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The address for the rows is NULL");
  PetscCheck(SkuaRuleIsLocal(grid->rule), grid->hdr.comm, PETSC_ERR_SUP,
             "The basis of %s is dense. Use SkuaGridComputeDense() or SkuaGridCreateMatrix()", grid->hdr.type_name);
  SkuaCallDevice(grid, skua_sparse_basis_fill(&grid->sparse, open.points, &csr));
  *result = (SkuaGridCSR){csr.rows, csr.entries, csr.start, csr.column, csr.value};
  SkuaCallDevice(grid, skua_hand_over());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridDestroyCSR(SkuaGridCSR *csr)
{
  PetscFunctionBegin;
  if (!csr) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_hand_over());
  PetscCall(SkuaFree(csr->start));
  PetscCall(SkuaFree(csr->column));
  PetscCall(SkuaFree(csr->value));
  csr->rows = csr->entries = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The entries that are not zero, with local rows. */
static PetscErrorCode ListEntries(SkuaGrid grid, skua_points points, skua_entries *entries, PetscScalar **values)
{
  PetscFunctionBegin;
  if (SkuaRuleIsLocal(grid->rule)) {
    skua_csr csr = {.rows = 0};

    SkuaCallDevice(grid, skua_sparse_basis_fill(&grid->sparse, points, &csr));
    SKUA_SCOPED PetscInt *start = csr.start;
    *entries                    = (skua_entries){csr.entries, NULL, csr.column};
    *values                     = csr.value;
    PetscCall(SkuaMalloc(grid, csr.entries, &entries->row));
    SkuaCallDevice(grid, skua_expand_rows(&(skua_csr){.rows = csr.rows, .entries = csr.entries, .start = start}, entries->row));
  } else {
    SkuaCallDevice(grid, skua_entries_create((int64_t)points.count * SkuaGridColumns(grid), entries));
    PetscCall(SkuaMalloc(grid, entries->count, values));
    SkuaCallDevice(grid, skua_dense_basis_fill(&grid->dense, points, sizeof(**values) == sizeof(float), *values, NULL));
    SkuaCallDevice(grid, skua_entries_of_dense(*entries, SkuaGridColumns(grid), *values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fill(Mat A, skua_entries entries, const PetscScalar *values)
{
  PetscFunctionBegin;
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(PetscLayoutSetUp(A->cmap));
  SkuaCallDevice(A, skua_renumber(entries.count, (skua_numbering){A->rmap->n, A->rmap->rstart, NULL}, entries.row));
  PetscCall(SkuaMatFill(A, entries, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridMakeMatrix(SkuaGrid grid, Vec points, PetscBool with_box, PetscInt local_columns, Mat *A)
{
  SKUA_SCOPED PetscScalar *values = NULL;
  SKUA_ENTRIES(entries);
  SKUA_POINTS(open);

  PetscFunctionBegin;
  PetscCall(SkuaGridOpenPoints(grid, points, with_box, &open));
  PetscCheck(A, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The matrix's address is NULL");
  PetscCall(ListEntries(grid, open.points, &entries, &values));
  PetscCall(MatCreate(grid->hdr.comm, A));
  PetscCall(MatSetSizes(*A, open.points.count, local_columns, PETSC_DETERMINE, SkuaGridColumns(grid)));
  PetscCall(MatSetType(*A, MATAIJSKUA));
  const PetscErrorCode error = Fill(*A, entries, values);
  if (error) PetscCall(MatDestroy(A));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCreateMatrix(SkuaGrid grid, Vec points, Mat *basis)
{
  return SkuaGridMakeMatrix(grid, points, PETSC_TRUE, PETSC_DECIDE, basis);
}
