#include "interop/layout/packed.hpp"
#include "interop/csr/rows.hpp"
#include "interop/layout/map_entries.hpp"

using namespace skua;

namespace {

template <class Value>
skua_packed *pack(const skua_csr &csr, skua_packing packing, Real unit)
{
  Layout<Value> A(Slicing(csr, packing.encoding, packing.may_be_plain));
  const Scalar *given   = csr.value;
  const Real    inverse = 1 / unit;
  Value        *value   = A.value.data();
  if (A.is_plain)
    for_each(
        csr.entries, KOKKOS_LAMBDA(int64_t p) { value[p] = Value(given[p] * inverse); });
  else
    map_entries<Value>(
        A.view(), KOKKOS_LAMBDA(const Entry &entry) { return Value(given[entry.in_csr] * inverse); },
        KOKKOS_LAMBDA(const Entry &entry, Value loaded) { value[entry.position] = loaded; });
  return new skua_packed{std::move(A), unit};
}

void find_row_starts(const Slicing &layout, Index *start)
{
  const Slices A = layout.view();
  for_each(
      int64_t(layout.rows) + 1, KOKKOS_LAMBDA(int64_t row) {
        const Index node = Index(row) / A.block, within = Index(row) % A.block;
        const bool  few  = A.row_of || !A.slots; // have a slot
        const Index slot = few ? first_where(Index(0), A.slots, [&](Index s) { return A.row_of[s] >= node; }) : node;
        start[row]       = (A.start[slot] * A.block + (within ? within * A.length(slot) : 0)) * A.block;
      });
}

template <class Value>
struct UnpackPlainRow {
  PlainRows    A;
  const Value *value;
  Real         unit;
  skua_csr     csr;

  SKUA_INLINE void operator()(const Row &row) const
  {
    A.open(row.index, [&](const auto &column) {
      row.each([&](Index p) {
        csr.column[p] = column(p);
        csr.value[p]  = unit * value[p];
      });
    });
  }
};

template <class Value>
skua_csr unpack(const Layout<Value> &A, Real unit)
{
  Csr            result(A.rows, A.columns);
  const skua_csr csr   = result.allocate(A.entries());
  const Value   *value = A.value.data();
  find_row_starts(A, csr.start);
  if (A.is_plain) for_each_row<writing>(csr, UnpackPlainRow<Value>{A.plain_rows(), value, unit, csr});
  else
    map_entries<Value>(
        A.view(), KOKKOS_LAMBDA(const Entry &entry) { return value[entry.position]; },
        KOKKOS_LAMBDA(const Entry &entry, Value loaded) {
          csr.column[entry.in_csr] = entry.column;
          csr.value[entry.in_csr]  = unit * loaded;
        });
  return result.disown();
}

} // namespace

skua_status skua_packed_create(const skua_csr *csr, skua_packing packing, skua_packed **packed)
{
  return guarded([&] { *packed = packing.unit ? pack<Narrow>(*csr, packing, packing.unit) : pack<Scalar>(*csr, packing, 1); });
}

// A multiply may still be waiting for it.
void skua_packed_destroy(skua_packed **packed)
{
  if (*packed) (void)guarded(flush);
  delete std::exchange(*packed, nullptr);
}

skua_layout_summary skua_packed_summarize(const skua_packed *packed)
{
  return std::visit([](const auto &layout) { return layout.summarize(layout.value.bytes()); }, packed->layout);
}

skua_status skua_packed_unpack(const skua_packed *packed, skua_csr *csr)
{
  return guarded([&] { *csr = std::visit([&](const auto &layout) { return unpack(layout, packed->unit); }, packed->layout); });
}

skua_status skua_layout_unpack(const skua_layout *layout, skua_csr *csr)
{
  return guarded([&] { *csr = unpack<Scalar>(*layout, 1); });
}
