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

} // namespace

int64_t skua::counts_to_wide_offsets(Index n, Index *start)
{
  return scan<int64_t>(
      int64_t(n) + 1, KOKKOS_LAMBDA(int64_t i) { return int64_t(i < n ? start[i] : 0); },
      KOKKOS_LAMBDA(int64_t i, int64_t before, int64_t) { start[i] = Index(before); });
}

skua_status skua_scan_scalars(skua_index n, bool inclusive, skua_scalar offset, const skua_scalar *in, skua_scalar *out, skua_scalar *total)
{
  return guarded([&] { *total = scan_array<Scalar>(n, inclusive, offset, in, out); });
}

skua_status skua_scan_indices(skua_index n, bool inclusive, const skua_index *in, skua_index *out, skua_index *total)
{
  return guarded([&] { *total = checked_index(scan_array<int64_t>(n, inclusive, 0, in, out)); });
}
