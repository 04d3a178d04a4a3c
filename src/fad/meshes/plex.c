/* Terms of finite elements on the cells and the boundary faces of a DMPlex, and their auxiliary fields. */
#include "fad/meshes/closures.h"
#include "fad/meshes/plex.h"

#include <petsc/private/dmimpl.h>

#define SKUA_QUADRATURE(name) SKUA_SCOPED_BY(SkuaQuadratureLeave) SkuaQuadrature name = {.points = 0}

static PetscErrorCode CheckMesh(DM dm)
{
  const MPI_Comm         comm = PetscObjectComm((PetscObject)dm);
  DMPlexInterpolatedFlag interpolated;
  PetscInt               dimension, embedding, fields;
  PetscSection           anchors;
  PetscBool              is_plex, is_rotated;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMPLEX, &is_plex));
  PetscCheck(is_plex, comm, PETSC_ERR_ARG_WRONG, "The DM is no DMPlex");
  PetscCall(DMGetNumFields(dm, &fields));
  PetscCheck(fields, comm, PETSC_ERR_ORDER, "The DM has no fields. Call DMSetField() and DMCreateDS() first");
  PetscCall(DMGetDimension(dm, &dimension));
  PetscCall(DMGetCoordinateDim(dm, &embedding));
  PetscCheck(dimension == embedding, comm, PETSC_ERR_SUP,
             "The mesh has %" PetscInt_FMT " dimensions in a space of %" PetscInt_FMT ". They must be equal", dimension, embedding);
  PetscCall(DMPlexIsInterpolatedCollective(dm, &interpolated));
  PetscCheck(interpolated != DMPLEX_INTERPOLATED_NONE && interpolated != DMPLEX_INTERPOLATED_PARTIAL, comm, PETSC_ERR_SUP,
             "The mesh lacks faces or edges. Call DMPlexInterpolate()");
  PetscCall(DMPlexGetAnchors(dm, &anchors, NULL));
  PetscCheck(!anchors, comm, PETSC_ERR_SUP, "The mesh has hanging nodes or other anchors, which are not supported");
  PetscCall(DMHasBasisTransform(dm, &is_rotated));
  PetscCheck(!is_rotated, comm, PETSC_ERR_SUP, "The DM has a basis transform, which is not supported");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountOwnUnknowns(DM dm, PetscInt *own, PetscInt *block_size)
{
  SKUA_VEC(v);

  PetscFunctionBegin;
  PetscCall(DMCreateGlobalVector(dm, &v));
  PetscCall(VecGetLocalSize(v, own));
  if (block_size) PetscCall(VecGetBlockSize(v, block_size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the term its table of the auxiliary fields that are on `fields`, if it reads any. */
static PetscErrorCode AttachAuxiliary(SkuaResidual r, DM fields, SkuaTerm *term)
{
  SKUA_HOST_SCOPED PetscInt *order = NULL, *unknowns = NULL;
  skua_tabulation *const     basis = &term->auxiliary.basis;
  DM                         dm;
  SKUA_QUADRATURE(rule);

  PetscFunctionBegin;
  if (!SkuaKernelIsForPlex(term->kernel) || !term->kernel->auxiliary) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaResidualGetPlex(r, &dm));
  PetscCall(SkuaQuadratureCreate(dm, (PetscBool)(term->kernel->shape.stencil == SKUA_PLEX_FACE), &rule));
  PetscCall(SkuaTabulateFields(fields, &rule, basis, &order));
  PetscCheck(basis->components == term->kernel->auxiliary, r->hdr.comm, PETSC_ERR_ARG_INCOMP,
             "%s reads %d auxiliary components, but the vector's DM has %d", term->kernel->name, term->kernel->auxiliary,
             basis->components);
  const size_t length = (size_t)term->mesh.sites * (size_t)basis->size;
  PetscCall(SkuaPlexListUnknowns(fields, term->mesh.sites, term->cells, basis->size, order, &unknowns));
  PetscCall(SkuaNodesLocalize(&r->auxiliary_nodes, 1, length, unknowns));
  PetscCall(SkuaFree(term->auxiliary.nodes));
  PetscCall(SkuaMallocCopy(r, length, unknowns, &term->auxiliary.nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Puts the fields of `like` on a clone of r's DM, which r keeps. `section` may be NULL for the one that those fields imply. */
static PetscErrorCode CreateAuxiliaryDM(SkuaResidual r, DM like, PetscSection section)
{
  DM *const clone = &r->plex->auxiliary;
  PetscInt  fields, own;
  PetscFE   fe;
  DM        dm;

  PetscFunctionBegin;
  PetscCall(SkuaResidualGetPlex(r, &dm));
  PetscCall(DMDestroy(clone));
  PetscCall(DMClone(dm, clone));
  PetscCall(DMGetNumFields(like, &fields));
  for (PetscInt f = 0; f < fields; f++) {
    PetscCall(SkuaPlexGetElement(like, f, &fe));
    PetscCall(DMSetField(*clone, f, NULL, (PetscObject)fe));
  }
  PetscCall(DMCreateDS(*clone));
  if (section) PetscCall(DMSetLocalSection(*clone, section));
  PetscCall(CountOwnUnknowns(*clone, &own, NULL));
  PetscCall(SkuaNodesDestroy(&r->auxiliary_nodes));
  PetscCall(SkuaNodesCreate(r->hdr.comm, own, &r->auxiliary_nodes));
  PetscCall(SkuaResidualResetWork(r));
  for (PetscInt t = 0; t < r->term_count; t++) PetscCall(AttachAuxiliary(r, *clone, &r->terms[t]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpAuxiliary(SkuaResidual r, Vec fields)
{
  PetscInt     all, unconstrained, own;
  PetscSection section;
  DM           dm, of_fields;

  PetscFunctionBegin;
  PetscCall(SkuaResidualGetPlex(r, &dm));
  PetscCall(VecGetDM(fields, &of_fields));
  PetscCheck(of_fields && of_fields->data == dm->data, r->hdr.comm, PETSC_ERR_ARG_WRONG,
             "The auxiliary vector must be from a DMClone() of the residual's DMPlex");
  PetscCall(CheckMesh(of_fields));
  PetscCall(DMGetLocalSection(of_fields, &section));
  PetscCall(PetscSectionGetStorageSize(section, &all));
  PetscCall(PetscSectionGetConstrainedStorageSize(section, &unconstrained));
  PetscCall(CountOwnUnknowns(of_fields, &own, NULL));
  int is_fit = all == unconstrained && own == fields->map->n;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_fit, 1, MPI_INT, MPI_LAND, r->hdr.comm));
  PetscCheck(is_fit, r->hdr.comm, PETSC_ERR_ARG_WRONG,
             "The auxiliary vector must be a global one, of a DM that has no essential conditions");
  PetscCall(CreateAuxiliaryDM(r, of_fields, section));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the term what its kernel needs to map the reference cell to each of its own. */
static PetscErrorCode SetGeometry(DM dm, const SkuaQuadrature *rule, const PetscInt sides[], SkuaTerm *term)
{
  SKUA_HOST_SCOPED PetscInt    *order       = NULL;
  SKUA_HOST_SCOPED PetscScalar *coordinates = NULL;
  SkuaLaunch *const             mesh        = &term->mesh;

  PetscFunctionBegin;
  PetscCall(SkuaTabulateCoordinates(dm, rule, &term->geometry, &order));
  PetscCall(SkuaPlexListCoordinates(dm, mesh->sites, term->cells, term->geometry.size, order, &coordinates));
  PetscCall(SkuaMallocCopy(dm, (size_t)mesh->sites * (size_t)term->geometry.size, coordinates, &mesh->coordinates));
  PetscCall(SkuaMallocCopy(dm, rule->points, rule->weights, &mesh->weights));
  if (!sides) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMallocCopy(dm, rule->sides * rule->dimension, rule->normals, &mesh->normals));
  PetscCall(SkuaMallocCopy(dm, mesh->sites, sides, &mesh->sides));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualAddPlex(SkuaResidual r, const SkuaKernel *kernel, const char label[], PetscInt value)
{
  SKUA_HOST_SCOPED PetscInt *order = NULL, *sides = NULL, *unknowns = NULL;
  DM                         dm;
  SKUA_TERM(term, kernel);
  SKUA_QUADRATURE(rule);

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCall(SkuaKernelCheck(kernel, SKUA_PLEX_CELL, r));
  PetscCheck(r->plex, r->hdr.comm, PETSC_ERR_ARG_INCOMP, "%s can only join a residual from SkuaResidualCreatePlex()", kernel->name);
  const PetscBool on_faces = (PetscBool)(kernel->shape.stencil == SKUA_PLEX_FACE);
  PetscCall(SkuaResidualGetPlex(r, &dm));
  PetscCall(SkuaQuadratureCreate(dm, on_faces, &rule));
  PetscCall(SkuaTabulateFields(dm, &rule, &term.basis, &order));
  PetscCheck(term.basis.dimension == kernel->shape.dimension && term.basis.components == kernel->shape.fields, r->hdr.comm,
             PETSC_ERR_ARG_INCOMP, "%s is for %d dimensions and %d components, but the DM's fields have %d and %d", kernel->name,
             kernel->shape.dimension, kernel->shape.fields, term.basis.dimension, term.basis.components);
  PetscCall(SkuaPlexChooseSites(dm, label, value, rule.shape, &term.mesh.sites, &term.cells, on_faces ? &sides : NULL));
  PetscCall(PetscStrallocpy(label, &term.label));
  term.mesh.label     = value;
  term.mesh.points    = (int)rule.points;
  term.mesh.data_size = kernel->data;
  PetscCall(SetGeometry(dm, &rule, sides, &term));
  const size_t data = (size_t)term.mesh.sites * (size_t)rule.points * (size_t)kernel->data;
  PetscCall(SkuaMalloc(r, data, &term.mesh.data));
  if (data) SkuaCallDevice(r, skua_clear((void *)term.mesh.data, data * sizeof(PetscScalar)));
  if (r->fields) PetscCall(AttachAuxiliary(r, r->plex->auxiliary, &term));
  PetscCall(SkuaPlexListUnknowns(dm, term.mesh.sites, term.cells, term.basis.size, order, &unknowns));
  PetscCall(SkuaResidualAppendTerm(r, &term, unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It has no terms yet. The caller destroys *r even after an error. */
static PetscErrorCode Create(DM dm, const SkuaKernel *kernel, SkuaResidual source, SkuaResidual *r)
{
  PetscInt own = 0, block_size = 1;
  MatType  type;

  PetscFunctionBegin;
  PetscCall(CheckMesh(dm));
  PetscCall(CountOwnUnknowns(dm, &own, &block_size));
  PetscCall(SkuaResidualCreateEmpty(PetscObjectComm((PetscObject)dm), kernel, source, own, 1, r));
  (*r)->block_size            = block_size;
  (*r)->ops->set_up_auxiliary = SetUpAuxiliary;
  PetscCall(DMGetMatType(dm, &type));
  PetscCall(PetscStrallocpy(type, &(*r)->matrix_type));
  PetscCall(SkuaResidualLinkPlex(*r, dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreatePlex(DM dm, const SkuaKernel *kernel, const char label[], PetscInt value, SkuaResidual *residual)
{
  PetscFunctionBegin;
  PetscCheck(dm && residual, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The DM or the residual's address is NULL");
  PetscCall(SkuaKernelCheck(kernel, SKUA_PLEX_CELL, NULL));
  *residual            = NULL;
  PetscErrorCode error = Create(dm, kernel, NULL, residual);
  if (!error) error = SkuaResidualAddPlex(*residual, kernel, label, value);
  if (error) PetscCall(SkuaResidualDestroy(residual));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualDerivePlex(SkuaResidual source, DM from, DM to, PetscBool coarser, SkuaResidual *r)
{
  PetscInt fields;

  PetscFunctionBegin;
  PetscCall(DMGetNumFields(to, &fields));
  if (!fields) PetscCall(DMCopyDisc(from, to));
  PetscCall(DMSetVecType(to, from->vectype)); /* PETSc passes on only the type of matrix */
  /* Grid sequencing does not say where a refined mesh came from. PETSc could then neither interpolate to it nor coarsen it. */
  if (!coarser && !to->coarseMesh) PetscCall(DMSetCoarseDM(to, from));
  PetscCall(Create(to, source->terms[0].kernel, source, r));
  for (const SkuaTerm *term = source->terms; term < source->terms + source->term_count; term++)
    PetscCall(SkuaResidualAddPlex(*r, term->kernel, term->label, term->mesh.label));
  if (!source->fields) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateAuxiliaryDM(*r, source->plex->auxiliary, NULL));
  /* PETSc interpolates cell by cell only between meshes that it knows to be nested. */
  const DM fine = (coarser ? source : *r)->plex->auxiliary, coarse = (coarser ? *r : source)->plex->auxiliary;
  PetscCall(DMSetCoarseDM(fine, coarse));
  PetscCall(SkuaResidualCreateTransfer(*r, source->plex->auxiliary, (*r)->plex->auxiliary, coarser));
  PetscCall(DMSetCoarseDM(fine, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
