/* The settings that have a number for each axis: the box, weights and limits. */
#include "grid/impl.h"

PetscErrorCode SkuaGridSetBox(SkuaGrid grid, const PetscReal lower[], const PetscReal upper[])
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCheck(!lower == !upper, grid->hdr.comm, PETSC_ERR_ARG_NULL, "A box needs both its lower and its upper corner");
  PetscCheck(!lower || grid->dimension, grid->hdr.comm, PETSC_ERR_ORDER, "Set the dimension before the box");
  for (PetscInt j = 0; lower && j < grid->dimension; j++) {
    const PetscReal width = upper[j] - lower[j];

    PetscCheck(width > 0 && isfinite(width) && isfinite(2 / width) && isfinite(upper[j] + lower[j]), grid->hdr.comm,
               PETSC_ERR_ARG_OUTOFRANGE, "The box is empty or not finite: axis %" PetscInt_FMT " goes from %g to %g", j, (double)lower[j],
               (double)upper[j]);
  }
  PetscCall(SkuaGridReset(grid));
  PetscCall(PetscFree2(grid->lower, grid->upper));
  grid->lower = grid->upper = NULL;
  if (!lower) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc2(grid->dimension, &grid->lower, grid->dimension, &grid->upper));
  PetscCall(PetscArraycpy(grid->lower, lower, grid->dimension));
  PetscCall(PetscArraycpy(grid->upper, upper, grid->dimension));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetNormal(SkuaGrid grid, const PetscReal mean[], const PetscReal deviation[])
{
  SKUA_HOST_SCOPED PetscReal *corners = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCheck(grid->rule.kind == SKUA_GAUSS_HERMITE, grid->hdr.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Normal inputs need the rule gauss-hermite, and the grid has %s", grid->hdr.type_name);
  PetscCheck(grid->dimension, grid->hdr.comm, PETSC_ERR_ORDER, "Set the dimension before the means and deviations");
  PetscCheck(mean && deviation, grid->hdr.comm, PETSC_ERR_ARG_NULL, "The means or the deviations are NULL");
  PetscCall(PetscMalloc1(2 * (size_t)grid->dimension, &corners));
  PetscReal *lower = corners, *upper = corners + grid->dimension;
  for (PetscInt j = 0; j < grid->dimension; j++) {
    lower[j] = mean[j] - M_SQRT2 * deviation[j];
    upper[j] = mean[j] + M_SQRT2 * deviation[j];
    PetscCheck(lower[j] < upper[j] && isfinite(upper[j] - lower[j]), grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
               "Axis %" PetscInt_FMT " has the mean %g and the deviation %g. Both must be finite, and the deviation positive and not lost "
               "beside the mean",
               j, (double)mean[j], (double)deviation[j]);
  }
  PetscCall(SkuaGridSetBox(grid, lower, upper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetIntegers(SkuaGrid grid, const char *name, const PetscInt given[], PetscInt least, PetscInt **setting)
{
  PetscInt *copy = NULL;

  PetscFunctionBegin;
  PetscCheck(!given || grid->dimension, grid->hdr.comm, PETSC_ERR_ORDER, "Set the dimension before the %ss", name);
  for (PetscInt j = 0; given && j < grid->dimension; j++)
    PetscCheck(given[j] >= least, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
               "The %s of axis %" PetscInt_FMT " is %" PetscInt_FMT ", and must be %" PetscInt_FMT " or more", name, j, given[j], least);
  if (given) PetscCall(PetscMalloc1(grid->dimension, &copy));
  if (given) PetscCall(PetscArraycpy(copy, given, grid->dimension));
  PetscCall(PetscFree(*setting));
  *setting = copy;
  PetscCall(SkuaGridReset(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetAxisWeights(SkuaGrid grid, const PetscInt weights[])
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCall(SetIntegers(grid, "weight", weights, 1, &grid->axis_weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetLevelLimits(SkuaGrid grid, const PetscInt limits[])
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCall(SetIntegers(grid, "level limit", limits, -1, &grid->level_limits));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscInt SkuaGridLeastWeight(SkuaGrid grid)
{
  PetscInt least = SkuaGridAxisWeight(grid, 0);

  for (PetscInt j = 1; grid->axis_weights && j < grid->dimension; j++) least = PetscMin(least, grid->axis_weights[j]);
  return least;
}

enum { LOWER, UPPER, MEAN, DEVIATION, WEIGHTS, LIMITS, OPTIONS };

static const struct {
  const char *name, *help, *function;
} options[OPTIONS] = {{"-skua_grid_lower", "The box's lower corner", "SkuaGridSetBox"},
                      {"-skua_grid_upper", "The box's upper corner", "SkuaGridSetBox"},
                      {"-skua_grid_mean", "The means of normal inputs", "SkuaGridSetNormal"},
                      {"-skua_grid_deviation", "Their standard deviations", "SkuaGridSetNormal"},
                      {"-skua_grid_axis_weights", "What a level of each axis costs", "SkuaGridSetAxisWeights"},
                      {"-skua_grid_level_limits", "The highest level of each axis, or -1", "SkuaGridSetLevelLimits"}};

/* What an option that is not given leaves on axis j. */
static PetscReal Present(SkuaGrid grid, int option, PetscInt j)
{
  const PetscReal a = grid->lower ? grid->lower[j] : grid->rule.kind == SKUA_FOURIER ? 0 : -1, b = grid->upper ? grid->upper[j] : 1;

  return option == LOWER ? a : option == UPPER ? b : option == MEAN ? (a + b) / 2 : (b - a) / sqrt(8);
}

/* One number stands for all axes. The caller frees them. */
static PetscErrorCode ReadNumbers(SkuaGrid grid, int option, PetscReal **numbers)
{
  const PetscInt d     = grid->dimension;
  PetscInt       count = d + 1;
  PetscBool      given;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, numbers));
  PetscCall(PetscOptionsHasName(grid->hdr.options, grid->hdr.prefix, options[option].name, &given));
  PetscCall(PetscOptionsGetRealArray(grid->hdr.options, grid->hdr.prefix, options[option].name, *numbers, &count, NULL));
  PetscCheck(!given || count == 1 || count == d, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
             "%s takes one number, or one for each of the %" PetscInt_FMT " axes", options[option].name, d);
  for (PetscInt j = given ? count : 0; j < d; j++) (*numbers)[j] = given ? (*numbers)[0] : Present(grid, option, j);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadPair(SkuaGrid grid, int option, PetscErrorCode (*set)(SkuaGrid, const PetscReal[], const PetscReal[]))
{
  SKUA_HOST_SCOPED PetscReal *first = NULL, *second = NULL;

  PetscFunctionBegin;
  PetscCall(ReadNumbers(grid, option, &first));
  PetscCall(ReadNumbers(grid, option + 1, &second));
  PetscCall(set(grid, first, second));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadIntegers(SkuaGrid grid, int option, PetscErrorCode (*set)(SkuaGrid, const PetscInt[]))
{
  SKUA_HOST_SCOPED PetscReal *numbers  = NULL;
  SKUA_HOST_SCOPED PetscInt  *integers = NULL;

  PetscFunctionBegin;
  PetscCall(ReadNumbers(grid, option, &numbers));
  PetscCall(PetscMalloc1(grid->dimension + 1, &integers));
  for (PetscInt j = 0; j < grid->dimension; j++) {
    PetscCheck(numbers[j] == rint(numbers[j]) && fabs(numbers[j]) < (PetscReal)PETSC_MAX_INT, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
               "%s takes whole numbers that fit PetscInt, and %g is none", options[option].name, (double)numbers[j]);
    integers[j] = (PetscInt)numbers[j];
  }
  PetscCall(set(grid, integers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetAxesFromOptions(SkuaGrid grid)
{
  PetscBool given[OPTIONS];
  char      unused[2];

  PetscFunctionBegin;
  PetscOptionsBegin(grid->hdr.comm, grid->hdr.prefix, "A sparse grid's axes", "SkuaGrid"); /* for -help */
  for (int k = 0; k < OPTIONS; k++)
    PetscCall(PetscOptionsString(options[k].name, options[k].help, options[k].function, "", unused, sizeof(unused), NULL));
  PetscOptionsEnd();
  for (int k = 0; k < OPTIONS; k++) PetscCall(PetscOptionsHasName(grid->hdr.options, grid->hdr.prefix, options[k].name, &given[k]));
  if (given[LOWER] || given[UPPER]) PetscCall(ReadPair(grid, LOWER, SkuaGridSetBox));
  if (given[MEAN] || given[DEVIATION]) PetscCall(ReadPair(grid, MEAN, SkuaGridSetNormal));
  if (given[WEIGHTS]) PetscCall(ReadIntegers(grid, WEIGHTS, SkuaGridSetAxisWeights));
  if (given[LIMITS]) PetscCall(ReadIntegers(grid, LIMITS, SkuaGridSetLevelLimits));
  PetscFunctionReturn(PETSC_SUCCESS);
}
