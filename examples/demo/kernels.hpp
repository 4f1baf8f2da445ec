// Matrix products on the CPU. They know nothing of selection or tuning.
#pragma once

#include <algorithm>
#include <cstddef>

namespace demo {

#if defined(__AVX__)
constexpr std::size_t lanes = 8;
#else
constexpr std::size_t lanes = 4;
#endif

using Vector = float __attribute__((vector_size(4 * lanes), aligned(4), may_alias));

/// Row-major operands of c = a * b, where a is m by k and b is k by n.
struct Operands {
  const float* a;
  const float* b;
  float* c;
  std::size_t m, n, k;
};

/// Keeps `Rows` by `Vectors` vectors of c in registers while it walks k from `first` to `last`.
/// The walk that starts at `origin` overwrites c, and later ones add to it.
template <std::size_t Rows, std::size_t Vectors>
void multiply_tile(const Operands& o, std::size_t row, std::size_t column, std::size_t origin,
                   std::size_t first, std::size_t last) {
  Vector sums[Rows][Vectors] = {};
  for (std::size_t p = first; p < last; ++p) {
    const auto* b = reinterpret_cast<const Vector*>(o.b + p * o.n + column);
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      // Rows past the end repeat the last one, and are not stored.
      const float a = o.a[std::min(row + r, o.m - 1) * o.k + p];
#pragma GCC unroll 8
      for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] += a * b[v];
    }
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < Rows; ++r) {
    if (row + r >= o.m) break;
    auto* c = reinterpret_cast<Vector*>(o.c + (row + r) * o.n + column);
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Vectors; ++v)
      c[v] = first == origin ? sums[r][v] : c[v] + sums[r][v];
  }
}

/// Rows `top` to `bottom` of c, from the part of k between `begin` and `end`, taken `depth` at a
/// time so that a strip of b stays in the cache. n is a multiple of `lanes`.
template <std::size_t Rows, std::size_t Vectors>
void multiply_panel(const Operands& o, std::size_t top, std::size_t bottom, std::size_t begin,
                    std::size_t end, std::size_t depth) {
  for (std::size_t first = begin; first < end; first += depth) {
    const std::size_t last = std::min(first + depth, end);
    for (std::size_t column = 0; column < o.n;) {
      const bool whole = column + Vectors * lanes <= o.n;
      for (std::size_t row = top; row < bottom; row += Rows) {
        if (whole) {
          multiply_tile<Rows, Vectors>(o, row, column, begin, first, last);
        } else {
          multiply_tile<Rows, 1>(o, row, column, begin, first, last);
        }
      }
      column += whole ? Vectors * lanes : lanes;
    }
  }
}

/// Any size, in the plainest way.
inline void multiply_plainly(const Operands& o) {
  std::fill_n(o.c, o.m * o.n, 0.0F);
  for (std::size_t row = 0; row < o.m; ++row) {
    for (std::size_t p = 0; p < o.k; ++p) {
      const float a = o.a[row * o.k + p];
      for (std::size_t j = 0; j < o.n; ++j) o.c[row * o.n + j] += a * o.b[p * o.n + j];
    }
  }
}

}  // namespace demo
