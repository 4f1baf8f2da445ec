#pragma once

#include <cstdint>

#if defined(__x86_64__) && !defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)
#define KERNSEL_DETAIL_X86 1
#define KERNSEL_DETAIL_TARGET(features) __attribute__((target(features)))
#else
#define KERNSEL_DETAIL_X86 0
#define KERNSEL_DETAIL_TARGET(features)
#endif

// Fusing a multiply with an add would change the last bit on some processors only, and with it the
// order of near ties.
#if defined(__clang__)
#define KERNSEL_DETAIL_UNFUSED
#else
#define KERNSEL_DETAIL_UNFUSED __attribute__((optimize("fp-contract=off")))
#endif

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The vector instructions that evaluate a network. Every path gives the same bits.
enum class Simd : std::uint8_t { portable, avx2, avx512 };

/// The widest path that this processor runs.
[[nodiscard]] inline Simd widest_simd() {
#if KERNSEL_DETAIL_X86
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f")) return Simd::avx512;
  if (__builtin_cpu_supports("avx2")) return Simd::avx2;
#endif
  return Simd::portable;
}

KERNSEL_DETAIL_END_NAMESPACE
