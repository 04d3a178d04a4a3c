// Work that has been asked for and not yet started: a multiply, and after it a batch of element-wise operations. PETSc asks for one
// operation at a time, and waiting for the next shows which can share a pass over memory. flush() starts it all.
#pragma once

#include "interop/fusion/fusion.h"
#include "interop/vector/batch.hpp"

#include <optional>

namespace skua {

// For a kernel that reads `arrays` at i alone, for i < n: takes over the waiting operations, if it can run them on each
// tile first. If it cannot, they are started and the batch is empty.
Batch take_waiting(Index n, const Scalar *const *arrays, int count);

// If all that waits is a multiply y = A x, and a and b are its x and y, starts it with conj(x) . y in reduction slot 0.
// It then sets `swapped` to whether x is b.
bool start_waiting_multiply_and_dot(Index n, const Scalar *a, const Scalar *b, bool &swapped);

// If the last waiting operation makes z by scaling the result of the one before, that result; else null.
const Scalar *waiting_source_of(const Scalar *z);

// Keeps a . conj(b), which a norm's kernel computed on the side, until the next operation of any kind.
void                  remember_dot(Index n, const Scalar *a, const Scalar *b, Scalar value);
std::optional<Scalar> recall_dot(Index n, const Scalar *a, const Scalar *b);

} // namespace skua
