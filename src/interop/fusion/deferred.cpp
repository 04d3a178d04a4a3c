#include "interop/fusion/deferred.hpp"
#include "interop/layout/layout.hpp"

#include <algorithm>

using namespace skua;

KnownDot skua::known_dot;

namespace {

Product product;
Batch   waiting;
Index   waiting_length = 0;
bool    fusion_allowed = true;

bool overlap(const double *a, int64_t a_length, const double *b, int64_t b_length)
{
  const auto p = reinterpret_cast<uintptr_t>(a), q = reinterpret_cast<uintptr_t>(b);
  return a && b && p < q + b_length * sizeof(double) && q < p + a_length * sizeof(double);
}

// Entry i of every array belongs to one thread. That keeps the operations in order, unless two arrays overlap with an
// offset, as sub-vectors can.
bool overlap_with_offset(const double *a, const double *b, Index n) { return a != b && overlap(a, n, b, n); }

bool clashes_with_waiting(const double *array)
{
  const auto overlaps = [&](const double *other) { return overlap_with_offset(array, other, waiting_length); };
  return std::any_of(waiting.operations, waiting.operations + waiting.count, [&](const skua_operation &operation) {
    return overlaps(operation.out) || std::any_of(operation.in, operation.in + SKUA_MOST_INPUTS, overlaps);
  });
}

bool can_join(Index n, const double *const *arrays, int count)
{
  return n == waiting_length && std::none_of(arrays, arrays + count, clashes_with_waiting);
}

Batch take()
{
  const Batch batch = waiting;
  waiting.count     = 0;
  return batch;
}

// Where the product's latest result goes.
double *&latest(Product &p)
{
  return p.then.last.out ? p.then.last.out : p.then.scaled ? p.then.scaled : p.then.first.out ? p.then.first.out : p.y;
}

// The epilogue loads all its inputs before its first store, while other rows still read x.
bool is_safe(const Product &p, const skua_operation &operation, int chained)
{
  const Index     n         = p.A->rows;
  const Epilogue &e         = p.then;
  const auto      clash     = [&](const double *other) { return overlap_with_offset(operation.out, other, n); };
  const double   *written[] = {p.y, e.first.out, e.scaled}, *read[] = {p.z, e.first.in[0], e.first.in[1], e.scale};
  for (int k = 0; k < SKUA_MOST_INPUTS; k++)
    for (const double *out : written)
      if (k != chained && overlap(operation.in[k], n, out, n)) return false;
  return !overlap(operation.out, n, p.x, p.A->columns) && std::none_of(written, written + 3, clash) && std::none_of(read, read + 4, clash);
}

// Makes the operation a step of the waiting product's epilogue, if it takes the latest result and has a step's form.
bool absorb(Index n, const skua_operation &operation)
{
  if (!product.A || waiting.count || n != product.A->rows || !product.A->finishes_every_row()) return false;
  const bool linear  = operation.formula >= SKUA_COMBINE_1 && operation.formula <= SKUA_COMBINE_3;
  const int  step    = operation.formula == SKUA_MULTIPLY ? 1 : product.steps == 0 ? 0 : 2;
  const int  chained = int(std::find(operation.in, operation.in + SKUA_MOST_INPUTS, latest(product)) - operation.in);
  if ((!linear && step != 1) || step < product.steps || chained == SKUA_MOST_INPUTS || !is_safe(product, operation, chained)) return false;

  if (latest(product) == operation.out) latest(product) = nullptr;
  product.steps = step + 1;
  if (step == 1) {
    product.then.scale  = operation.in[1 - chained];
    product.then.scaled = operation.out;
    return true;
  }
  Epilogue::Linear &to = step == 0 ? product.then.first : product.then.last;
  to.own               = operation.factor[chained];
  to.out               = operation.out;
  for (int k = 0, others = 0; k <= operation.formula - SKUA_COMBINE_1; k++) {
    if (k == chained) continue;
    to.in[others]       = operation.in[k];
    to.factor[others++] = operation.factor[k];
  }
  return true;
}

} // namespace

void skua::flush()
{
  known_dot           = {};
  const Batch   batch = take();
  const int64_t n     = waiting_length;
  if (product.A) start_product(std::exchange(product, {}));
  if (batch.count == 0) return;
  for_each_warp(
      divide_up(n, tile_length),
      KOKKOS_LAMBDA(Warp warp, int64_t tile) { batch(warp, tile * tile_length, lesser(n, (tile + 1) * tile_length)); });
}

Batch skua::take_waiting(Index n, const double *const *arrays, int count)
{
  if (!can_join(n, arrays, count)) flush();
  return take();
}

bool skua::start_waiting_product_and_dot(Index n, const double *a, const double *b)
{
  if (!product.A || waiting.count || n != product.A->rows || std::minmax(a, b) != std::minmax<const double *>(product.x, product.y) ||
      !can_add_dot(product))
    return false;
  start_product_and_dot(std::exchange(product, {}));
  return true;
}

const double *skua::waiting_source_of(const double *z)
{
  if (waiting.count < 2) return nullptr;
  const skua_operation &last   = waiting.operations[waiting.count - 1];
  const double         *source = waiting.operations[waiting.count - 2].out;
  const bool            scales = last.formula == SKUA_MULTIPLY || last.formula == SKUA_COPY;
  return scales && last.out == z && source != z && (last.in[0] == source || last.in[1] == source) ? source : nullptr;
}

void skua::defer(const Product &next)
{
  flush();
  product = next;
  if (!fusion_allowed) flush();
}

void skua::defer(Index n, const skua_operation &operation)
{
  known_dot = {};
  if (n == 0 || absorb(n, operation)) return;
  if (!can_join(n, operation.in, SKUA_MOST_INPUTS) || clashes_with_waiting(operation.out)) flush();
  waiting_length                      = n;
  waiting.operations[waiting.count++] = operation;
  if (waiting.count == Batch::capacity || !fusion_allowed) flush();
}

skua_status skua_flush(void) { return guarded(flush); }

void skua_allow_fusion(bool allow) { fusion_allowed = allow; }
