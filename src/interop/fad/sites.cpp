#include "interop/fad/sites.h"
#include "interop/primitives/reduction.hpp"

using namespace skua;

skua_status skua_list_table(skua_table table, skua_index *entries)
{
  return guarded([&] {
    for_each(
        int64_t(table.sites) * table.count * table.size, KOKKOS_LAMBDA(int64_t i) {
          const Index node = table.nodes ? table.nodes[i / table.size] : Index(i / table.size);
          entries[i]       = node < 0 ? -1 : node * table.size + Index(i % table.size);
        });
  });
}

// On a GPU, a batch needs some hundred thousand threads. On a CPU, it should stay in the cache from one kernel to the next.
size_t skua_batch_bytes() { return size_t(vendor::has_shared_memory ? 64 : 1) << 20; }

skua_status skua_add_up(int64_t n, int stride, const skua_scalar *x, skua_scalar *sum)
{
  return guarded([&] {
    *sum += reduce<Sum<Scalar>>(
        n, KOKKOS_LAMBDA(int64_t i) { return x[i * stride]; });
  });
}

skua_status skua_list_jacobian(SkuaShape shape, skua_index sites, const skua_index *nodes, const skua_index *global, skua_entries entries)
{
  return guarded([&] {
    const int inputs = shape.nodes * shape.fields;
    for_each(
        int64_t(sites) * shape.outputs * inputs, KOKKOS_LAMBDA(int64_t i) {
          const Index  input = Index(i) % inputs, output = Index(i) / inputs % shape.outputs, site = Index(i) / inputs / shape.outputs;
          const Index *node = nodes + int64_t(site) * shape.nodes;
          const Index  row = site * shape.fields + output, column = node[input / shape.fields] * shape.fields + input % shape.fields;
          entries.row[i]    = global[row];
          entries.column[i] = column < 0 ? -1 : global[column];
        });
  });
}

skua_status skua_fix_values(skua_index n, const skua_index *index, const skua_scalar *from, skua_scalar factor, const skua_scalar *values,
                            skua_scalar *to)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) { to[index[i]] = (from ? from[index[i]] : 0) + factor * values[i]; });
  });
}

skua_status skua_find_not_finite(skua_index n, const skua_scalar *x, skua_index *index)
{
  return guarded([&] {
    *index = find_first(
        n, KOKKOS_LAMBDA(int64_t i) { return !(fabs(x[i]) < HUGE_VAL); });
  });
}

skua_status skua_run_residual(SkuaRun *run, SkuaLaunch *launch, const char **failure)
{
  return guarded([&] {
    flush();
    launch->stream = runtime.stream;
    *failure       = run(launch);
    runtime.launches++;
  });
}
