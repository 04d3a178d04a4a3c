// Work that has been asked for and not yet started: a multiply, and after it a batch of element-wise operations. PETSc asks for one
// operation at a time, and waiting for the next shows which can share a pass over memory.
#pragma once

#include "interop/vector/batch.hpp"
#include "interop/layout/layout.h"

namespace skua {

// What a row's thread does with its result t, in a register. These are the three steps of a smoother: residual, Jacobi, and update.
// A step that is not wanted has no `out`, and neither has one whose result the next overwrites.
struct Epilogue {
  struct Linear { // t = own t + factor[0] in[0] + factor[1] in[1]
    double        own = 1, factor[2] = {0, 0};
    const double *in[2] = {nullptr, nullptr};
    double       *out   = nullptr;
  };

  Linear        first, last;
  const double *scale  = nullptr; // t = t scale, between the two
  double       *scaled = nullptr;
};

// y = z + alpha A x, and then the epilogue.
struct Product {
  const skua_layout *A = nullptr;
  double             alpha;
  const double      *x, *z;
  double            *y; // null if the epilogue overwrites it
  Epilogue           then;
  int                steps = 0; // of the epilogue that can no longer be added
};

// multiply.cpp. The second needs a plain y = A x of a square matrix with no long rows, and also starts the reduction of x . y.
void start_product(const Product &product);
void start_product_and_dot(const Product &product);
bool can_add_dot(const Product &product);

void defer(const Product &product);
void defer(Index n, const skua_operation &operation);

// For a kernel that reads `arrays` at i alone, for i < n: takes over the waiting operations, if it can run them on each
// tile first. If it cannot, they are started and the batch is empty.
Batch take_waiting(Index n, const double *const *arrays, int count);

// If all that waits is a product of which a and b are x and y, starts it with their dot product.
bool start_waiting_product_and_dot(Index n, const double *a, const double *b);

// If the last waiting operation makes z by scaling the result of the one before, that result; else null.
const double *waiting_source_of(const double *z);

// A dot product that came free with a norm. It holds until the next operation of any kind.
struct KnownDot {
  const double *a = nullptr, *b = nullptr;
  Index         n     = 0;
  double        value = 0;
};

extern KnownDot known_dot;

} // namespace skua
