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

Engine tiled_engine() {
  return kernsel::engine<Matmul, Args>("tiled")
      .knob("rows", kernsel::constants<4, 1, 2, 6>)
      .knob("vectors", kernsel::constants<2, 1, 4, 8>)
      .compile_if([](int rows, int vectors) { return rows * vectors <= 12; })
      .knob("depth", {256U, 16U, 64U})
      .knob("threaded", {true, false})
      .applies_if([](const Matmul& p, auto...) { return fills_vectors(p); })
      .launch([](const Matmul& p, const Args& args, kernsel::HostStream stream, auto rows,
                 auto vectors, unsigned depth, bool threaded) {
        run_tiled<rows, vectors>(operands(p, args), stream, depth, threaded);
      });
}

/// For few rows and a long k: each part of k is summed into the workspace by one thread.
Engine split_k_engine() {
  return kernsel::engine<Matmul, Args>("split_k")
      .knob("rows", kernsel::constants<1, 3>)
      .knob("parts", {2U, 4U, 8U})
      .applies_if([](const Matmul& p, int, unsigned parts) {
        return fills_vectors(p) && p.k >= std::size_t{32} * parts;
      })
      .needs([](const Matmul& p, int, unsigned parts) {
        kernsel::Needs needs;
        needs.workspace = parts * p.m * p.n * sizeof(float);
        return needs;
      })
      .launch([](const Matmul& p, const Args& args, kernsel::HostStream stream,
                 kernsel::Workspace workspace, auto rows, unsigned parts) {
        const std::size_t count = p.m * p.n;
        auto* const sums = workspace.as<float>();
        stream.parallel_for(parts, [&](std::size_t part) {
          const Operands mine = operands(p, {args.a, args.b, sums + part * count});
          multiply_panel<decltype(rows)::value, 4>(mine, 0, p.m, p.k * part / parts,
                                                   p.k * (part + 1) / parts, 32);
        });
        std::copy_n(sums, count, args.c);
        for (std::size_t part = 1; part < parts; ++part) {
          for (std::size_t i = 0; i < count; ++i) args.c[i] += sums[part * count + i];
        }
      });
}

Engine plain_engine() {
  return kernsel::engine<Matmul, Args>("plain").launch(
      [](const Matmul& p, const Args& args, kernsel::HostStream) {
        multiply_plainly(operands(p, args));
      });
}

}  // namespace

std::vector<Engine> engines() { return {tiled_engine(), split_k_engine(), plain_engine()}; }

Engine hasty_engine() {
  return kernsel::engine<Matmul, Args>("hasty")
      .applies_if(fills_vectors)
      .launch([](const Matmul& p, const Args& args, kernsel::HostStream) {
        multiply_panel<4, 2>(operands(p, args), 0, p.m, 0, p.k - p.k / 4, 64);
      });
}

}  // namespace demo
