// The kernel that runs a residual on every site. Only <skua/residual.h> includes this.
#ifndef SKUA_FAD_SITES_HPP
#define SKUA_FAD_SITES_HPP

#include <skua/fad/space.hpp>

#include <cstdio>

namespace skua::fad {

// A Residual gives its shape(), its Constants, and the user's function as call().
template <class Residual>
struct Sites {
  static constexpr SkuaShape shape  = Residual::shape();
  static constexpr int       inputs = shape.nodes * shape.fields, outputs = shape.outputs, fields = shape.fields, nodes = shape.nodes;
  static constexpr int       parameter_count = shape.parameters;

  // A Jacobian's derivatives are shared among `lanes` threads, `width` for each.
  static constexpr int width = SKUA_JACOBIAN_WIDTH;
  static constexpr int lanes = SKUA_RESIDUAL_PASS == SKUA_PASS_JACOBIAN ? (inputs + width - 1) / width : 1;

  SkuaLaunch                   launch;
  typename Residual::Constants constants;
  double                       parameters[parameter_count + 1];

  // An input that varies by `scale` times unknown number `input` of the site, which is `unknown` of the rank.
  KOKKOS_FORCEINLINE_FUNCTION Fad seed(double value, [[maybe_unused]] double scale, [[maybe_unused]] int input,
                                       [[maybe_unused]] int64_t unknown, [[maybe_unused]] int lane) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    return value;
#elif SKUA_RESIDUAL_PASS == SKUA_PASS_DIRECTIONAL
    return {value, 1, [&](int) { return launch.direction && unknown >= 0 ? scale * launch.direction[unknown] : 0; }};
#else
    return {value, width, [&](int k) { return lane + k * lanes == input ? scale : 0; }};
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION Fad parameter(int k) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_DIRECTIONAL
    return Fad::variable(parameters[k], 1, k == launch.parameter ? 0 : -1);
#else
    return parameters[k];
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int64_t output, const Fad &f, [[maybe_unused]] int lane) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    launch.out[output] = f;
#elif SKUA_RESIDUAL_PASS == SKUA_PASS_DIRECTIONAL
    launch.out[output] = f.derivative(0);
#else
    for (int k = 0; k < width && lane + k * lanes < inputs; k++) launch.out[output * inputs + lane + k * lanes] = f.derivative(k);
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION SkuaSite locate(skua_index site) const
  {
    SkuaSite at = {{},
                   {},
                   site,
                   launch.data + int64_t(site) * launch.data_size,
                   launch.time,
                   Residual::shape(),
                   launch.nodes + int64_t(site) * nodes,
                   launch.auxiliary,
                   launch.auxiliary_size};
    SKUA_UNROLL_LOOP
    for (int d = 0; d < 3; d++) {
      at.index[d] = launch.corner[d] + site % launch.extent[d];
      at.size[d]  = launch.grid_size[d];
      site /= launch.extent[d];
    }
    return at;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread) const
  {
    const auto     site = skua_index(thread / lanes);
    const int      lane = int(thread % lanes);
    const SkuaSite at   = locate(site);
    Fad            u[inputs + fields], u_dot[inputs + fields], p[parameter_count + 1], f[outputs];

    SKUA_UNROLL_LOOP
    for (int i = 0; i < inputs; i++) {
      const int64_t unknown = int64_t(at.nodes[i / fields]) * fields + i % fields;
      u[i]                  = seed(unknown < 0 ? 0 : launch.u[unknown], 1, i, unknown, lane);
      u_dot[i]              = seed(unknown < 0 || !launch.u_dot ? 0 : launch.u_dot[unknown], launch.shift, i, unknown, lane);
    }
    SKUA_UNROLL_LOOP
    for (int i = inputs; i < inputs + fields; i++) u[i] = u_dot[i] = double(NAN); // what SkuaNeighbor() gives outside the stencil
    SKUA_UNROLL_LOOP
    for (int k = 0; k <= parameter_count; k++) p[k] = parameter(k);
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) f[i] = 0.0;

    Residual::call(&at, &constants, u, u_dot, p, f);
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) store(int64_t(site) * outputs + i, f[i], lane);
  }
};

template <class Residual>
const char *run(const SkuaLaunch *launch) noexcept
{
  static_assert(Residual::shape().dimension <= 3 && Residual::shape().nodes > 0 && Residual::shape().fields > 0,
                "a residual needs 1 to 3 dimensions, and unknowns");
  static char message[512];
  try {
    start_kokkos(launch->device, launch->threads);
    Sites<Residual> sites = {*launch, *static_cast<const typename Residual::Constants *>(launch->constants), {}};
    for (int k = 0; k < sites.parameter_count; k++) sites.parameters[k] = launch->parameters[k];
    const Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>> all(space_on(launch->stream), 0, int64_t(launch->sites) * sites.lanes);
    Kokkos::parallel_for(Kokkos::Experimental::require(all, Kokkos::Experimental::WorkItemProperty::HintLightWeight), sites);
#ifdef KOKKOS_ENABLE_CUDA
    if (const cudaError_t error = cudaGetLastError()) return cudaGetErrorString(error);
#endif
    return nullptr;
  } catch (const std::exception &error) {
    std::snprintf(message, sizeof message, "%s", error.what());
    return message;
  }
}

} // namespace skua::fad

#define SKUA_PASTE_(a, b) a##_pass_##b
#define SKUA_PASTE(a, b)  SKUA_PASTE_(a, b)

// hipcc would copy a constant to the device, where the functions that it points to do not exist.
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES && !defined(__HIP_DEVICE_COMPILE__)
  #define SKUA_DESCRIBE_KERNEL(kernel, Residual) \
    SkuaRun kernel##_pass_2, kernel##_pass_3; \
    extern "C" __attribute__((visibility("default"))) \
    const SkuaKernel kernel = {SKUA_KERNEL_ABI,   sizeof(skua_index),          #kernel,         [] { return skua::fad::Space::name(); }, \
                               Residual::shape(), sizeof(Residual::Constants), kernel##_pass_1, kernel##_pass_2, \
                               kernel##_pass_3}
#else
  #define SKUA_DESCRIBE_KERNEL(kernel, Residual) static_assert(true)
#endif

#define SKUA_DEFINE_KERNEL(kernel, function, UsersConstants, ...) \
  struct SKUA_PASTE(kernel##_residual, SKUA_RESIDUAL_PASS) { \
    using Constants = UsersConstants; \
    KOKKOS_FORCEINLINE_FUNCTION static constexpr SkuaShape shape() { return {__VA_ARGS__}; } \
    template <class... Arguments> \
    KOKKOS_FORCEINLINE_FUNCTION static void call(Arguments... arguments) \
    { \
      ::function(arguments...); \
    } \
  }; \
  const char *SKUA_PASTE(kernel, SKUA_RESIDUAL_PASS)(const SkuaLaunch *launch) \
  { \
    return skua::fad::run<SKUA_PASTE(kernel##_residual, SKUA_RESIDUAL_PASS)>(launch); \
  } \
  SKUA_DESCRIBE_KERNEL(kernel, SKUA_PASTE(kernel##_residual, SKUA_RESIDUAL_PASS))

#endif
