// The kernels as kernsel sees them: their knobs, when each applies, and what it needs.
#include "engines.hpp"

#include <algorithm>

#include "kernels.hpp"

namespace blas {
namespace {

using gpu::bytes_of;
using gpu::divide_up;
using gpu::round_up;
using kernels::Job;
using kernels::SkinnyKnobs;
using kernels::Tile;
using kernels::TileKnobs;
using kernsel::Device;
using kernsel::Status;
using kernsel::Workspace;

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
Status finish(const Status& launched, const Job& job, hipStream_t stream) {
  return launched && job.splits > 1 ? kernels::add_splits(job, stream) : launched;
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

constexpr const char* whole_loads = "no load straddles the end of a column of A or B";
bool loads_fit(const Gemm& p, int vector) {
  return (p.trans_a ? p.k : p.m) % vector == 0 && (p.trans_b ? p.n : p.k) % vector == 0;
}

constexpr const char* useful_splits = "each split has work, and the GPU has room for them";
bool splits_suit(const Gemm& p, const Device& device, Tile tile, int splits) {
  return splits == 1 || (k_per_split(p, splits) * (splits - 1) < p.k &&
                         tiles_of(p, tile) * splits <= 16 * std::int64_t{device.cu_count});
}

constexpr const char* matrix_unit = "the type is f16, and fragment.hpp knows the GPU's matrix unit";
bool uses_matrix_unit(const Gemm& p, const Device& device) {
  const std::string& name = device.architecture;
  const bool nvidia = name.rfind("sm_", 0) == 0 && (name.size() > 5 || name >= "sm_80");
  return p.dtype == DataType::f16 &&
         (nvidia || name == "gfx908" || name == "gfx90a" || name == "gfx942" || name == "gfx950");
}

/// What the engines share whose blocks each take a tile of C.
template <class Tiles>
auto tiled(const std::string& name, const std::vector<int>& splits) {
  return kernsel::engine<Gemm, Operands>(name)
      .knob("tile_m", &TileKnobs::tile_m, Tiles::heights)
      .knob("tile_n", &TileKnobs::tile_n, Tiles::widths)
      .knob("vector", &TileKnobs::vector, Tiles::vectors)
      .knob("split", &TileKnobs::split, splits)
      .require("the tile is compiled",
               [](TileKnobs knobs) { return kernels::is_compiled<Tiles>(knobs.tile()); })
      .applies_if(whole_loads,
                  [](const Gemm& p, TileKnobs knobs) { return loads_fit(p, knobs.vector); })
      .applies_if("the tile is not far wider than C",
                  [](const Gemm& p, TileKnobs knobs) {
                    return knobs.tile_n <= 4 * std::max<std::int64_t>(p.n, 16);
                  })
      .applies_if(useful_splits, [](const Gemm& p, const Device& device, TileKnobs knobs) {
        return splits_suit(p, device, knobs.tile(), knobs.split);
      });
}

GemmEngine register_tiled(const std::string& name, const std::vector<int>& splits) {
  return tiled<kernels::RegisterTiles>(name, splits)
      // Such problems are ten times faster there, and not worth timing here.
      .applies_if("it is small, or cannot use a matrix unit",
                  [](const Gemm& p, const Device& device, TileKnobs /*knobs*/) {
                    const double products =
                        static_cast<double>(p.m * p.n) * static_cast<double>(p.k * p.batch);
                    return products <= 1e8 || !uses_matrix_unit(p, device);
                  })
      .needs([](const Gemm& p, TileKnobs knobs) {
        return needs_of(p, knobs.tile(), kernels::register_tile_threads, knobs.split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 TileKnobs knobs) {
        const Job job = job_for(p, operands, knobs.split, workspace);
        return finish(kernels::register_tiled(job, knobs.tile(), stream), job, stream);
      });
}

GemmEngine matrix_tiled() {
  return tiled<kernels::MatrixTiles>("matrix", {1, 2, 3, 4, 8, 16, 32})
      .applies_if(matrix_unit, [](const Gemm& p, const Device& device,
                                  TileKnobs /*knobs*/) { return uses_matrix_unit(p, device); })
      .needs([](const Gemm& p, TileKnobs knobs) {
        return needs_of(p, knobs.tile(), kernels::matrix_tile_threads(knobs.tile_m), knobs.split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 TileKnobs knobs) {
        const Job job = job_for(p, operands, knobs.split, workspace);
        return finish(kernels::matrix_tiled(job, knobs.tile(), stream), job, stream);
      });
}

int skinny_vector(const Gemm& p) { return kernels::skinny_bytes / bytes_of(p.dtype); }

/// An engine whose blocks each take all the columns of C.
auto skinny(const std::string& name, int columns) {
  return kernsel::engine<Gemm, Operands>(name).applies_if(
      "n is at most " + std::to_string(columns),
      [columns](const Gemm& p) { return p.n <= columns; });
}

/// The same, where both operands have k along their lines.
auto decoding(const std::string& name, int columns) {
  return skinny(name, columns)
      .applies_if("only A is transposed", [](const Gemm& p) { return p.trans_a && !p.trans_b; })
      .applies_if(whole_loads, [](const Gemm& p) { return loads_fit(p, skinny_vector(p)); });
}

GemmEngine skinny_dot() {
  return decoding("skinny_dot", kernels::skinny_columns)
      .knob("rows", &SkinnyKnobs::rows, kernels::skinny_dot_rows)
      .knob("threads", &SkinnyKnobs::threads, {128, 64, 256})
      .needs([](const Gemm& p, SkinnyKnobs knobs) {
        const Tile tile{knobs.rows, kernels::skinny_columns, skinny_vector(p)};
        return needs_of(p, tile, knobs.threads, 1);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, SkinnyKnobs knobs) {
        return kernels::skinny_dot(job_for(p, operands), knobs, stream);
      });
}

GemmEngine skinny_axpy() {
  static constexpr auto tile_of = [](const Gemm& p) {
    return Tile{kernels::skinny_axpy_rows(bytes_of(p.dtype)), kernels::skinny_columns,
                skinny_vector(p)};
  };
  return skinny("skinny_axpy", kernels::skinny_columns)
      .applies_if("A is not transposed", [](const Gemm& p) { return !p.trans_a; })
      .applies_if("no load straddles the end of a column of A",
                  [](const Gemm& p) { return p.m % skinny_vector(p) == 0; })
      .knob("split", &SkinnyKnobs::split, {1, 2, 4, 8, 16, 32, 64})
      .applies_if(useful_splits,
                  [](const Gemm& p, const Device& device, SkinnyKnobs knobs) {
                    return splits_suit(p, device, tile_of(p), knobs.split);
                  })
      .needs([](const Gemm& p, SkinnyKnobs knobs) {
        return needs_of(p, tile_of(p), kernels::skinny_axpy_threads, knobs.split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 SkinnyKnobs knobs) {
        const Job job = job_for(p, operands, knobs.split, workspace);
        return finish(kernels::skinny_axpy(job, stream), job, stream);
      });
}

GemmEngine skinny_matrix() {
  static constexpr auto tile_of = [](const Gemm& p, SkinnyKnobs knobs) {
    return Tile{knobs.rows, kernels::skinny_matrix_columns, skinny_vector(p)};
  };
  return decoding("skinny_matrix", kernels::skinny_matrix_columns)
      .applies_if(matrix_unit, uses_matrix_unit)
      .knob("rows", &SkinnyKnobs::rows, kernels::skinny_matrix_rows)
      .knob("threads", &SkinnyKnobs::threads, kernels::skinny_matrix_threads)
      .knob("split", &SkinnyKnobs::split, {1, 2, 4, 8})
      .applies_if(
          useful_splits,
          [](const Gemm& p, const Device& device, SkinnyKnobs knobs) {
            return splits_suit(p, device, tile_of(p, knobs), knobs.split) &&
                   (knobs.split == 1 || p.k / knobs.split >= 2 * std::int64_t{knobs.threads});
          })
      .needs([](const Gemm& p, SkinnyKnobs knobs) {
        return needs_of(p, tile_of(p, knobs), knobs.threads, knobs.split);
      })
      .launch([](const Gemm& p, const Operands& operands, hipStream_t stream, Workspace workspace,
                 SkinnyKnobs knobs) {
        const Job job = job_for(p, operands, knobs.split, workspace);
        return finish(kernels::skinny_matrix(job, knobs, stream), job, stream);
      });
}

}  // namespace

// With no library for the GPU, the first engine that applies runs, so the specialists come first.
// Tuning checks outputs against the last that applies, so the plainest comes last.
std::vector<GemmEngine> own_engines() {
  return {skinny_matrix(),
          skinny_dot(),
          skinny_axpy(),
          matrix_tiled(),
          register_tiled("split_k", {2, 4, 8, 16, 32, 64}),
          register_tiled("tiled", {1})};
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
