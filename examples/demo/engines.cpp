#include "engines.hpp"

#include <kernsel/runtime/host.hpp>

#include "kernels.hpp"

namespace demo {
namespace {

Operands operands(const Matmul& p, const Args& args) {
  return {args.a, args.b, args.c, p.m, p.n, p.k};
}

bool fills_vectors(const Matmul& p) { return p.n % lanes == 0 && p.k > 0; }

/// Splits the rows of c among the threads, or leaves them to one.
template <std::size_t Rows, std::size_t Vectors>
void run_tiled(const Operands& o, kernsel::HostStream stream, std::size_t depth, bool threaded) {
  const std::size_t parts = threaded ? stream.threads() : 1;
  const std::size_t height = (o.m + parts * Rows - 1) / (parts * Rows) * Rows;
  stream.parallel_for(parts, [&](std::size_t part) {
    multiply_panel<Rows, Vectors>(o, part * height, std::min((part + 1) * height, o.m), 0, o.k,
                                  depth);
  });
}

struct Tile {
  int rows;
  int vectors;
  std::size_t depth;
  bool threaded;
};

constexpr auto tile_rows = kernsel::constants<4, 1, 2, 6>;
constexpr auto tile_vectors = kernsel::constants<2, 1, 4, 8>;
constexpr int max_sums = 12;

kernsel::Status launch_tiled(const Matmul& p, const Args& args, kernsel::HostStream stream,
                             const Tile& tile) {
  return kernsel::with_constant(tile_rows, tile.rows, [&](auto rows) {
    return kernsel::with_constant(tile_vectors, tile.vectors, [&](auto vectors) {
      constexpr int height = decltype(rows)::value;
      constexpr int width = decltype(vectors)::value;
      if constexpr (height * width <= max_sums)
        run_tiled<height, width>(operands(p, args), stream, tile.depth, tile.threaded);
    });
  });
}

Engine tiled_engine() {
  return kernsel::engine<Matmul, Args>("tiled")
      .knob("rows", &Tile::rows, tile_rows)
      .knob("vectors", &Tile::vectors, tile_vectors)
      .knob("depth", &Tile::depth, {256, 16, 64})
      .knob("threaded", &Tile::threaded, {true, false})
      .require("the sums fit in registers",
               [](const Tile& tile) { return tile.rows * tile.vectors <= max_sums; })
      .applies_if("n fills whole vectors",
                  [](const Matmul& p, const Tile&) { return fills_vectors(p); })
      .launch(launch_tiled);
}

struct Split {
  int rows;
  std::size_t parts;
};

constexpr auto split_rows = kernsel::constants<1, 3>;

/// For few rows and a long k: each part of k is summed into the workspace by one thread.
template <std::size_t Rows>
void run_split(const Operands& o, kernsel::HostStream stream, float* sums, std::size_t parts) {
  const std::size_t count = o.m * o.n;
  stream.parallel_for(parts, [&](std::size_t part) {
    Operands mine = o;
    mine.c = sums + part * count;
    multiply_panel<Rows, 4>(mine, 0, o.m, o.k * part / parts, o.k * (part + 1) / parts, 32);
  });
  std::copy_n(sums, count, o.c);
  for (std::size_t part = 1; part < parts; ++part) {
    for (std::size_t i = 0; i < count; ++i) o.c[i] += sums[part * count + i];
  }
}

Engine split_k_engine() {
  return kernsel::engine<Matmul, Args>("split_k")
      .knob("rows", &Split::rows, split_rows)
      .knob("parts", &Split::parts, {2, 4, 8})
      .applies_if("n fills whole vectors, and each part has 32 of k",
                  [](const Matmul& p, const Split& split) {
                    return fills_vectors(p) && p.k >= 32 * split.parts;
                  })
      .needs([](const Matmul& p, const Split& split) {
        return kernsel::Needs{split.parts * p.m * p.n * sizeof(float)};
      })
      .launch([](const Matmul& p, const Args& args, kernsel::HostStream stream,
                 kernsel::Workspace workspace, const Split& split) {
        return kernsel::with_constant(split_rows, split.rows, [&](auto rows) {
          run_split<rows>(operands(p, args), stream, workspace.as<float>(), split.parts);
        });
      });
}

Engine plain_engine() {
  return kernsel::engine<Matmul, Args>("plain").launch(
      [](const Matmul& p, const Args& args, kernsel::HostStream) {
        multiply_plainly(operands(p, args));
      });
}

/// Quick, because it forgets the end of k.

Engine hasty_engine() {
  return kernsel::engine<Matmul, Args>("hasty")
      .applies_if(fills_vectors)
      .launch([](const Matmul& p, const Args& args, kernsel::HostStream) {
        multiply_panel<4, 2>(operands(p, args), 0, p.m, 0, p.k - p.k / 4, 64);
      });
}

}  // namespace

std::vector<Engine> engines() {
  return {tiled_engine(), split_k_engine(), hasty_engine(), plain_engine()};
}

}  // namespace demo
