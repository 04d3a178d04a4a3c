/* For a residual file that calls a sparse grid's surrogate. It includes this in place of <skua/residual.h>. The program makes the
   surrogate with SkuaGridCreateSurrogate(), and passes it as a member of the residual's constants. docs/grids.md has an example. */
#ifndef SKUA_SURROGATE_H
#define SKUA_SURROGATE_H

#include <skua/residual.h>
#include <skua/shapes.h>

typedef struct SkuaSurrogateData *SkuaSurrogate;

/* The value of f, with the derivatives that the chain rule gives it from those of its coordinate x. */
SKUA_FN Fad SkuaChainFactor(skua_tangent f, const skua_axis *axis, Fad x)
{
  return f.value + f.slope * axis->scale * (x - SkuaValue(x));
}

SKUA_FN Fad SkuaSumLocalTerms(SkuaSurrogate s, int output, const Fad x[])
{
  const skua_sparse_basis *basis = &s->sparse;
  Fad                      sum   = 0.0;

  for (skua_index term = 0; term < basis->terms.count; term++) {
    Fad     product = 1.0;
    int64_t key = 0, keys = 1;

    for (int64_t k = 0; k < basis->terms.width && basis->terms.slot[k * basis->terms.count + term] >= 0; k++) {
      const skua_group *tier   = basis->tier + basis->terms.slot[k * basis->terms.count + term];
      const skua_axis  *axis   = s->axis + tier->axis;
      skua_index        number = 0;

      product *= SkuaChainFactor(skua_tier_at(tier, skua_canonical(axis, SkuaValue(x[tier->axis])), true, &number), axis, x[tier->axis]);
      key = key * tier->count + number;
      keys *= tier->count;
    }
    const int64_t column = skua_term_column(basis, term, key, keys);
    if (column >= 0) sum += product * s->coefficient[column * s->outputs + output];
  }
  return sum;
}

/* The factor in a slot of the dense basis, or for a wave its angle. */
SKUA_FN Fad SkuaDenseFactor(SkuaSurrogate s, skua_index slot, const Fad x[])
{
  const skua_dense_basis *basis = &s->dense;
  const skua_group       *group = skua_group_of(basis, slot);
  const skua_axis        *axis  = s->axis + group->axis;
  const skua_real         at    = skua_canonical(axis, SkuaValue(x[group->axis]));
  const skua_index        k     = slot - group->slot;
  skua_tangent            f;

  if (group->shape == SKUA_WAVE) f = skua_wave_angle(group, at);
  else if (group->shape == SKUA_LAGRANGE) f = skua_lagrange_at(basis, group, skua_lagrange_start(basis, group, at), k, at);
  else if (group->shape != SKUA_NEWTON) f = skua_piece(group, k, at);
  else {
    f = skua_make_tangent(basis->weight[k], 0);
    for (skua_index q = 0; q <= k; q++) f = skua_newton_step(f, basis->node[q], at);
  }
  return SkuaChainFactor(f, axis, x[group->axis]);
}

SKUA_FN Fad SkuaSumDenseTerms(SkuaSurrogate s, int output, const Fad x[])
{
  const skua_dense_basis *basis       = &s->dense;
  const skua_scalar      *coefficient = s->coefficient + output;
  Fad                     sum         = 0.0;

  for (int64_t f = 0, term = 0; f < basis->functions; f++)
    for (; term < (basis->first_term ? basis->first_term[f + 1] : f + 1); term++) {
      Fad product = basis->first_term ? basis->term_weight[term] : 1, angle = 0.0;

      for (int64_t k = 0; k < basis->terms.width && basis->terms.slot[k * basis->terms.count + term] >= 0; k++) {
        const Fad factor = SkuaDenseFactor(s, basis->terms.slot[k * basis->terms.count + term], x);

        if (basis->is_complex) angle += factor;
        else product *= factor;
      }
      if (basis->is_complex) sum += cos(angle) * coefficient[2 * f * s->outputs] + sin(angle) * coefficient[(2 * f + 1) * s->outputs];
      else sum += product * coefficient[f * s->outputs];
    }
  return sum;
}

/* Output number `output` of the surrogate at the point `x`, which has a coordinate for each of the grid's axes. Derivatives flow through
   it. It gives NaN if the surrogate is NULL or has no such output, if it is from another release of Skua than this header, or if the
   point is one that SkuaGridEvaluate() would refuse. The surrogate stays the program's. */
SKUA_FN Fad SkuaSurrogateAt(SkuaSurrogate s, int output, const Fad x[])
{
  bool is_valid = s && s->version == SKUA_BASIS_VERSION && output >= 0 && output < s->outputs;

  for (skua_index j = 0; is_valid && j < s->dimension; j++)
    is_valid = SkuaValue(x[j]) >= s->axis[j].lowest && SkuaValue(x[j]) <= s->axis[j].highest;
  if (!is_valid) return (skua_scalar)NAN * x[0];
  return s->is_local ? SkuaSumLocalTerms(s, output, x) : SkuaSumDenseTerms(s, output, x);
}

#endif
