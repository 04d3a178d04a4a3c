// The kernel that runs a residual on every grid point or element. Only <skua/residual.h> includes this.
#ifndef SKUA_FAD_SITES_HPP
#define SKUA_FAD_SITES_HPP

#include <skua/fad/threads.hpp>

namespace skua::fad {

template <class Residual>
struct Sites : Threads<Residual> {
  using Base = Threads<Residual>;
  using Base::launch;

  static constexpr int  inputs = Base::inputs, outputs = Base::outputs, nodes = Base::nodes, fields = Base::shape.fields;
  static constexpr bool is_element = Base::shape.stencil == SKUA_ELEMENT;

  KOKKOS_FORCEINLINE_FUNCTION SkuaSite locate(skua_index site, int lane) const
  {
    SkuaSite at = {{},
                   {},
                   launch.first_site + site,
                   launch.data + int64_t(site) * launch.data_size,
                   launch.time,
                   Residual::shape(),
                   launch.nodes + int64_t(site) * nodes,
                   launch.auxiliary,
                   launch.auxiliary_size,
                   this->varies(SKUA_AUXILIARY) ? lane : -1,
                   SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES && site == launch.watched ? launch.stray : nullptr,
                   this->varies(SKUA_AUXILIARY) ? launch.reads_constant : nullptr,
                   this->records(site),
                   launch.record_size};
    SKUA_UNROLL_LOOP
    for (int d = 0; d < 3; d++) {
      at.index[d] = launch.corner[d] + site % launch.extent[d];
      at.size[d]  = launch.grid_size[d];
      site /= launch.extent[d];
    }
    return at;
  }

  KOKKOS_FORCEINLINE_FUNCTION skua_scalar direction(int64_t unknown) const
  {
    return launch.direction && unknown >= 0 ? launch.direction[unknown] : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread) const
  {
    const auto site = skua_index(thread / this->lanes());
    const int  lane = int(thread % this->lanes());
    if (this->is_repair() && this->is_sound(site, lane)) return;

    const SkuaSite at = locate(site, lane);
    Fad            u[inputs + fields], u_dot[inputs + fields], p[Base::parameter_count + 1], f[outputs];

    SKUA_UNROLL_LOOP
    for (int i = 0; i < inputs; i++) {
      const int64_t unknown = int64_t(at.nodes[i / fields]) * fields + i % fields;
      const auto    along   = [&] { return direction(unknown); };
      u[i]                  = this->seed(unknown < 0 ? 0 : launch.u[unknown], 1, SKUA_UNKNOWNS, i, lane, along);
      u_dot[i] = this->seed(unknown < 0 || !launch.u_dot ? 0 : launch.u_dot[unknown], launch.shift, SKUA_UNKNOWNS, i, lane, along);
    }
    SKUA_UNROLL_LOOP
    for (int i = inputs; i < inputs + fields; i++) u[i] = u_dot[i] = skua_scalar(NAN); // what SkuaNeighbor() gives outside the stencil
    this->seed_parameters(lane, p);
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) f[i] = 0.0;

    Residual::call(&at, &this->constants, u, u_dot, p, f);
    this->store(site, lane, f,
                [&](int i) { return launch.direction ? direction(is_element ? at.nodes[i] : int64_t(site) * fields + i) : 1; });
  }
};

} // namespace skua::fad

#endif
