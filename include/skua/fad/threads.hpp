// How a residual's derivatives are shared among threads, and how those are started. Only <skua/residual.h> includes this.
//
// Testing every term of a derivative for a zero factor would take more instructions than the terms themselves, and seldom finds
// anything. So derivatives come from the quick rules, which leave an infinity or a NaN wherever a test would have mattered, and a
// second kernel computes those again by the full rules.
#ifndef SKUA_FAD_THREADS_HPP
#define SKUA_FAD_THREADS_HPP

#include <skua/fad/space.hpp>

#include <algorithm>
#include <cfenv>
#include <cstdio>

namespace skua::fad {

// What the kernels for sites and for quadrature points have in common.
// A Residual gives its shape(), its auxiliary components, the type of its constants, and the user's function as call().
template <class Residual>
struct Threads {
  using Constants = typename Residual::SkuaConstants;

  static constexpr SkuaShape shape   = Residual::shape();
  static constexpr int       outputs = shape.outputs, nodes = shape.nodes, parameter_count = shape.parameters;
  static constexpr bool      at_points     = shape.stencil == SKUA_PLEX_CELL || shape.stencil == SKUA_PLEX_FACE;
  static constexpr int       inputs        = at_points ? outputs : nodes * shape.fields,
                       auxiliary_at_points = Residual::auxiliary * (shape.dimension + 1);

  static_assert(shape.dimension <= 3 && (shape.dimension > 0 || shape.stencil == SKUA_ELEMENT) && nodes > 0 && shape.fields > 0,
                "a residual needs 1 to 3 dimensions, and unknowns");

  // Each thread computes `width` derivatives of all of a site's outputs.
  static constexpr int width = SKUA_RESIDUAL_PASS == SKUA_PASS_JACOBIAN ? SKUA_JACOBIAN_WIDTH : 1;

  SkuaLaunch  launch;
  Constants   constants;
  skua_scalar parameters[parameter_count + 1];

  // Known when compiling, except in the repair, which serves every kind of derivative.
  KOKKOS_FORCEINLINE_FUNCTION bool is_jacobian() const
  {
    return SKUA_RESIDUAL_PASS == SKUA_PASS_REPAIR ? launch.is_jacobian : SKUA_RESIDUAL_PASS == SKUA_PASS_JACOBIAN;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_adjoint() const { return SKUA_RESIDUAL_PASS == SKUA_PASS_REPAIR && launch.is_adjoint; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_repair() const { return SKUA_RESIDUAL_PASS == SKUA_PASS_REPAIR && !launch.is_adjoint; }

  // Whether each input of this kind has a derivative of its own.
  KOKKOS_FORCEINLINE_FUNCTION bool varies(SkuaVariable kind) const
  {
    return is_adjoint() ? kind == launch.varied : is_jacobian() && kind == SKUA_UNKNOWNS;
  }

  // The derivatives of each output, and the threads that share them. Lane l has l, l + lanes, l + 2 lanes, ...
  KOKKOS_FORCEINLINE_FUNCTION int columns() const
  {
    if (varies(SKUA_AUXILIARY)) return at_points ? auxiliary_at_points : nodes * launch.auxiliary_size;
    return varies(SKUA_UNKNOWNS) ? inputs : varies(SKUA_PARAMETERS) ? parameter_count : 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION int     lanes() const { return (columns() + width - 1) / width; }
  KOKKOS_FORCEINLINE_FUNCTION int64_t threads() const { return int64_t(launch.sites) * lanes(); }

  // A number that varies by `scale` times input number `input` of its kind. along() gives that input's change in a directional derivative.
  template <class Along>
  KOKKOS_FORCEINLINE_FUNCTION Fad seed(skua_scalar value, [[maybe_unused]] skua_scalar scale, [[maybe_unused]] SkuaVariable kind,
                                       [[maybe_unused]] int input, [[maybe_unused]] int lane, [[maybe_unused]] const Along &along) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    return value;
#else
    if (is_jacobian() || is_adjoint())
      return {value, width, [&](int k) { return varies(kind) && lane + k * lanes() == input ? scale : 0; }};
    return {value, 1, [&](int) { return scale * along(); }};
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION void seed_parameters(int lane, Fad p[]) const
  {
    SKUA_UNROLL_LOOP
    for (int k = 0; k <= parameter_count; k++)
      p[k] = seed(parameters[k], 1, SKUA_PARAMETERS, k, lane, [&] { return k == launch.parameter ? 1.0 : 0.0; });
  }

  KOKKOS_FORCEINLINE_FUNCTION skua_scalar *records(skua_index site) const
  {
    return SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES && launch.records ? launch.records + int64_t(site) * launch.record_size : nullptr;
  }

  // Neighbouring threads are a site's lanes, or else neighbouring quadrature points. Either way they store next to each other.
  // An adjoint has one output.
  KOKKOS_FORCEINLINE_FUNCTION skua_scalar &result(skua_index site, int output, int column) const
  {
    const int number = output * columns() + column;
    return launch
        .out[at_points ? int64_t(number) * launch.sites + site : int64_t(site) * (is_adjoint() ? 1 : outputs) * columns() + number];
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_finite(skua_scalar number)
  {
    return ::fabs(number) < HUGE_VAL;
  }

  // weight(i) is output i's in an adjoint.
  template <class Weight>
  KOKKOS_FORCEINLINE_FUNCTION void store(skua_index site, [[maybe_unused]] int lane, const Fad f[],
                                         [[maybe_unused]] const Weight &weight) const
  {
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
    SKUA_UNROLL_LOOP
    for (int i = 0; i < outputs; i++) result(site, i, 0) = f[i];
#else
    Fad sum = 0.0; // which is not finite if any of its terms is not
    if (is_adjoint()) {
      SKUA_UNROLL_LOOP
      for (int i = 0; i < outputs; i++) sum += weight(i) * f[i];
      result(site, 0, lane) = sum.derivative(0);
      return;
    }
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
};

// Runs the threads of a Body, which is a Sites or a Points, in `count` parts. On a repair that is not needed, each part ends at once.
template <class Body>
struct Parts {
  Body    sites;
  int64_t count;

  KOKKOS_INLINE_FUNCTION void operator()(int64_t part) const
  {
    if (sites.is_repair() && *sites.launch.needs_repair != sites.launch.number) return;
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

template <class Body>
const char *run(const SkuaLaunch *launch) noexcept
{
  static char message[512];
  try {
    start_kokkos(launch->device, launch->threads);
    Body sites = {{*launch, *static_cast<const typename Body::Constants *>(launch->constants), {}}};
    for (int k = 0; k < sites.parameter_count; k++) sites.parameters[k] = launch->parameters[k];
    const Space &space = space_on(launch->stream);
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES || (SKUA_RESIDUAL_ON_GPU && SKUA_RESIDUAL_PASS != SKUA_PASS_REPAIR)
    start(space, sites.threads(), sites);
#else
    const int64_t parts = std::min<int64_t>(sites.threads(), space.concurrency());
    start(space, parts, Parts<Body>{sites, parts});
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
    extern "C" __attribute__((visibility("default"))) const SkuaKernel kernel = {SKUA_KERNEL_ABI, \
                                                                                 sizeof(skua_index), \
                                                                                 #kernel, \
                                                                                 [] { return skua::fad::Space::name(); }, \
                                                                                 Residual::shape(), \
                                                                                 sizeof(Residual::SkuaConstants), \
                                                                                 kernel##_pass_1, \
                                                                                 kernel##_pass_2, \
                                                                                 kernel##_pass_3, \
                                                                                 kernel##_pass_4, \
                                                                                 Residual::auxiliary, \
                                                                                 Residual::data, \
                                                                                 sizeof(skua_scalar)}
#else
  #define SKUA_DESCRIBE_KERNEL(kernel, Residual) static_assert(true)
#endif

#define SKUA_DEFINE_KERNEL(kernel, function, UsersConstants, Body, auxiliary_components, data_size, ...) \
  struct SKUA_PASTE(kernel##_residual, SKUA_RESIDUAL_PASS) { \
    using SkuaConstants                                              = UsersConstants; \
    static constexpr int                                   auxiliary = auxiliary_components, data = data_size; \
    KOKKOS_FORCEINLINE_FUNCTION static constexpr SkuaShape shape() { return {__VA_ARGS__}; } \
    template <class... Arguments> \
    KOKKOS_FORCEINLINE_FUNCTION static void call(Arguments... arguments) \
    { \
      ::function(arguments...); \
    } \
  }; \
  const char *SKUA_PASTE(kernel, SKUA_RESIDUAL_PASS)(const SkuaLaunch *launch) \
  { \
    return skua::fad::run<skua::fad::Body<SKUA_PASTE(kernel##_residual, SKUA_RESIDUAL_PASS)>>(launch); \
  } \
  SKUA_DESCRIBE_KERNEL(kernel, SKUA_PASTE(kernel##_residual, SKUA_RESIDUAL_PASS))

#endif
