#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include <kernsel/core/origin.hpp>
#include <kernsel/dispatch/counters.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Not zero, and different for each living thread.
inline std::uintptr_t thread_key() {
  static thread_local char own = 0;
  return reinterpret_cast<std::uintptr_t>(&own);
}

/// The top `bits` of a hash of an address.
inline std::size_t spread(std::uintptr_t address, unsigned bits) {
  return static_cast<std::size_t>((address * 0x9E3779B97F4A7C15U) >> (64U - bits));
}

/// Each thread counts in a cache line of its own, so that no thread slows another.
class LaunchCounters {
 public:
  void add(Origin origin) {
    const auto position = static_cast<std::size_t>(origin);
    const std::uintptr_t thread = thread_key();
    const std::size_t first = spread(thread, lane_bits);
    for (std::size_t probe = 0; probe < max_probes; ++probe) {
      Lane& lane = lanes_[(first + probe) % lanes_.size()];
      std::uintptr_t owner = lane.owner.load(std::memory_order_relaxed);
      if (owner == thread || (owner == 0 && lane.owner.compare_exchange_strong(owner, thread))) {
        // With one writer, this loses nothing and is cheaper than an atomic addition.
        std::atomic<std::uint64_t>& count = lane.counts[position];
        return count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      }
    }
    shared_lanes_[first % shared_lanes_.size()].counts[position].fetch_add(
        1, std::memory_order_relaxed);
  }

  [[nodiscard]] Counters read() const {
    Counters sums;
    const auto gather = [&](const Lane& lane) {
      for (std::size_t i = 0; i < lane.counts.size(); ++i) sums.by_origin[i] += lane.counts[i];
    };
    for (const Lane& lane : lanes_) gather(lane);
    for (const Lane& lane : shared_lanes_) gather(lane);
    return sums;
  }

 private:
  static constexpr unsigned lane_bits = 8;
  static constexpr std::size_t max_probes = 4;

  // The owner has a line to itself, since other threads read it on their way to their own lanes.
  struct Lane {
    alignas(64) std::atomic<std::uintptr_t> owner{0};
    alignas(64) std::array<std::atomic<std::uint64_t>, origin_names.size()> counts{};
  };

  std::array<Lane, std::size_t{1} << lane_bits> lanes_;
  std::array<Lane, 16> shared_lanes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
