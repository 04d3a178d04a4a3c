/* Finds out what one of PETSc's interface functions, such as MatScale(), does to a matrix's counters after the type's operation returns.

   Most of them raise the state by one. So does a program that changes the values, and nothing tells the two apart afterwards except a pass
   over the values, which costs as much as an edit. Guessing is no answer: a rise that is expected and does not come hides the next change.
   So each function is run once on a tiny matrix whose operations only note where they were called from, and the counters are read. The
   result holds for this build of PETSc, and for that one place in it. */
#include "mat/mirror/rehearsal.h"

static struct {
  SkuaRehearsal known[SKUA_MAT_CALLS];

  /* Of the rehearsal under way: what it has shown, and the counters when an operation was last called. */
  SkuaRehearsal    current;
  PetscObjectState state, nonzero_state;
} rehearsals;

static PetscErrorCode NoteCounters(Mat A)
{
  rehearsals.state         = A->hdr.state;
  rehearsals.nonzero_state = A->nonzerostate;
  return PETSC_SUCCESS;
}

/* An operation that writes the matrix A. */
#define NOTING_OPERATION(name, ...) \
  static PetscErrorCode name(__VA_ARGS__) \
  { \
    rehearsals.current.caller = SKUA_CALLER; \
    return NoteCounters(A); \
  }

NOTING_OPERATION(NoteMatrix, Mat A)
NOTING_OPERATION(NoteScalar, Mat A, PETSC_UNUSED PetscScalar alpha)
NOTING_OPERATION(NoteDiagonalScale, Mat A, PETSC_UNUSED Vec left, PETSC_UNUSED Vec right)
NOTING_OPERATION(NoteDiagonalSet, Mat A, PETSC_UNUSED Vec v, PETSC_UNUSED InsertMode mode)
NOTING_OPERATION(NoteZeroRows, Mat A, PETSC_UNUSED PetscInt n, PETSC_UNUSED const PetscInt rows[], PETSC_UNUSED PetscScalar diagonal,
                 PETSC_UNUSED Vec x, PETSC_UNUSED Vec b)
NOTING_OPERATION(NoteCopy, PETSC_UNUSED Mat source, Mat A, PETSC_UNUSED MatStructure structure)
NOTING_OPERATION(NotePreallocation, Mat A, PETSC_UNUSED PetscCount count, PETSC_UNUSED PetscInt rows[], PETSC_UNUSED PetscInt columns[])
NOTING_OPERATION(NoteValues, Mat A, PETSC_UNUSED const PetscScalar values[], PETSC_UNUSED InsertMode mode)

static PetscErrorCode NoteAssembly(Mat A, PETSC_UNUSED MatAssemblyType type)
{
  rehearsals.current.assembles = PETSC_TRUE;
  return NoteCounters(A);
}

static const struct _MatOps NotingOps = {
    .scale         = NoteScalar,
    .zeroentries   = NoteMatrix,
    .diagonalscale = NoteDiagonalScale,
    .shift         = NoteScalar,
    .diagonalset   = NoteDiagonalSet,
    .zerorows      = NoteZeroRows,
    .copy          = NoteCopy,
    .assemblyend   = NoteAssembly,
};

/* With options of its own, so that -mat_view does not show it. */
static PetscErrorCode CreateSample(PetscOptions options, Mat *A)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_SELF, A));
  PetscCall(PetscObjectSetOptions((PetscObject)*A, options));
  PetscCall(MatSetSizes(*A, 1, 1, 1, 1));
  PetscCall(MatSetType(*A, MATSEQAIJ));
  PetscCall(MatSeqAIJSetPreallocation(*A, 0, NULL));
  SkuaOverride((*A)->ops, &NotingOps, sizeof(NotingOps));
  PetscCall(PetscObjectComposeFunction((PetscObject)*A, "MatSetPreallocationCOO_C", NotePreallocation));
  PetscCall(PetscObjectComposeFunction((PetscObject)*A, "MatSetValuesCOO_C", NoteValues));
  (*A)->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplySamples(MatProductType type, Mat operand, Mat A)
{
  PetscFunctionBegin;
  PetscCall(MatProductCreateWithMat(operand, operand, NULL, A));
  PetscCall(MatProductSetType(A, type));
  A->ops->productnumeric = NoteMatrix;
  PetscCall(MatProductNumeric(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Call(SkuaMatCall call, Mat A, Mat operand, Vec v)
{
  switch (call) {
  case SKUA_MAT_SCALE: return MatScale(A, 2);
  case SKUA_MAT_ZERO_ENTRIES: return MatZeroEntries(A);
  case SKUA_MAT_DIAGONAL_SCALE: return MatDiagonalScale(A, v, v);
  case SKUA_MAT_SHIFT: return MatShift(A, 1);
  case SKUA_MAT_DIAGONAL_SET: return MatDiagonalSet(A, v, INSERT_VALUES);
  case SKUA_MAT_ZERO_ROWS: return MatZeroRows(A, 1, (PetscInt[]){0}, 1, NULL, NULL);
  case SKUA_MAT_COPY: return MatCopy(operand, A, SAME_NONZERO_PATTERN);
  case SKUA_MAT_NUMERIC_AB: return MultiplySamples(MATPRODUCT_AB, operand, A);
  case SKUA_MAT_NUMERIC_ATB: return MultiplySamples(MATPRODUCT_AtB, operand, A);
  case SKUA_MAT_NUMERIC_PTAP: return MultiplySamples(MATPRODUCT_PtAP, operand, A);
  case SKUA_MAT_PREALLOCATE_COO: return MatSetPreallocationCOO(A, 1, (PetscInt[]){0}, (PetscInt[]){0});
  default: return MatSetValuesCOO(A, (PetscScalar[]){1}, INSERT_VALUES);
  }
}

static PetscErrorCode Rehearse(SkuaMatCall call)
{
  PetscOptions none;
  Mat          A, operand;
  Vec          v;

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&none));
  PetscCall(CreateSample(none, &A));
  PetscCall(CreateSample(none, &operand));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, 1, (PetscScalar[]){1}, &v));
  rehearsals.current = (SkuaRehearsal){.is_done = PETSC_TRUE};
  PetscCall(Call(call, A, operand, v));
  rehearsals.current.state_rise         = A->hdr.state - rehearsals.state;
  rehearsals.current.nonzero_state_rise = A->nonzerostate - rehearsals.nonzero_state;
  rehearsals.known[call]                = rehearsals.current;
  PetscCall(VecDestroy(&v));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&operand));
  PetscCall(PetscOptionsDestroy(&none));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatRehearse(SkuaMatCall call, SkuaRehearsal *rehearsal)
{
  PetscFunctionBegin;
  if (!rehearsals.known[call].is_done) PetscCall(Rehearse(call));
  *rehearsal = rehearsals.known[call];
  PetscFunctionReturn(PETSC_SUCCESS);
}
