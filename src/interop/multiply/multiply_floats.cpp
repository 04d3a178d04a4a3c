// The multiply of a layout of floats with PETSc's scalars. It is a file of its own so that it compiles beside multiply.cpp.
#include "interop/multiply/multiply.hpp"

template void skua::start_multiply(const Layout<Narrow> &, const Multiply<Scalar> &);
