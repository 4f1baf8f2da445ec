// Runs each thread of a block as a fibre. A wave runs on to the next barrier before another starts,
// so a missing barrier gives a wrong result.
#include <array>
#include <cstdlib>
#include <vector>

#include <hip/hip_runtime.h>
#include <ucontext.h>

namespace emulator {
namespace {

enum class Place { at_wave, at_block, finished };

// These switch stacks without the system call that swapcontext makes.
using JumpBuffer = std::array<void*, 5>;

[[noreturn, gnu::noinline]] void jump(JumpBuffer& to) { __builtin_longjmp(to.data(), 1); }

[[gnu::noinline]] void switch_to(JumpBuffer& to, JumpBuffer& from) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

struct Fibre {
  std::vector<char> stack;
  JumpBuffer resume{};
  Place place = Place::finished;
};

std::array<Fibre, 1024> fibres;
JumpBuffer scheduler;
const std::function<void()>* current_kernel = nullptr;

void pause_at(Place place) {
  Fibre& fibre = fibres[threadIdx.x];
  fibre.place = place;
  switch_to(scheduler, fibre.resume);
}

void run_kernels() {
  for (;;) {
    (*current_kernel)();
    pause_at(Place::finished);
  }
}

[[gnu::noinline]] void resume(unsigned thread) {
  threadIdx.x = thread;
  Fibre& fibre = fibres[thread];
  if (!fibre.stack.empty()) return switch_to(fibre.resume, scheduler);
  fibre.stack.resize(std::size_t{64} << 10U);
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {fibre.stack.data(), 0, fibre.stack.size()};
  makecontext(&context, run_kernels, 0);
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

/// Resumes a wave's threads that are at `place`, and says whether there were any.
bool resume_wave(unsigned first, Place place) {
  bool any = false;
  for (unsigned thread = first; thread < std::min(first + EMULATED_WAVE, blockDim.x); ++thread) {
    if (fibres[thread].place != place) continue;
    any = true;
    resume(thread);
  }
  return any;
}

void run_block() {
  for (unsigned thread = 0; thread < blockDim.x; ++thread) fibres[thread].place = Place::at_block;
  for (bool any = true; any;) {
    any = false;
    for (unsigned first = 0; first < blockDim.x; first += EMULATED_WAVE) {
      any |= resume_wave(first, Place::at_block);
      while (resume_wave(first, Place::at_wave)) continue;
    }
  }
}

}  // namespace

void wait_for_wave() { pause_at(Place::at_wave); }
void wait_for_block() { pause_at(Place::at_block); }

void run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel) {
  // Shows that a check notices when no kernel runs.
  if (std::getenv("EMULATOR_IDLE") != nullptr) return;
  current_kernel = &kernel;
  gridDim = blocks;
  blockDim = threads;
  for (blockIdx.x = 0; blockIdx.x < blocks.x; ++blockIdx.x) run_block();
}

}  // namespace emulator
