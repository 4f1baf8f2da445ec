// The kernels as the engines see them: their knobs, and the values that are compiled.
#pragma once

#include <array>
#include <cstdint>

#include <hip/hip_runtime_api.h>

#include <kernsel/knobs/constants.hpp>

#include "data_type.hpp"

namespace blas::kernels {

/// op(A) or the transpose of op(B): `lines` vectors of length k.
struct Operand {
  const void* data;
  std::int64_t ld;
  std::int64_t stride;
  int lines;
  bool k_major;  ///< Neighbours along k are neighbours in memory.
};

struct Job {
  gpu::DataType dtype;
  Operand a;
  Operand b;
  int k;
  int batch;
  float alpha;
  float beta;
  const void* bias;
  void* c;
  std::int64_t ldc;
  std::int64_t stride_c;
  bool packed_c;  ///< C and the bias can be moved four elements at a time.

  /// With several splits, each sums `k_per_split` terms into `partial`, for `add_splits` to finish.
  int splits;
  int k_per_split;  ///< A multiple of `split_granule`.
  float* partial;
  std::int64_t partial_ld;  ///< m, rounded up to a multiple of four.
};

inline constexpr int split_granule = 64;

/// The part of C that one block computes, and the elements that a thread loads at once.
struct Tile {
  int m;
  int n;
  int vector;
};

struct TileKnobs {
  int tile_m;
  int tile_n;
  int vector;
  int split;

  [[nodiscard]] constexpr Tile tile() const { return {tile_m, tile_n, vector}; }
};

/// The values of each knob, of which only some combinations are worth compiling.
struct RegisterTiles {
  static constexpr auto heights = kernsel::constants<64, 128, 32>;
  static constexpr auto widths = kernsel::constants<64, 128, 32, 16>;
  static constexpr auto vectors = kernsel::constants<4, 1>;
  static constexpr std::array<Tile, 10> compiled{{{128, 128, 4},
                                                  {128, 64, 4},
                                                  {128, 32, 4},
                                                  {64, 64, 4},
                                                  {64, 32, 4},
                                                  {64, 16, 4},
                                                  {32, 32, 4},
                                                  {128, 64, 1},
                                                  {64, 64, 1},
                                                  {32, 32, 1}}};
};

struct MatrixTiles {
  static constexpr auto heights = kernsel::constants<128, 256, 64>;
  static constexpr auto widths = kernsel::constants<64, 128, 32, 16>;
  static constexpr auto vectors = kernsel::constants<8, 1>;
  static constexpr std::array<Tile, 8> compiled{{{256, 128, 8},
                                                 {128, 128, 8},
                                                 {128, 64, 8},
                                                 {128, 32, 8},
                                                 {64, 64, 8},
                                                 {64, 32, 8},
                                                 {64, 16, 8},
                                                 {64, 64, 1}}};
};

template <class Tiles>
constexpr bool is_compiled(Tile tile) {
  bool found = false;
  for (const Tile& each : Tiles::compiled) {
    found = found || (each.m == tile.m && each.n == tile.n && each.vector == tile.vector);
  }
  return found;
}

inline constexpr int register_tile_threads = 256;
constexpr int matrix_tile_threads(int tile_m) { return tile_m == 256 ? 256 : 128; }

/// An engine sets those that its kernel reads.
struct SkinnyKnobs {
  int rows;
  int threads;
  int split;
};

inline constexpr auto skinny_dot_rows = kernsel::constants<4, 2>;
inline constexpr auto skinny_matrix_rows = kernsel::constants<32, 16, 64>;
inline constexpr auto skinny_matrix_threads = kernsel::constants<128, 256>;

/// The skinny kernels load 16 bytes at a time, and compute all n columns in one block.
inline constexpr int skinny_bytes = 16;
inline constexpr int skinny_columns = 8;
inline constexpr int skinny_matrix_columns = 32;
inline constexpr int skinny_axpy_threads = 256;
constexpr int skinny_axpy_rows(int element_bytes) { return 16 * skinny_bytes / element_bytes; }

kernsel::Status register_tiled(const Job& job, Tile tile, hipStream_t stream);
kernsel::Status matrix_tiled(const Job& job, Tile tile, hipStream_t stream);
kernsel::Status skinny_dot(const Job& job, SkinnyKnobs knobs, hipStream_t stream);
kernsel::Status skinny_axpy(const Job& job, hipStream_t stream);
kernsel::Status skinny_matrix(const Job& job, SkinnyKnobs knobs, hipStream_t stream);
kernsel::Status add_splits(const Job& job, hipStream_t stream);

}  // namespace blas::kernels
