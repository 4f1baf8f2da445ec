#pragma once

#include <cstddef>
#include <vector>

#include <kernsel/core/problem.hpp>
#include <kernsel/knobs/engine.hpp>

namespace demo {

struct Matmul {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;

  static constexpr auto describe() {
    return kernsel::problem("matmul", kernsel::size("m", &Matmul::m),
                            kernsel::size("n", &Matmul::n), kernsel::size("k", &Matmul::k));
  }
};

struct Args {
  const float* a;
  const float* b;
  float* c;
};

using Engine = kernsel::Engine<Matmul, Args>;

/// One of them is wrong. The last is the plainest, so the tuner checks the others against it.
std::vector<Engine> engines();

}  // namespace demo
