#include "interop/primitives/scan.h"
#include "interop/primitives/scan.hpp"

#include <limits>

using namespace skua;

namespace {

template <class Total, class T>
Total scan_array(Index n, bool inclusive, Total offset, const T *in, T *out)
{
  return scan<Total>(
      n, KOKKOS_LAMBDA(int64_t i) { return Total(in[i]); },
      KOKKOS_LAMBDA(int64_t i, Total before, Total own) { out[i] = T(offset + (inclusive ? before + own : before)); });
}

Index scan_indices(Index n, bool inclusive, const Index *in, Index *out)
{
  return checked_index(scan_array<int64_t>(n, inclusive, 0, in, out));
}

} // namespace

Index skua::counts_to_offsets(Index n, Index *start)
{
  const Index total = scan_indices(n, false, start, start);
  copy(start + n, &total, sizeof total);
  return total;
}

skua_status skua_scan_scalars(skua_index n, bool inclusive, skua_scalar offset, const skua_scalar *in, skua_scalar *out, skua_scalar *total)
{
  return guarded([&] { *total = scan_array<Scalar>(n, inclusive, offset, in, out); });
}

skua_status skua_scan_indices(skua_index n, bool inclusive, const skua_index *in, skua_index *out, skua_index *total)
{
  return guarded([&] { *total = scan_indices(n, inclusive, in, out); });
}
