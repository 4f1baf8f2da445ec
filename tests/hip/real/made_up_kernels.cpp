// No machine code runs on the made-up GPU. These stand in for the kernels that the tests need.
// With MADE_UP_GPU_IDLE set, only copies and fills do anything. MADE_UP_GPU_TRACE prints each
// launch.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <kernsel/measure/detail/comparison.hpp>

#include "made_up_gpu.hpp"

namespace made_up {
namespace {

using Packet = hsa_kernel_dispatch_packet_t;

/// HIP's own kernel, with HIP 7.2's arguments: to, pattern, its elements and their size, end.
void fill(const std::uint64_t* words) {
  const std::size_t size = (words[2] & 0xFFFFFFFF) * (words[2] >> 32U);
  const char* const pattern = at(words[1]);
  if (std::memcmp(pattern, pattern + 1, size - 1) == 0) {
    std::memset(at(words[0]), *pattern, words[3] - words[0]);
    return;
  }
  for (std::uint64_t to = words[0]; to < words[3]; to += size) std::memcpy(at(to), pattern, size);
}

/// The tutorial's: rows and columns, matrix, sums. Rows that the grid does not reach are left.
void sum_rows(const std::uint64_t* words, const Packet& packet) {
  const std::uint64_t rows = words[0] & 0xFFFFFFFF;
  const std::uint64_t columns = words[0] >> 32U;
  const std::uint64_t reached =
      std::uint64_t{packet.grid_size_x} / packet.workgroup_size_x * packet.workgroup_size_y;
  for (std::uint64_t row = 0; row < std::min(rows, reached); ++row) {
    const float* const first = at<float>(words[1]) + row * columns;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::uint64_t column = 0; column < columns; ++column) sum += first[column];
    at<float>(words[2])[row] = sum;
  }
}

/// The first block of each comparison does all its work.
void compare(const Packet& packet) {
  using namespace kernsel::detail;
  const auto& batch = *at<ComparisonBatch>(packet.kernarg_address);
  auto* const tallies = at<BlockTally>(*reinterpret_cast<const std::uint64_t*>(&batch + 1));
  for (unsigned block = 0, next = 0; block < packet.grid_size_x / compare_threads; ++block) {
    tallies[block] = {{}, batch.call};
    if (block != (next == 0 ? 0 : batch.ends[next - 1])) continue;
    Comparison arrays = batch.arrays[next++];
    arrays.actual = at(arrays.actual);
    if (arrays.expected != nullptr) arrays.expected = at(arrays.expected);
    tallies[block].found = compare_share(arrays, 0, 1);
  }
}

}  // namespace

void stand_in_for(const std::string& kernel, const Packet& packet) {
  if (std::getenv("MADE_UP_GPU_TRACE") != nullptr) {
    std::fprintf(stderr, "launch %s %ux%ux%u %ux%ux%u\n", kernel.c_str(), packet.grid_size_x,
                 packet.grid_size_y, packet.grid_size_z, packet.workgroup_size_x,
                 packet.workgroup_size_y, packet.workgroup_size_z);
  }
  const auto is = [&](const char* name) { return kernel.find(name) != std::string::npos; };
  const auto* const words = at<std::uint64_t>(packet.kernarg_address);
  if (is("__amd_rocclr_copyBuffer.")) std::memmove(at(words[1]), at(words[0]), words[2]);
  if (is("__amd_rocclr_fillBufferAligned.")) fill(words);
  if (std::getenv("MADE_UP_GPU_IDLE") != nullptr) return;
  if (is("sum_rows")) sum_rows(words, packet);
  if (is("kernsel_compare")) compare(packet);
}

}  // namespace made_up
