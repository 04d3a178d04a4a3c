#include "interop/fusion/deferred.hpp"
#include "interop/layout/packed.hpp"
#include "interop/multiply/multiply.hpp"

#include <algorithm>

using namespace skua;

namespace {

struct KnownDot {
  const Scalar *a = nullptr, *b = nullptr;
  Index         n     = 0;
  Scalar        value = 0;
};

// The part of a multiply that needs other ranks' entries.
struct GhostPart {
  const Slicing *B      = nullptr; // null if this rank has no such part
  skua_ghosts    ghosts = {};      // without `arrive` on one rank

  void receive() const
  {
    if (ghosts.arrive && !ghosts.arrive(ghosts.context)) throw Failure(SKUA_DEVICE_FAILURE, "an exchange between ranks failed");
  }
};

// Whatever fills this also sets runtime.start_deferred, so that flush() empties it.
struct Waiting {
  const Slicing   *A         = nullptr; // null if no multiply waits
  bool             of_floats = false;   // whether that is a Layout<float>, or else one of scalars
  Multiply<Scalar> multiply;
  GhostPart        ghost_part;
  Batch            batch;
  Index            length = 0; // of the batch's arrays
  KnownDot         known_dot;
  bool             fusion_allowed = true;
} waiting;

bool overlap(const Scalar *a, int64_t a_length, const Scalar *b, int64_t b_length)
{
  const auto p = reinterpret_cast<uintptr_t>(a), q = reinterpret_cast<uintptr_t>(b);
  return a && b && p < q + b_length * sizeof(Scalar) && q < p + a_length * sizeof(Scalar);
}

// Entry i of every array belongs to one thread. That keeps the operations in order, unless two arrays overlap with an
// offset, as sub-vectors can.
bool overlap_with_offset(const Scalar *a, const Scalar *b, Index n) { return a != b && overlap(a, n, b, n); }

bool clashes_with_batch(const Scalar *array)
{
  const Batch &batch    = waiting.batch;
  const auto   overlaps = [&](const Scalar *other) { return overlap_with_offset(array, other, waiting.length); };
  return std::any_of(batch.operations, batch.operations + batch.count, [&](const skua_operation &operation) {
    return overlaps(operation.out) || std::any_of(operation.in, operation.in + SKUA_MOST_INPUTS, overlaps);
  });
}

bool can_join(Index n, const Scalar *const *arrays, int count)
{
  return n == waiting.length && std::none_of(arrays, arrays + count, clashes_with_batch);
}

Batch take_batch()
{
  const Batch batch   = waiting.batch;
  waiting.batch.count = 0;
  return batch;
}

// Where the multiply, with its epilogue so far, stores its last result.
Scalar *&latest(Multiply<Scalar> &m)
{
  return m.then.last.out ? m.then.last.out : m.then.scaled ? m.then.scaled : m.then.first.out ? m.then.first.out : m.y;
}

// Whether the operation can be a step of the epilogue, which loads all its inputs before its first store, while other rows still read x.
// Input number `chained` is the result of the step before.
bool is_safe(const Slicing &A, const Multiply<Scalar> &m, const skua_operation &operation, int chained)
{
  const Index   n         = A.rows;
  const auto   &e         = m.then;
  const auto    clash     = [&](const Scalar *other) { return overlap_with_offset(operation.out, other, n); };
  const Scalar *written[] = {m.y, e.first.out, e.scaled}, *read[] = {m.z, e.first.in[0], e.first.in[1], e.scale};
  for (int k = 0; k < SKUA_MOST_INPUTS; k++)
    for (const Scalar *out : written)
      if (k != chained && overlap(operation.in[k], n, out, n)) return false;
  return !overlap(operation.out, n, m.x, A.columns) && std::none_of(written, written + 3, clash) && std::none_of(read, read + 4, clash);
}

// Makes the operation a step of the waiting multiply's epilogue, if it takes the latest result and has a step's form.
bool absorb(Index n, const skua_operation &operation)
{
  const Slicing    *A = waiting.A;
  Multiply<Scalar> &m = waiting.multiply;
  if (!A || waiting.batch.count || n != A->rows || !A->finishes_every_row()) return false;
  const bool linear  = operation.formula >= SKUA_COMBINE_1 && operation.formula <= SKUA_COMBINE_3;
  const int  step    = operation.formula == SKUA_MULTIPLY ? 1 : m.steps == 0 ? 0 : 2;
  const int  chained = int(std::find(operation.in, operation.in + SKUA_MOST_INPUTS, latest(m)) - operation.in);
  if ((!linear && step != 1) || step < m.steps || chained == SKUA_MOST_INPUTS || !is_safe(*A, m, operation, chained)) return false;
  if (waiting.ghost_part.B && operation.out == (step == 1 ? operation.in[1 - chained] : m.then.scale)) return false; // see correction_of()

  if (latest(m) == operation.out) latest(m) = nullptr;
  m.steps = step + 1;
  if (step == 1) {
    m.then.scale  = operation.in[1 - chained];
    m.then.scaled = operation.out;
    return true;
  }
  auto &to = step == 0 ? m.then.first : m.then.last;
  to.own   = operation.factor[chained];
  to.out   = operation.out;
  for (int k = 0, others = 0; k <= operation.formula - SKUA_COMBINE_1; k++) {
    if (k == chained) continue;
    to.in[others]       = operation.in[k];
    to.factor[others++] = operation.factor[k];
  }
  return true;
}

template <class Value>
const Layout<Value> &take_layout()
{
  return static_cast<const Layout<Value> &>(*std::exchange(waiting.A, nullptr));
}

// The rank's own columns do not wait for the ghosts, so their kernel runs while those travel.
template <class Value>
void start_waiting_multiply()
{
  const GhostPart part = std::exchange(waiting.ghost_part, {});
  start_multiply(take_layout<Value>(), waiting.multiply);
  part.receive();
  if (part.B) start_multiply(static_cast<const Layout<Value> &>(*part.B), correction_of(waiting.multiply, part.ghosts.x));
}

void start_waiting()
{
  waiting.known_dot   = {};
  const Batch   batch = take_batch();
  const int64_t n     = waiting.length;
  if (waiting.A && waiting.of_floats) start_waiting_multiply<Narrow>();
  else if (waiting.A) start_waiting_multiply<Scalar>();
  if (batch.count == 0) return;
  for_each_warp(
      divide_up(n, tile_length),
      KOKKOS_LAMBDA(Warp warp, int64_t tile) { batch(warp, tile * tile_length, lesser(n, (tile + 1) * tile_length)); });
}

void defer(Index n, const skua_operation &operation)
{
  waiting.known_dot = {};
  if (n == 0 || absorb(n, operation)) return;
  if (!can_join(n, operation.in, SKUA_MOST_INPUTS) || clashes_with_batch(operation.out)) flush();
  Batch &batch                    = waiting.batch;
  batch.operations[batch.count++] = operation;
  waiting.length                  = n;
  runtime.start_deferred          = start_waiting;
  if (batch.count == Batch::capacity || !waiting.fusion_allowed) flush();
}

template <class Value>
void defer(const Layout<Value> &A, const Multiply<Scalar> &multiply, const GhostPart &ghost_part = {})
{
  // fill_empty_rows(), as a part of the batch before.
  const Scalar *z = multiply.z;
  if (!A.finishes_every_row() && z != multiply.y) defer(A.rows, {z ? SKUA_COPY : SKUA_SET, multiply.y, {z}, {0}});
  flush();
  waiting.A              = &A;
  waiting.of_floats      = !std::is_same_v<Value, Scalar>;
  waiting.multiply       = multiply;
  waiting.ghost_part     = ghost_part;
  runtime.start_deferred = start_waiting;
  if (!waiting.fusion_allowed) flush();
}

} // namespace

Batch skua::take_waiting(Index n, const Scalar *const *arrays, int count)
{
  if (!can_join(n, arrays, count)) flush();
  return take_batch();
}

bool skua::start_waiting_multiply_and_dot(Index n, const Scalar *a, const Scalar *b, bool &swapped)
{
  const Multiply<Scalar> &m = waiting.multiply;
  if (!waiting.A || waiting.of_floats || waiting.batch.count || n != waiting.A->rows ||
      std::minmax(a, b) != std::minmax<const Scalar *>(m.x, m.y) || !can_add_dot(*waiting.A, m) ||
      (waiting.ghost_part.B && !can_share_dot(*waiting.ghost_part.B)))
    return false;
  const GhostPart       part = std::exchange(waiting.ghost_part, {});
  const Layout<Scalar> &A    = take_layout<Scalar>();
  if (part.B) start_multiply_and_shares(A, m, m.x);
  else start_multiply_and_dot(A, m.x, m.y);
  part.receive();
  if (part.B) {
    start_multiply_and_shares(static_cast<const Layout<Scalar> &>(*part.B), correction_of(m, part.ghosts.x), m.x);
    start_adding_shares(A, part.B);
  }
  swapped = b == m.x;
  return true;
}

const Scalar *skua::waiting_source_of(const Scalar *z)
{
  const Batch &batch = waiting.batch;
  if (batch.count < 2) return nullptr;
  const skua_operation &last   = batch.operations[batch.count - 1];
  const Scalar         *source = batch.operations[batch.count - 2].out;
  const bool            scales = last.formula == SKUA_MULTIPLY || last.formula == SKUA_COPY;
  return scales && last.out == z && source != z && (last.in[0] == source || last.in[1] == source) ? source : nullptr;
}

void skua::remember_dot(Index n, const Scalar *a, const Scalar *b, Scalar value)
{
  waiting.known_dot      = {a, b, n, value};
  runtime.start_deferred = start_waiting;
}

std::optional<Scalar> skua::recall_dot(Index n, const Scalar *a, const Scalar *b)
{
  const KnownDot &known = waiting.known_dot;
  if (n != known.n || std::minmax(a, b) != std::minmax(known.a, known.b)) return std::nullopt;
  return a == known.a ? known.value : conjugate(known.value);
}

void skua_allow_fusion(bool allow) { waiting.fusion_allowed = allow; }

skua_status skua_elementwise(skua_index n, const skua_operation *operation)
{
  return guarded([&] { defer(n, *operation); });
}

skua_status skua_layout_multiply(const skua_layout *A, skua_scalar alpha, const skua_scalar *x, const skua_scalar *z, skua_scalar *y)
{
  return guarded([&] { defer<Scalar>(*A, {alpha, x, z, y}); });
}

skua_status skua_packed_multiply(const skua_packed *A, skua_scalar alpha, const skua_scalar *x, const skua_scalar *z, skua_scalar *y)
{
  return guarded([&] { std::visit([&](const auto &layout) { defer(layout, {alpha * A->unit, x, z, y}); }, A->layout); });
}

skua_status skua_layout_multiply_with_ghosts(const skua_layout *A, const skua_layout *B, skua_ghosts ghosts, skua_scalar alpha,
                                             const skua_scalar *x, const skua_scalar *z, skua_scalar *y)
{
  return guarded([&] { defer<Scalar>(*A, {alpha, x, z, y}, {B && B->entries() ? B : nullptr, ghosts}); });
}

skua_status skua_packed_multiply_with_ghosts(const skua_packed *A, const skua_packed *B, skua_ghosts ghosts, skua_scalar alpha,
                                             const skua_scalar *x, const skua_scalar *z, skua_scalar *y)
{
  const auto start = [&](const auto &layout) {
    defer(layout, {alpha * A->unit, x, z, y}, {B ? &std::get<std::decay_t<decltype(layout)>>(B->layout) : nullptr, ghosts});
  };
  return guarded([&] { std::visit(start, A->layout); });
}

skua_status skua_layout_combine(skua_layout *Y, skua_scalar alpha, skua_scalar beta, const skua_layout *X)
{
  return guarded([&] {
    Scalar *y = Y->value.data();
    defer(Y->entries(), {beta == 0 ? SKUA_COMBINE_1 : SKUA_COMBINE_2, y, {X->value.data(), y}, {alpha, beta}});
  });
}
