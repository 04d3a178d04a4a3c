// A residual file is compiled four times, with another Fad in each pass. Only <skua/residual.h> includes this.
#ifndef SKUA_FAD_PASS_HPP
#define SKUA_FAD_PASS_HPP

#include <skua/fad/partition.hpp>

#define SKUA_PASS_VALUES      1 // F
#define SKUA_PASS_DIRECTIONAL 2 // J v and dF/dp, by the quick rules
#define SKUA_PASS_JACOBIAN    3 // every derivative of every site, by the quick rules
#define SKUA_PASS_REPAIR      4 // by the full rules, whatever pass 2 or 3 has left infinite or NaN; and adjoints

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  #define SKUA_RESIDUAL_ON_GPU 1
  // A lane for each derivative keeps the most in registers, and leaves no lane idle.
  #define SKUA_JACOBIAN_WIDTH 1
#else
  #define SKUA_RESIDUAL_ON_GPU 0
  #define SKUA_JACOBIAN_WIDTH  skua::fad::strip_width
#endif

#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
using Fad = skua_scalar;
#elif SKUA_RESIDUAL_PASS == SKUA_PASS_DIRECTIONAL
using Fad = skua::fad::Scalar<skua::fad::storage::Quick<1>>;
#elif SKUA_RESIDUAL_PASS == SKUA_PASS_JACOBIAN
using Fad = skua::fad::Scalar<skua::fad::storage::Quick<SKUA_JACOBIAN_WIDTH>>;
#else
using Fad = skua::fad::Fixed<1>;
#endif

#define SKUA_VALUE_OF(x) skua::fad::detail::value_of(x)
#if SKUA_RESIDUAL_PASS == SKUA_PASS_VALUES
  #define SKUA_SEED(value, is_varied) (value)
#else
  #define SKUA_SEED(value, is_varied) Fad::variable(value, 1, (is_varied) ? 0 : -1)
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  #define SKUA_FN          static KOKKOS_FORCEINLINE_FUNCTION
  #define SKUA_TABLE       static __device__ const
  #define SKUA_UNROLL_LOOP _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__HIPCC__)
  #define SKUA_FN    static KOKKOS_FORCEINLINE_FUNCTION
  #define SKUA_TABLE static __device__ const
  #define SKUA_UNROLL_LOOP
#else
  #define SKUA_FN    static inline
  #define SKUA_TABLE static const
  #define SKUA_UNROLL_LOOP
#endif

// In C, fmax(x, 0) converts its 0. C++ picks a template instead, which nvcc cannot call on the device, and only warns about.
#ifdef __NVCC__
  #define SKUA_WITH_INTEGER(name) \
    KOKKOS_FORCEINLINE_FUNCTION skua_scalar name(skua_scalar x, int y) \
    { \
      return ::name(x, skua_scalar(y)); \
    } \
    KOKKOS_FORCEINLINE_FUNCTION skua_scalar name(int x, skua_scalar y) \
    { \
      return ::name(skua_scalar(x), y); \
    }
SKUA_WITH_INTEGER(atan2)
SKUA_WITH_INTEGER(copysign)
SKUA_WITH_INTEGER(fdim)
SKUA_WITH_INTEGER(fmax)
SKUA_WITH_INTEGER(fmin)
SKUA_WITH_INTEGER(fmod)
SKUA_WITH_INTEGER(hypot)
SKUA_WITH_INTEGER(remainder)
  #undef SKUA_WITH_INTEGER
#endif

// nvcc only warns when a device function calls one that lacks SKUA_FN, and the kernel then does nothing.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
  #pragma nv_diag_error 20011, 20014
  #pragma nv_diag_suppress 20091 // the host's copy of a function reads a SKUA_TABLE, but never runs
#endif

#endif
