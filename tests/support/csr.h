/* Arrays and CSR matrices in host memory that kernels can reach too, for comparing a kernel with a plain loop. */
#pragma once

#include "dist/dist.h"
#include "mat/mat.h"
#include "support/matrices.h"

/* Calls the kernels' layer, and waits until the host may read the results. */
#define RUN(...) (OK(__VA_ARGS__), OK(skua_synchronize()))

/* Declares n zeros that last until the end of the scope. */
#define MAPPED(type, name, n) SKUA_SCOPED_BY(FreeMapped) type *name = NewMapped((size_t)(n) * sizeof(type))
void *NewMapped(size_t bytes);
void  FreeMapped(void *pointer);

/* Declares a matrix that lasts as long, to be initialized by one of the next three functions. */
#define MAPPED_CSR(name) SKUA_SCOPED_BY(FreeMappedCsr) skua_csr name
void FreeMappedCsr(skua_csr *A);

/* With no entries yet. Each row, in turn, gets its entries by Append(), and then EndRow(). */
skua_csr NewCsr(PetscInt rows, PetscInt columns, PetscInt most_entries);
skua_csr CopyCsr(const skua_csr *A);

/* This rank's rows, with global columns. */
skua_csr RowsOfMat(Mat A);

void Append(skua_csr *A, PetscInt column, PetscScalar value);
void EndRow(skua_csr *A, PetscInt row);

/* Leaves the columns of each row out of order. */
void ShuffleRows(skua_csr *A);

#define FOR_EACH_ENTRY(p, A, row) for (PetscInt p = (A).start[row]; p < (A).start[(row) + 1]; p++)

/* The same entries in the same order, each to `tolerance` times its row's largest. `actual` may be on the device. */
#define ASSERT_SAME_CSR(actual, expected, tolerance) ExpectSameCsr(actual, expected, tolerance, __FILE__, __LINE__)
void ExpectSameCsr(const skua_csr *actual, const skua_csr *expected, double tolerance, const char *file, int line);

/* A plain aij matrix with these rows, which have global columns and may be on the device; and one with A's rows. */
Mat MatOfRows(const skua_csr *rows, PetscInt own_columns);
Mat MatOfDist(SkuaDist A);
