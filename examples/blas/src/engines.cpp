// The kernels as kernsel sees them: their knobs, when each applies, and what it needs.
#include "engines.hpp"

#include <algorithm>

#include <kernsel/runtime/hip_device.hpp>

#include "kernels.hpp"

namespace blas {
namespace {

using gpu::bytes_of;
using gpu::divide_up;
using gpu::round_up;
using kernels::Job;
using kernels::Tile;
using kernsel::Device;
using kernsel::Status;
using kernsel::Workspace;
using GemmEngine = kernsel::Engine<Gemm, Operands>;

template <class Pointer>
std::uint32_t alignment_of(const Matrix<Pointer>& matrix, const Gemm& p) {
  const std::int64_t steps = matrix.ld | (p.batch > 1 ? matrix.stride : 0);
  const auto bits =
      static_cast<std::uint32_t>(steps * bytes_of(p.dtype)) | kernsel::alignment_of({matrix.data});
  return bits & (~bits + 1);
}

std::int64_t k_per_split(const Gemm& p, int splits) {
  return round_up(divide_up(p.k, splits), kernels::split_granule);
}

/// Follows a kernel with the one that adds up its splits, if it has any.
Status finish(hipError_t launched, const Job& job, hipStream_t stream) {
  if (launched == hipSuccess && job.splits > 1) launched = kernels::add_splits(job, stream);
  return kernsel::hip_status(launched, "launching a GEMM");
}

std::int64_t tiles_of(const Gemm& p, Tile tile) {
  return divide_up(p.m, tile.m) * divide_up(p.n, tile.n) * p.batch;
}

kernsel::Needs needs_of(const Gemm& p, Tile tile, int threads, int splits) {
  kernsel::Needs needs;
  needs.alignment = static_cast<std::uint32_t>(tile.vector * bytes_of(p.dtype));
  needs.work_items = static_cast<std::uint64_t>(tiles_of(p, tile) * splits * threads);
  if (splits > 1) {
    needs.workspace = static_cast<std::uint64_t>(4 * round_up(p.m, 4) * p.n * p.batch * splits);
  }
  return needs;
}

/// No load may straddle the end of a column of A or B.
bool loads_fit(const Gemm& p, int vector) {
  return (p.trans_a ? p.k : p.m) % vector == 0 && (p.trans_b ? p.n : p.k) % vector == 0;
}

bool tile_suits(const Gemm& p, Tile tile) {
  return loads_fit(p, tile.vector) && tile.n <= 4 * std::max<std::int64_t>(p.n, 16);
}

/// Every split has work, and the GPU would not be full without them.
bool splits_suit(const Gemm& p, const Device& device, Tile tile, int splits) {
  return splits == 1 || (k_per_split(p, splits) * (splits - 1) < p.k &&
                         tiles_of(p, tile) * splits <= 16 * std::int64_t{device.cu_count});
}

/// The architectures that fragment.hpp has instructions for.
bool uses_matrix_unit(const Gemm& p, const Device& device) {
  const std::string& name = device.architecture;
  const bool nvidia = name.rfind("sm_", 0) == 0 && (name.size() > 5 || name >= "sm_80");
  return p.dtype == DataType::f16 &&
         (nvidia || name == "gfx908" || name == "gfx90a" || name == "gfx942" || name == "gfx950");
}

template <std::size_t Count>
auto is_one_of(const std::array<Tile, Count>& tiles) {
  return [&tiles](int tile_m, int tile_n, int vector) {
    return std::find(tiles.begin(), tiles.end(), Tile{tile_m, tile_n, vector}) != tiles.end();
  };
}

GemmEngine register_tiled(const std::string& name, const std::vector<int>& split_choices) {
  return kernsel::engine<Gemm, Operands>(name)
      .knob("tile_m", {64, 128, 32})
      .knob("tile_n", {64, 128, 32, 16})
      .knob("vector", {4, 1})
      .require("the tile is compiled", is_one_of(kernels::register_tiles))
      .knob("split", split_choices)
      .applies_if([](const Gemm& p, const Device& device, int m, int n, int vector, int split) {
        // Large f16 problems are ten times faster on a matrix unit, and not worth timing here.
        const bool large =
            static_cast<double>(p.m * p.n) * static_cast<double>(p.k * p.batch) > 1e8;
        return !(large && uses_matrix_unit(p, device)) && tile_suits(p, {m, n, vector}) &&
               splits_suit(p, device, {m, n, vector}, split);
      })
      .needs([](const Gemm& p, int m, int n, int vector, int split) {
        return needs_of(p, {m, n, vector}, kernels::register_tile_threads, split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 int m, int n, int vector, int split) {
        const Job job = job_for(p, operands, split, workspace);
        return finish(kernels::register_tiled(job, {m, n, vector}, stream), job, stream);
      });
}

GemmEngine matrix_tiled() {
  return kernsel::engine<Gemm, Operands>("matrix")
      .knob("tile_m", {128, 256, 64})
      .knob("tile_n", {64, 128, 32, 16})
      .knob("vector", {8, 1})
      .require("the tile is compiled", is_one_of(kernels::matrix_tiles))
      .knob("split", {1, 2, 3, 4, 8, 16, 32})
      .applies_if([](const Gemm& p, const Device& device, int m, int n, int vector, int split) {
        return uses_matrix_unit(p, device) && tile_suits(p, {m, n, vector}) &&
               splits_suit(p, device, {m, n, vector}, split);
      })
      .needs([](const Gemm& p, int m, int n, int vector, int split) {
        return needs_of(p, {m, n, vector}, kernels::matrix_tile_threads(m), split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 int m, int n, int vector, int split) {
        const Job job = job_for(p, operands, split, workspace);
        return finish(kernels::matrix_tiled(job, {m, n, vector}, stream), job, stream);
      });
}

Tile skinny_tile(const Gemm& p, int rows, int columns) {
  return {rows, columns, kernels::skinny_bytes / bytes_of(p.dtype)};
}

/// One block takes all the columns, and both operands have k along their lines.
bool is_decoding(const Gemm& p, Tile tile) {
  return p.trans_a && !p.trans_b && p.n <= tile.n && loads_fit(p, tile.vector);
}

GemmEngine skinny_dot() {
  return kernsel::engine<Gemm, Operands>("skinny_dot")
      .knob("rows", {4, 2})
      .knob("threads", {128, 64, 256})
      .applies_if([](const Gemm& p, int rows, int /*threads*/) {
        return is_decoding(p, skinny_tile(p, rows, kernels::skinny_columns));
      })
      .needs([](const Gemm& p, int rows, int threads) {
        return needs_of(p, skinny_tile(p, rows, kernels::skinny_columns), threads, 1);
      })
      .launch(
          [](const Gemm& p, const Operands& operands, hipStream_t stream, int rows, int threads) {
            const Job job = job_for(p, operands);
            return finish(kernels::skinny_dot(job, rows, threads, stream), job, stream);
          });
}

GemmEngine skinny_axpy() {
  static constexpr auto tile_of = [](const Gemm& p) {
    return skinny_tile(p, kernels::skinny_axpy_rows(bytes_of(p.dtype)), kernels::skinny_columns);
  };
  return kernsel::engine<Gemm, Operands>("skinny_axpy")
      .knob("split", {1, 2, 4, 8, 16, 32, 64})
      .applies_if([](const Gemm& p, const Device& device, int split) {
        const Tile tile = tile_of(p);
        return !p.trans_a && p.n <= tile.n && p.m % tile.vector == 0 &&
               splits_suit(p, device, tile, split);
      })
      .needs([](const Gemm& p, int split) {
        return needs_of(p, tile_of(p), kernels::skinny_axpy_threads, split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 int split) {
        const Job job = job_for(p, operands, split, workspace);
        return finish(kernels::skinny_axpy(job, stream), job, stream);
      });
}

GemmEngine skinny_matrix() {
  return kernsel::engine<Gemm, Operands>("skinny_matrix")
      .knob("rows", {32, 16, 64})
      .knob("threads", {128, 256})
      .knob("split", {1, 2, 4, 8})
      .applies_if([](const Gemm& p, const Device& device, int rows, int threads, int split) {
        const Tile tile = skinny_tile(p, rows, kernels::skinny_matrix_columns);
        return uses_matrix_unit(p, device) && is_decoding(p, tile) &&
               splits_suit(p, device, tile, split) && (split == 1 || p.k / split >= 2 * threads);
      })
      .needs([](const Gemm& p, int rows, int threads, int split) {
        return needs_of(p, skinny_tile(p, rows, kernels::skinny_matrix_columns), threads, split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 int rows, int threads, int split) {
        const Job job = job_for(p, operands, split, workspace);
        return finish(kernels::skinny_matrix(job, rows, threads, stream), job, stream);
      });
}

}  // namespace

// With no library for the GPU, the first engine that applies runs, so the specialists come first.
std::vector<GemmEngine> engines() {
  return {skinny_matrix(),
          skinny_dot(),
          skinny_axpy(),
          matrix_tiled(),
          register_tiled("tiled", {1}),
          register_tiled("split_k", {2, 4, 8, 16, 32, 64})};
}

Job job_for(const Gemm& p, const Operands& o, int splits, Workspace workspace) {
  const auto c_alignment = std::min(alignment_of(o.c, p), kernsel::alignment_of({o.bias}));
  return {p.dtype,
          {o.a.data, o.a.ld, o.a.stride, static_cast<int>(p.m), p.trans_a},
          {o.b.data, o.b.ld, o.b.stride, static_cast<int>(p.n), !p.trans_b},
          static_cast<int>(p.k),
          static_cast<int>(p.batch),
          o.alpha,
          o.beta,
          o.bias,
          o.c.data,
          o.c.ld,
          o.c.stride,
          p.m % 4 == 0 && static_cast<int>(c_alignment) >= 4 * bytes_of(p.dtype),
          splits,
          static_cast<int>(k_per_split(p, splits)),
          workspace.as<float>(),
          round_up(p.m, 4)};
}

kernsel::Limits limits_of(const Gemm& problem, const Operands& operands) {
  kernsel::Limits limits;
  // No kernel asks for more than 16 bytes, and fewer distinct requests make a smaller cache.
  limits.alignment =
      std::min({16U, alignment_of(operands.a, problem), alignment_of(operands.b, problem)});
  return limits;
}

}  // namespace blas
