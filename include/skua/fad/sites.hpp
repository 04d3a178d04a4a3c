// The kernel that runs a residual on every site. Only <skua/residual.h> includes this.
//
// Testing every term of a derivative for a zero factor would take more instructions than the terms themselves, and seldom finds
// anything. So derivatives come from the quick rules, which leave an infinity or a NaN wherever a test would have mattered, and a
// second kernel computes those again by the full rules.
#ifndef SKUA_FAD_SITES_HPP
#define SKUA_FAD_SITES_HPP

#include <skua/fad/space.hpp>

#include <algorithm>
#include <cfenv>
#include <cstdio>

namespace skua::fad {

// A Residual gives its shape(), its Constants, and the user's function as call().
template <class Residual>
struct Sites {
  static constexpr SkuaShape shape  = Residual::shape();
  static constexpr int       inputs = shape.nodes * shape.fields, outputs = shape.outputs, fields = shape.fields, nodes = shape.nodes;
  static constexpr int       parameter_count = shape.parameters;

  // Each thread computes `width` derivatives of all of a site's outputs.
  static constexpr int width = SKUA_RESIDUAL_PASS == SKUA_PASS_JACOBIAN ? SKUA_JACOBIAN_WIDTH : 1;

  SkuaLaunch                   launch;
  typename Residual::Constants constants;
  skua_scalar                  parameters[parameter_count + 1];

  // Known when compiling, except in the repair, which serves both kinds of derivative.
  KOKKOS_FORCEINLINE_FUNCTION bool is_jacobian() const
  {
    return SKUA_RESIDUAL_PASS == SKUA_PASS_REPAIR ? launch.is_jacobian : SKUA_RESIDUAL_PASS == SKUA_PASS_JACOBIAN;
  }

  // The numbers that are stored for each output, and the threads that share them. Lane l has l, l + lanes, l + 2 lanes, ...
  KOKKOS_FORCEINLINE_FUNCTION int     columns() const { return is_jacobian() ? inputs : 1; }
  KOKKOS_FORCEINLINE_FUNCTION int     lanes() const { return (columns() + width - 1) / width; }
  KOKKOS_FORCEINLINE_FUNCTION int64_t threads() const { return int64_t(launch.sites) * lanes(); }

  // An input that varies by `scale` times unknown number `input` of the site, which is `unknown` of the rank.
  KOKKOS_FORCEINLINE_FUNCTION Fad seed(skua_scalar value, [[maybe_unused]] skua_scalar scale, [[maybe_unused]] int input,
                                       [[maybe_unused]] int64_t unknown, [[maybe_unused]] int lane) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    return value;
#else
    if (is_jacobian()) return {value, width, [&](int k) { return lane + k * lanes() == input ? scale : 0; }};
    return {value, 1, [&](int) { return launch.direction && unknown >= 0 ? scale * launch.direction[unknown] : 0; }};
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION Fad parameter(int k) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    return parameters[k];
#else
    return Fad::variable(parameters[k], width, !is_jacobian() && k == launch.parameter ? 0 : -1);
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION skua_scalar &result(skua_index site, int output, int column) const
  {
    return launch.out[(int64_t(site) * outputs + output) * columns() + column];
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_finite(skua_scalar number)
  {
    return ::fabs(number) < HUGE_VAL;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(skua_index site, [[maybe_unused]] int lane, const Fad f[]) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) result(site, i, 0) = f[i];
#else
    Fad sum = 0.0; // which is not finite if any of its terms is not
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) {
      for (int k = 0; k < width && lane + k * lanes() < columns(); k++) result(site, i, lane + k * lanes()) = f[i].derivative(k);
      sum += f[i];
    }
    skua_scalar total = sum.derivative(0);
    for (int k = 1; k < width; k++) total += sum.derivative(k);
    if (SKUA_RESIDUAL_PASS != SKUA_PASS_REPAIR && !is_finite(total)) *launch.needs_repair = launch.number;
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_sound(skua_index site, int lane) const
  {
    for (int i = 0; i < outputs; i++)
      if (!is_finite(result(site, i, lane))) return false;
    return true;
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
                   launch.auxiliary_size,
                   SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES && site == launch.watched ? launch.stray : nullptr};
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
    const auto site = skua_index(thread / lanes());
    const int  lane = int(thread % lanes());
    if (SKUA_RESIDUAL_PASS == SKUA_PASS_REPAIR && is_sound(site, lane)) return;

    const SkuaSite at = locate(site);
    Fad            u[inputs + fields], u_dot[inputs + fields], p[parameter_count + 1], f[outputs];

    SKUA_UNROLL_LOOP
    for (int i = 0; i < inputs; i++) {
      const int64_t unknown = int64_t(at.nodes[i / fields]) * fields + i % fields;
      u[i]                  = seed(unknown < 0 ? 0 : launch.u[unknown], 1, i, unknown, lane);
      u_dot[i]              = seed(unknown < 0 || !launch.u_dot ? 0 : launch.u_dot[unknown], launch.shift, i, unknown, lane);
    }
    SKUA_UNROLL_LOOP
    for (int i = inputs; i < inputs + fields; i++) u[i] = u_dot[i] = skua_scalar(NAN); // what SkuaNeighbor() gives outside the stencil
    SKUA_UNROLL_LOOP
    for (int k = 0; k <= parameter_count; k++) p[k] = parameter(k);
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) f[i] = 0.0;

    Residual::call(&at, &constants, u, u_dot, p, f);
    store(site, lane, f);
  }
};

// Runs the threads of a Body, which is a Sites, in `count` parts. On a repair that is not needed, each part ends at once.
template <class Body>
struct Parts {
  Body    sites;
  int64_t count;

  KOKKOS_INLINE_FUNCTION void operator()(int64_t part) const
  {
    if (SKUA_RESIDUAL_PASS == SKUA_PASS_REPAIR && *sites.launch.needs_repair != sites.launch.number) return;
#if SKUA_RESIDUAL_ON_GPU
    for (int64_t thread = part; thread < sites.threads(); thread += count) sites(thread);
#else
    // Only F may trap or raise a flag. The quick rules compute 0 times infinity, and no rule can avoid a derivative's own overflow.
    std::fenv_t before;
    std::feholdexcept(&before);
    const int64_t end = sites.threads() * (part + 1) / count;
    for (int64_t thread = sites.threads() * part / count; thread < end; thread++) sites(thread);
    std::fesetenv(&before);
#endif
  }
};

template <class Body>
void start(const Space &space, int64_t threads, const Body &body)
{
  const Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>> all(space, 0, threads);
  Kokkos::parallel_for(Kokkos::Experimental::require(all, Kokkos::Experimental::WorkItemProperty::HintLightWeight), body);
}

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
    const Space &space = space_on(launch->stream);
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES || (SKUA_RESIDUAL_ON_GPU && SKUA_RESIDUAL_PASS != SKUA_PASS_REPAIR)
    start(space, sites.threads(), sites);
#else
    const int64_t parts = std::min<int64_t>(sites.threads(), space.concurrency());
    start(space, parts, Parts<Sites<Residual>>{sites, parts});
#endif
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
    SkuaRun                                                            kernel##_pass_2, kernel##_pass_3, kernel##_pass_4; \
    extern "C" __attribute__((visibility("default"))) const SkuaKernel kernel = {SKUA_KERNEL_ABI,   sizeof(skua_index), \
                                                                                 #kernel,           [] { return skua::fad::Space::name(); }, \
                                                                                 Residual::shape(), sizeof(Residual::Constants), \
                                                                                 kernel##_pass_1,   kernel##_pass_2, \
                                                                                 kernel##_pass_3,   kernel##_pass_4}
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
