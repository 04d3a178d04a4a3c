#include "fad/meshes/tabulation.h"

enum { MOST_FIELDS = 31 }; /* as in PETSc's closures */

PetscErrorCode SkuaPlexGetElement(DM dm, PetscInt field, PetscFE *fe)
{
  PetscDualSpace dual;
  PetscObject    discretization;
  PetscInt       form_degree;
  DMLabel        region;

  PetscFunctionBegin;
  PetscCall(DMGetField(dm, field, &region, &discretization));
  PetscCheck(discretization && discretization->classid == PETSCFE_CLASSID, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Field %" PetscInt_FMT " has no PetscFE", field);
  PetscCheck(!region, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Field %" PetscInt_FMT " lives on a part of the mesh. Each must be defined on all cells", field);
  *fe = (PetscFE)discretization;
  PetscCall(PetscFEGetDualSpace(*fe, &dual));
  PetscCall(PetscDualSpaceGetDeRahm(dual, &form_degree));
  PetscCheck(form_degree == 0, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Field %" PetscInt_FMT " needs a Piola map, as H(div) and H(curl) do. That is not supported", field);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetElements(DM dm, PetscInt *count, PetscFE fe[MOST_FIELDS])
{
  PetscFunctionBegin;
  PetscCall(DMGetNumFields(dm, count));
  PetscCheck(*count > 0 && *count <= MOST_FIELDS, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The DM has %" PetscInt_FMT " fields, and needs 1 to %d. Call DMSetField() and DMCreateDS() first", *count, MOST_FIELDS);
  for (PetscInt f = 0; f < *count; f++) PetscCall(SkuaPlexGetElement(dm, f, &fe[f]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Places a rule for faces on one of the reference cell's, as PETSc does: from the face's first vertex, along its tangents. */
static PetscErrorCode PlaceOnSide(DM reference, PetscInt face, const PetscReal on_face[], PetscInt side, SkuaQuadrature *rule)
{
  const PetscInt   n      = rule->dimension;
  PetscReal *const normal = rule->normals + side * n;
  PetscReal        origin[3], map[9], determinant, outward = 0;

  PetscFunctionBegin;
  PetscCall(DMPlexComputeCellGeometryFEM(reference, face, NULL, origin, map, NULL, &determinant));
  for (PetscInt q = 0; q < rule->points; q++)
    for (PetscInt d = 0; d < n; d++) {
      PetscReal *const x = &rule->at[(side * rule->points + q) * n + d];

      *x = origin[d];
      for (PetscInt t = 0; t < n - 1; t++) *x += map[d * n + t] * (on_face[q * (n - 1) + t] + 1);
    }
  for (PetscInt d = 0; d < n; d++) {
    const PetscReal *next = &map[(d + 1) % n * n], *last = &map[(d + 2) % n * n];

    normal[d] = n == 1 ? 1 : n == 2 ? (d ? -next[0] : next[0]) : next[0] * last[1] - last[0] * next[1];
    outward += normal[d] * (origin[d] + 0.5); /* every reference cell has the point (-1/2, ..., -1/2) inside */
  }
  for (PetscInt d = 0; d < n && outward < 0; d++) normal[d] = -normal[d];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindRichest(DM dm, PetscBool on_faces, PetscFE *richest, PetscQuadrature *quadrature)
{
  PetscFE  fe[MOST_FIELDS] = {NULL};
  PetscInt count = 0, most = 0, points, components;

  PetscFunctionBegin;
  PetscCall(GetElements(dm, &count, fe));
  *richest = fe[0];
  for (PetscInt f = 0; f < count; f++) {
    PetscQuadrature own;

    PetscCall((on_faces ? PetscFEGetFaceQuadrature : PetscFEGetQuadrature)(fe[f], &own));
    if (!own) continue;
    PetscCall(PetscQuadratureGetData(own, NULL, &components, &points, NULL, NULL));
    if (components != 1 || points <= most) continue;
    most        = points;
    *richest    = fe[f];
    *quadrature = own;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaQuadratureCreate(DM dm, PetscBool on_faces, SkuaQuadrature *rule)
{
  const PetscReal one = 1, *points = &one, *weights = &one;
  const PetscInt *faces;
  PetscQuadrature quadrature = NULL;
  PetscDualSpace  dual;
  PetscFE         fe = NULL;
  DM              reference;

  PetscFunctionBegin;
  PetscCall(FindRichest(dm, on_faces, &fe, &quadrature));
  PetscCall(PetscFEGetDualSpace(fe, &dual));
  PetscCall(PetscDualSpaceGetDM(dual, &reference));
  PetscCall(DMGetDimension(reference, &rule->dimension));
  PetscCall(DMPlexGetCellType(reference, 0, &rule->shape));
  rule->sides = rule->points = 1;
  if (!on_faces || rule->dimension > 1) { /* the face of a segment is one point */
    PetscCheck(quadrature, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "No field has a scalar quadrature for its %s",
               on_faces ? "faces" : "cells");
    PetscCall(PetscQuadratureGetData(quadrature, NULL, NULL, &rule->points, &points, &weights));
  }
  if (on_faces) PetscCall(DMPlexGetConeSize(reference, 0, &rule->sides));
  PetscCall(PetscMalloc1(rule->sides * rule->points * rule->dimension, &rule->at));
  PetscCall(PetscMalloc1(rule->points, &rule->weights));
  PetscCall(PetscArraycpy(rule->weights, weights, rule->points));
  if (!on_faces) {
    PetscCall(PetscArraycpy(rule->at, points, rule->points * rule->dimension));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCheck(rule->dimension < 3 || rule->shape == DM_POLYTOPE_TETRAHEDRON || rule->shape == DM_POLYTOPE_HEXAHEDRON, PETSC_COMM_SELF,
             PETSC_ERR_SUP, "Terms on faces need tetrahedra or hexahedra, not a %s", DMPolytopeTypes[rule->shape]);
  PetscCall(PetscMalloc1(rule->sides * rule->dimension, &rule->normals));
  PetscCall(DMPlexGetCone(reference, 0, &faces));
  for (PetscInt side = 0; side < rule->sides; side++) PetscCall(PlaceOnSide(reference, faces[side], points, side, rule));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaQuadratureLeave(SkuaQuadrature *rule)
{
  SkuaHostLeave(&rule->at);
  SkuaHostLeave(&rule->weights);
  SkuaHostLeave(&rule->normals);
}

/* Place k in the jet of a function's component c, at point p of all sides. */
static PetscReal JetOf(PetscTabulation T, PetscInt p, PetscInt function, PetscInt c, PetscInt k)
{
  const size_t at = ((size_t)p * (size_t)T->Nb + (size_t)function) * (size_t)T->Nc + (size_t)c;

  return k ? T->T[1][at * (size_t)T->cdim + (size_t)k - 1] : T->T[0][at];
}

static PetscErrorCode FindComponent(PetscTabulation T, PetscInt function, PetscInt *component)
{
  PetscReal largest = 0, total = 0;

  PetscFunctionBegin;
  *component = 0;
  for (PetscInt c = 0; c < T->Nc; c++) {
    PetscReal size = 0;

    for (PetscInt p = 0; p < T->Np; p++)
      for (PetscInt k = 0; k <= T->cdim; k++) size += PetscAbsReal(JetOf(T, p, function, c, k));
    total += size;
    if (size > largest) *component = c;
    largest = PetscMax(largest, size);
  }
  PetscCheck(total - largest <= PETSC_SMALL * (1 + largest), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Function %" PetscInt_FMT " of a PetscFE has several components. Each must have one, as Lagrange elements do", function);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A tabulation on the host, while its fields are added. */
typedef struct {
  skua_tabulation tables;
  PetscInt       *order, functions, components; /* the last two so far */
} Draft;

static void LeaveDraft(Draft *draft)
{
  SkuaHostLeave(&draft->tables.first);
  SkuaHostLeave(&draft->tables.by_function);
  SkuaHostLeave(&draft->tables.by_point);
  SkuaHostLeave(&draft->order);
}

static PetscErrorCode AddField(PetscTabulation T, Draft *draft)
{
  skua_tabulation *const     to  = &draft->tables;
  const PetscInt             jet = to->dimension + 1, in_closure = draft->functions;
  SKUA_HOST_SCOPED PetscInt *component = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(T->Nb, &component));
  for (PetscInt b = 0; b < T->Nb; b++) PetscCall(FindComponent(T, b, &component[b]));
  for (PetscInt c = 0; c < T->Nc; c++, draft->components++) {
    for (PetscInt b = 0; b < T->Nb; b++) {
      if (component[b] != c) continue;
      const PetscInt i = draft->functions++;
      draft->order[i]  = in_closure + b;
      for (PetscInt p = 0; p < T->Np; p++)
        for (PetscInt k = 0; k < jet; k++)
          to->by_function[(p * jet + k) * to->size + i] =
              to->by_point[((p / to->points * to->size + i) * jet + k) * to->points + p % to->points] = JetOf(T, p, b, c, k);
    }
    to->first[draft->components + 1] = draft->functions;
    to->most                         = PetscMax(to->most, (int)(draft->functions - to->first[draft->components]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Tabulate(PetscInt count, const PetscFE fe[], const SkuaQuadrature *rule, skua_tabulation *basis, PetscInt **order)
{
  SKUA_SCOPED_BY(LeaveDraft) Draft draft = {.tables = {.dimension = (int)rule->dimension, .points = (int)rule->points}};
  skua_tabulation *const           host  = &draft.tables;
  PetscInt                         size, components, length;

  PetscFunctionBegin;
  for (PetscInt f = 0; f < count; f++) {
    PetscCall(PetscFEGetDimension(fe[f], &size));
    PetscCall(PetscFEGetNumComponents(fe[f], &components));
    host->size += (int)size;
    host->components += (int)components;
  }
  PetscCall(PetscIntCast((PetscInt64)rule->sides * rule->points * (rule->dimension + 1) * host->size, &length));
  PetscCall(PetscCalloc1(host->components + 1, &host->first));
  PetscCall(PetscMalloc1(length, &host->by_function));
  PetscCall(PetscMalloc1(length, &host->by_point));
  PetscCall(PetscMalloc1(host->size, &draft.order));
  for (PetscInt f = 0; f < count; f++) {
    PetscTabulation T;

    PetscCall(PetscFECreateTabulation(fe[f], 1, rule->sides * rule->points, rule->at, 1, &T));
    const PetscErrorCode error = AddField(T, &draft);
    PetscCall(PetscTabulationDestroy(&T));
    PetscCall(error);
  }
  SkuaTabulationLeave(basis);
  *basis = (skua_tabulation){host->dimension, host->points, host->components, host->size, host->most, NULL, NULL, NULL};
  PetscCall(SkuaMallocCopy(NULL, host->components + 1, host->first, &basis->first));
  PetscCall(SkuaMallocCopy(NULL, length, host->by_function, &basis->by_function));
  PetscCall(SkuaMallocCopy(NULL, length, host->by_point, &basis->by_point));
  *order      = draft.order;
  draft.order = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTabulateFields(DM dm, const SkuaQuadrature *rule, skua_tabulation *basis, PetscInt **order)
{
  PetscFE  fe[MOST_FIELDS] = {NULL};
  PetscInt count           = 0;

  PetscFunctionBegin;
  PetscCall(GetElements(dm, &count, fe));
  PetscCall(Tabulate(count, fe, rule, basis, order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Coordinates that have no PetscFE are those of the vertices. */
PetscErrorCode SkuaTabulateCoordinates(DM dm, const SkuaQuadrature *rule, skua_tabulation *basis, PetscInt **order)
{
  PetscObject own = NULL;
  PetscInt    fields;
  PetscFE     fe;
  DM          of_coordinates;

  PetscFunctionBegin;
  PetscCall(DMGetCoordinateDM(dm, &of_coordinates));
  PetscCall(DMGetNumFields(of_coordinates, &fields));
  if (fields) PetscCall(DMGetField(of_coordinates, 0, NULL, &own));
  if (own && own->classid == PETSCFE_CLASSID) {
    PetscCall(PetscObjectReference(own));
    fe = (PetscFE)own;
  } else PetscCall(PetscFECreateLagrangeByCell(PETSC_COMM_SELF, rule->dimension, rule->dimension, rule->shape, 1, PETSC_DETERMINE, &fe));
  const PetscErrorCode error = Tabulate(1, &fe, rule, basis, order);
  PetscCall(PetscFEDestroy(&fe));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
