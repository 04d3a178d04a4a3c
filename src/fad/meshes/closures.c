#include "fad/meshes/closures.h"

#include <petsc/private/sectionimpl.h>

/* Sets owned[p] for each point of the chart: 1 for a cell that this rank owns, and for a face, how many cells it has on all ranks. */
static PetscErrorCode CountOwners(DM dm, PetscInt chart, PetscInt owned[])
{
  SKUA_HOST_SCOPED PetscInt *everywhere = NULL;
  const PetscInt            *leaves, *faces;
  PetscInt                   first, end, roots, leaf_count, sides;
  PetscSF                    sf;

  PetscFunctionBegin;
  PetscCall(DMPlexGetHeightStratum(dm, 0, &first, &end));
  PetscCall(DMGetPointSF(dm, &sf));
  PetscCall(PetscSFGetGraph(sf, &roots, &leaf_count, &leaves, NULL));
  for (PetscInt cell = first; cell < end; cell++) owned[cell] = 1;
  for (PetscInt k = 0; k < leaf_count && roots >= 0; k++) owned[leaves ? leaves[k] : k] = 0;
  for (PetscInt cell = first; cell < end; cell++) {
    PetscCall(DMPlexGetConeSize(dm, cell, &sides));
    PetscCall(DMPlexGetCone(dm, cell, &faces));
    for (PetscInt side = 0; side < sides; side++) owned[faces[side]] += owned[cell];
  }
  if (roots < 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(chart + 1, &everywhere));
  PetscCall(PetscArraycpy(everywhere, owned, chart));
  PetscCall(PetscSFReduceBegin(sf, MPIU_INT, owned, everywhere, MPI_SUM));
  PetscCall(PetscSFReduceEnd(sf, MPIU_INT, owned, everywhere, MPI_SUM));
  PetscCall(PetscSFBcastBegin(sf, MPIU_INT, everywhere, everywhere, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, MPIU_INT, everywhere, everywhere, MPI_REPLACE));
  for (PetscInt p = 0; p < chart; p++)
    if (p < first || p >= end) owned[p] = everywhere[p];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MarkChosen(DM dm, const char label[], PetscInt value, PetscInt chart, char is_chosen[])
{
  const PetscInt *points;
  PetscInt        count;
  PetscBool       exists;
  IS              stratum;

  PetscFunctionBegin;
  for (PetscInt p = 0; p < chart; p++) is_chosen[p] = (char)!label;
  if (!label) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMHasLabel(dm, label, &exists));
  if (!exists) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMGetStratumIS(dm, label, value, &stratum));
  if (!stratum) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetLocalSize(stratum, &count));
  PetscCall(ISGetIndices(stratum, &points));
  for (PetscInt k = 0; k < count; k++) is_chosen[points[k]] = 1;
  PetscCall(ISRestoreIndices(stratum, &points));
  PetscCall(ISDestroy(&stratum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPlexChooseSites(DM dm, const char label[], PetscInt value, DMPolytopeType shape, PetscInt *count, PetscInt **cells,
                                   PetscInt **sides)
{
  enum { CHOSEN, INSIDE, MISSHAPEN, COUNTS };
  const MPI_Comm             comm      = PetscObjectComm((PetscObject)dm);
  SKUA_HOST_SCOPED PetscInt *owned     = NULL;
  SKUA_HOST_SCOPED char     *is_chosen = NULL;
  PetscInt                   chart, first, end, found[COUNTS] = {0, 0, 0};

  PetscFunctionBegin;
  PetscCall(DMPlexGetChart(dm, NULL, &chart));
  chart = PetscMax(chart, 0);
  PetscCall(PetscCalloc1(chart + 1, &owned));
  PetscCall(PetscCalloc1(chart + 1, &is_chosen));
  PetscCall(CountOwners(dm, chart, owned));
  PetscCall(MarkChosen(dm, label, value, chart, is_chosen));
  PetscCall(PetscMalloc1(chart + 1, cells));
  if (sides) PetscCall(PetscMalloc1(chart + 1, sides));
  PetscCall(DMPlexGetHeightStratum(dm, 0, &first, &end));
  for (PetscInt cell = first; cell < end; cell++) {
    const PetscInt *candidates = &cell;
    PetscInt        size       = 1;
    DMPolytopeType  own_shape;

    if (!owned[cell]) continue;
    if (sides) PetscCall(DMPlexGetConeSize(dm, cell, &size));
    if (sides) PetscCall(DMPlexGetCone(dm, cell, &candidates));
    PetscCall(DMPlexGetCellType(dm, cell, &own_shape));
    found[MISSHAPEN] += own_shape != shape;
    for (PetscInt k = 0; k < size; k++) {
      if (!is_chosen[candidates[k]]) continue;
      found[INSIDE] += label && owned[candidates[k]] > 1;
      if (owned[candidates[k]] > 1) continue;
      if (sides) (*sides)[found[CHOSEN]] = k;
      (*cells)[found[CHOSEN]++] = cell;
    }
  }
  *count = found[CHOSEN];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, COUNTS, MPIU_INT, MPI_MAX, comm));
  PetscCheck(!found[MISSHAPEN], comm, PETSC_ERR_SUP,
             "The PetscFE is for a %s, and the mesh has other cells. For several shapes, use SkuaResidualAddElements()",
             DMPolytopeTypes[shape]);
  PetscCheck(!found[INSIDE], comm, PETSC_ERR_ARG_WRONG,
             "Value %" PetscInt_FMT
             " of the label \"%s\" has faces inside the mesh. If it is from DMPlexMarkBoundaryFaces(), call that before DMPlexDistribute()",
             value, label);
  PetscCheck(found[CHOSEN] || !label, comm, PETSC_ERR_ARG_WRONG, "The DM has no %s with the value %" PetscInt_FMT " in a label \"%s\"",
             sides ? "faces" : "cells", value, label);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The star forest of the DM's section leaves out the entries that have essential values. */
PetscErrorCode SkuaPlexNumberEntries(DM dm, PetscInt *length, PetscInt **numbers)
{
  SKUA_HOST_SCOPED PetscInt *own = NULL;
  PetscSection               section;
  PetscInt                   count, end;
  PetscSF                    sf;

  PetscFunctionBegin;
  PetscCall(DMGetGlobalSection(dm, &section));
  PetscCall(PetscSectionGetConstrainedStorageSize(section, &count));
  PetscCallMPI(MPI_Scan(&count, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)dm)));
  PetscCall(DMGetLocalSection(dm, &section));
  PetscCall(PetscSectionGetStorageSize(section, length));
  PetscCall(PetscMalloc1(count + 1, &own));
  PetscCall(PetscMalloc1(*length + 1, numbers));
  for (PetscInt i = 0; i < count; i++) own[i] = end - count + i;
  for (PetscInt i = 0; i < *length; i++) (*numbers)[i] = -1;
  PetscCall(DMGetSectionSF(dm, &sf));
  PetscCall(PetscSFBcastBegin(sf, MPIU_INT, own, *numbers, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, MPIU_INT, own, *numbers, MPI_REPLACE));
  for (PetscInt i = 0, k = 0; i < *length; i++)
    if ((*numbers)[i] < 0) (*numbers)[i] = -1 - k++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPlexListUnknowns(DM dm, PetscInt count, const PetscInt cells[], PetscInt size, const PetscInt order[],
                                    PetscInt **unknowns)
{
  SKUA_HOST_SCOPED PetscInt *numbers = NULL;
  PetscSection               section;
  PetscInt                   length, found, *entries;

  PetscFunctionBegin;
  PetscCall(SkuaPlexNumberEntries(dm, &length, &numbers));
  PetscCall(DMGetLocalSection(dm, &section));
  PetscCall(PetscIntCast((PetscInt64)count * size, &length));
  PetscCall(PetscMalloc1(length, unknowns));
  for (PetscInt c = 0; c < count; c++) {
    PetscCall(DMPlexGetClosureIndices(dm, section, section, cells[c], PETSC_FALSE, &found, &entries, NULL, NULL));
    const PetscInt in_closure = found;
    for (PetscInt i = 0; i < size && in_closure == size; i++) {
      const PetscInt entry = entries[order[i]];

      (*unknowns)[c * size + i] = numbers[entry < 0 ? -1 - entry : entry];
    }
    PetscCall(DMPlexRestoreClosureIndices(dm, section, section, cells[c], PETSC_FALSE, &found, &entries, NULL, NULL));
    PetscCheck(in_closure == size, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
               "Cell %" PetscInt_FMT " has %" PetscInt_FMT " unknowns, but the PetscFEs have %" PetscInt_FMT ". Is the mesh interpolated?",
               cells[c], in_closure, size);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPlexListCoordinates(DM dm, PetscInt count, const PetscInt cells[], PetscInt size, const PetscInt order[],
                                       PetscScalar **coordinates)
{
  PetscSection section;

  PetscFunctionBegin;
  PetscCall(DMGetCoordinatesLocalSetUp(dm));
  PetscCall(DMGetCoordinateSection(dm, &section));
  PetscCheck(!section->clHash, PETSC_COMM_SELF, PETSC_ERR_SUP, "The coordinates have a closure permutation, which is not supported");
  PetscCall(PetscMalloc1((size_t)count * (size_t)size, coordinates));
  for (PetscInt c = 0; c < count; c++) {
    const PetscScalar *array;
    PetscScalar       *closure = NULL;
    PetscBool          is_discontinuous;
    PetscInt           found;

    PetscCall(DMPlexGetCellCoordinates(dm, cells[c], &is_discontinuous, &found, &array, &closure));
    const PetscInt in_closure = found;
    for (PetscInt i = 0; i < size && in_closure == size; i++) (*coordinates)[(size_t)c * (size_t)size + (size_t)i] = closure[order[i]];
    PetscCall(DMPlexRestoreCellCoordinates(dm, cells[c], &is_discontinuous, &found, &array, &closure));
    PetscCheck(in_closure == size, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
               "Cell %" PetscInt_FMT " has %" PetscInt_FMT " coordinates, but their PetscFE has %" PetscInt_FMT, cells[c], in_closure,
               size);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
