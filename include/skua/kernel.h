/* What passes between Skua and a compiled residual. Programs only name a SkuaKernel; they have no use for its fields. */
#ifndef SKUA_KERNEL_H
#define SKUA_KERNEL_H

#include <skua/config.h>
#include <stddef.h>

/* Raised with any change to the structures below. They only grow at their ends, so a residual that was compiled for an earlier release
   still runs: 1 has no `repair`, and 2 none of what is marked "since 3". One from a later release is told to recompile. */
enum { SKUA_KERNEL_ABI = 3 };

typedef enum { SKUA_STAR, SKUA_BOX, SKUA_ELEMENT, SKUA_PLEX_CELL, SKUA_PLEX_FACE } SkuaStencil;

/* What a gradient is taken with respect to. */
typedef enum { SKUA_UNKNOWNS, SKUA_PARAMETERS, SKUA_AUXILIARY } SkuaVariable;

/* A site is a grid point or an element. It reads `fields` unknowns at each of its nodes.
   To a kernel for cells or faces, a site is a quadrature point: one node, with all components of the DM's fields. */
typedef struct {
  SkuaStencil stencil;
  int         dimension, width; /* the width is a grid's */
  int         nodes, fields, outputs, parameters;
} SkuaShape;

typedef struct {
  int   device, threads;
  void *stream;

  /* On the host. */
  const void        *constants;
  const skua_scalar *parameters;

  /* On the device. Arrays of unknowns hold this rank's, then its ghosts. */
  skua_index         sites;
  const skua_index  *nodes; /* of each site; negative for one beyond the boundary */
  const skua_scalar *u, *u_dot, *auxiliary, *data;
  int                auxiliary_size, data_size;
  skua_real          time, shift;
  skua_index         grid_size[3], corner[3], extent[3];

  /* A directional derivative is along `direction` and the parameter of this number; either may be absent. */
  const skua_scalar *direction;
  int                parameter;

  /* The outputs of each site; for a Jacobian, each with its derivatives. */
  skua_scalar *out;
  int          is_jacobian;

  /* A kernel that leaves a derivative infinite or NaN writes `number`, which is new for each launch, to this word on the device.
     The repair kernel follows with the same launch, and ends at once unless it finds that number there. */
  unsigned *needs_repair, number;

  /* Since 3. If the site `watched` names a neighbour outside its stencil, F writes that offset to `stray`, on the device, unless that is
   * NULL. */
  skua_index watched;
  int       *stray;

  /* The number of the first element, cell or face of this batch. `nodes`, `data`, `records` and `out` start there. */
  skua_index first_site;

  /* Where SKUA_RECORD() writes, or NULL; and how many numbers each site has there. */
  skua_scalar *records;
  int          record_size;

  /* An adjoint is a launch of the repair kernel. For each of a site's inputs of the kind `varied`, it gives the sum of the outputs'
     derivatives by that input. Each is weighted by its equation's entry of `direction`, or by 1 if that is NULL. */
  int          is_adjoint;
  SkuaVariable varied;
  int         *reads_constant; /* on the device, or NULL. SkuaAuxiliary() sets it, since its result has no derivative */

  /* For cells and faces. There, u, auxiliary, direction, coordinates and out hold *jets*: for each component, a row of values and then
     a row for the derivative along each axis of the reference cell. A row has a number for each site. u_dot has only rows of values. */
  int                points; /* of each cell or face */
  skua_index         label;
  const skua_scalar *coordinates;
  const skua_real   *weights, *normals; /* of the reference cell. The length of a face's normal is the measure that its weights lack */
  const skua_index  *sides;             /* which face of its cell each face is */
} SkuaLaunch;

/* Starts a kernel on the launch's stream, on this rank alone. Gives NULL, or why it failed, in text that the callee owns. */
typedef const char *SkuaRun(const SkuaLaunch *launch);

typedef struct {
  int         abi, index_bytes;
  const char *name, *(*backend)(void);
  SkuaShape   shape;
  size_t      constants_bytes;
  SkuaRun    *values, *directional, *jacobian, *repair;
  int         auxiliary, data; /* since 3, for cells and faces: the auxiliary components, and the numbers of each point's data */
  int         scalar_bytes;    /* since 3; those before have doubles */
} SkuaKernel;

#endif
