// What differs between GPUs, for device code. hipRTC compiles this text too, so it includes
// nothing.
#ifndef EXAMPLES_COMMON_WAVE_HPP
#define EXAMPLES_COMMON_WAVE_HPP

namespace gpu {

using Index = long long;

// Only device code may read this: one program can hold code for GPUs of both widths.
#if defined(__GFX9__) || (defined(__AMDGCN_WAVEFRONT_SIZE) && __AMDGCN_WAVEFRONT_SIZE == 64)
constexpr int wave_size = 64;
#else
constexpr int wave_size = 32;
#endif

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
struct Half {
  Half() = default;
  __device__ explicit Half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  __device__ explicit operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }

  unsigned short bits;
};

__device__ inline float shuffle_xor(float value, int mask) {
  return __shfl_xor_sync(0xFFFFFFFFU, value, mask);
}
#else
using Half = _Float16;

__device__ inline float shuffle_xor(float value, int mask) { return __shfl_xor(value, mask); }
#endif

/// Neighbouring elements that move in one instruction.
template <class T, int Count>
struct alignas(sizeof(T) * Count) Pack {
  T element[Count];
};

template <int Bytes>
struct Words {
  using Type = Pack<unsigned, Bytes / 4>;
};

template <>
struct Words<2> {
  using Type = unsigned short;
};

/// A pack as whole words. Held as halves, it would take a register for each of them.
template <class T, int Count>
using Raw = typename Words<sizeof(T) * Count>::Type;

template <class To, class From>
__device__ To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes must agree");
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

template <int Count, class T>
__device__ Raw<T, Count> load(const T* from) {
  return *reinterpret_cast<const Raw<T, Count>*>(from);
}

template <class T, int Count>
__device__ Pack<float, Count> widen(const Raw<T, Count>& raw) {
  const auto narrow = bit_cast<Pack<T, Count>>(raw);
  Pack<float, Count> wide;
#pragma unroll
  for (int i = 0; i < Count; ++i) wide.element[i] = static_cast<float>(narrow.element[i]);
  return wide;
}

template <class T, int Count>
__device__ Raw<T, Count> narrow(const Pack<float, Count>& wide) {
  Pack<T, Count> pack;
#pragma unroll
  for (int i = 0; i < Count; ++i) pack.element[i] = static_cast<T>(wide.element[i]);
  return bit_cast<Raw<T, Count>>(pack);
}

template <class T, int Count>
__device__ void store(T* to, const Pack<float, Count>& wide) {
  *reinterpret_cast<Raw<T, Count>*>(to) = narrow<T, Count>(wide);
}

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Largest {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Combines each run of `lanes` lanes, a power of two, and gives all of them the result.
template <class Combine>
__device__ float reduce_lanes(float value, int lanes, Combine combine) {
#pragma unroll
  for (int mask = wave_size / 2; mask > 0; mask /= 2) {
    if (mask < lanes) value = combine(value, shuffle_xor(value, mask));
  }
  return value;
}

}  // namespace gpu

#endif
