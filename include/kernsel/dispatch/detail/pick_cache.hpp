#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

#include <kernsel/core/detail/key.hpp>
#include <kernsel/core/stream.hpp>
#include <kernsel/tree/detail/cache.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// All that admission reads, as words: the problem, the limits, and the size and alignment of the
/// caller's workspace. It refers to its arguments, since copying a large problem would be felt.
template <class Problem>
class PickKey {
  static constexpr bool in_place = is_its_own_key<Problem>();
  static constexpr std::size_t problem_words =
      in_place ? sizeof(Problem) / 8 : key_layout<Problem>.word_count();
  using Packed = std::array<std::uint64_t, problem_words + limit_words>;

 public:
  static constexpr std::size_t words = problem_words + limit_words + 1;

  [[gnu::always_inline]] PickKey(const Problem& problem, const Limits& limits,
                                 const Workspace* workspace)
      : problem_(source_of(problem, limits)), limits_(limits) {
    if (workspace == nullptr) return;
    const std::uint64_t bytes = workspace->data != nullptr ? workspace->bytes : 0;
    workspace_ = std::min(bytes, Limits::unlimited >> 9U) << 9U | alignment_of({workspace->data});
  }

  [[gnu::always_inline]] std::uint64_t operator[](std::size_t position) const {
    if (position == words - 1) return workspace_;
    return position < problem_words ? word_of(&problem_, position)
                                    : word_of(&limits_, position - problem_words);
  }

 private:
  using Source = std::conditional_t<in_place, const Problem&, Packed>;

  [[gnu::always_inline]] static Source source_of(const Problem& problem,
                                                 [[maybe_unused]] const Limits& limits) {
    if constexpr (in_place) {
      return problem;
    } else {
      return make_key(problem, limits);
    }
  }

  [[gnu::always_inline]] static std::uint64_t word_of(const void* object, std::size_t position) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const unsigned char*>(object) + 8 * position, sizeof word);
    return word;
  }

  Source problem_;
  const Limits& limits_;
  std::uint64_t workspace_ = 0;
};

/// A bounded map between values of fixed sizes, for a dispatcher's warm path. Unlike the tree's
/// cache, it knows those sizes when it is compiled, so a lookup is straight-line code over one
/// slot.
///
/// Readers take no lock and write nothing: each slot has a sequence number that is odd while it is
/// being written, and a reader checks that it has not changed.
template <class Key, class Value>
class PickCache {
 public:
  /// Holds at most about `bytes`, and at least one set of ways.
  explicit PickCache(std::size_t bytes) {
    while (2 * (mask_ + 1) * sizeof(Set) <= bytes) mask_ = 2 * mask_ + 1;
    sets_ = std::make_unique<Set[]>(mask_ + 1);
  }

  /// Entries of another generation, which is never 0, are not found.
  [[nodiscard, gnu::always_inline]] bool find(const Key& key, std::uint32_t generation,
                                              Value& value) const {
    for (const Slot& slot : set_of(key, Keys())) {
      const std::uint64_t stamp = slot.stamp.load(std::memory_order_acquire);
      if (!is_of(stamp, generation) || !has_key(slot, key, Keys())) continue;
      read_value(slot, value, Values());
      return slot.stamp.load(std::memory_order_relaxed) == stamp;
    }
    return false;
  }

  /// Does nothing if another thread is writing the slot.
  void insert(const Key& key, std::uint32_t generation, const Value& value) {
    Slot& slot = victim(set_of(key, Keys()), key, generation);
    std::uint64_t stamp = slot.stamp.load(std::memory_order_relaxed);
    const auto sequence = static_cast<std::uint32_t>(stamp);
    if (sequence % 2 != 0 || !slot.stamp.compare_exchange_strong(stamp, sequence + 1)) return;
    std::array<std::uint64_t, Key::words + value_words> words{};
    for (std::size_t i = 0; i < Key::words; ++i) words[i] = key[i];
    std::memcpy(&words[Key::words], &value, sizeof value);
    for (std::size_t i = 0; i < words.size(); ++i)
      slot.words[i].store(words[i], std::memory_order_release);
    slot.stamp.store(std::uint64_t{generation} << 32U | (sequence + 2), std::memory_order_release);
  }

 private:
  static_assert(std::is_trivially_copyable_v<Value> && sizeof(Value) % 8 == 0);
  static constexpr std::size_t value_words = sizeof(Value) / 8;
  using Keys = std::make_index_sequence<Key::words>;
  using Values = std::make_index_sequence<value_words>;

  struct Slot {
    std::atomic<std::uint64_t>
        stamp;  ///< The generation, 0 during a write, and the sequence number.
    std::array<std::atomic<std::uint64_t>, Key::words + value_words> words;
  };
  using Set = std::array<Slot, 8>;

  static bool is_of(std::uint64_t stamp, std::uint32_t generation) {
    return stamp >> 32U == generation;
  }

  /// Odd, unrelated to its neighbours, and short enough to be part of an instruction.
  static constexpr std::uint64_t factor(std::uint64_t position) {
    const std::uint64_t bits = (position + 1) * 0x9E3779B97F4A7C15U;
    return ((bits ^ bits >> 32U) * 0xD6E8FEB86659FD93U) >> 33U | 1U;
  }

  template <std::size_t... I>
  [[gnu::always_inline]] Set& set_of(const Key& key, std::index_sequence<I...> /*words*/) const {
    const std::uint64_t sum =
        ((key[I] * std::integral_constant<std::uint64_t, factor(I)>::value) + ...);
    return sets_[fold(fold(sum, 0x9E3779B97F4A7C15U), 0xE7037ED1A0B428DBU) & mask_];
  }

  template <std::size_t... I>
  [[gnu::always_inline]] static bool has_key(const Slot& slot, const Key& key,
                                             std::index_sequence<I...> /*words*/) {
    return ((slot.words[I].load(std::memory_order_acquire) == key[I]) && ...);
  }

  template <std::size_t... I>
  [[gnu::always_inline]] static void read_value(const Slot& slot, Value& value,
                                                std::index_sequence<I...> /*words*/) {
    const auto put = [&](std::size_t position, std::uint64_t word) {
      std::memcpy(reinterpret_cast<unsigned char*>(&value) + 8 * position, &word, 8);
    };
    (put(I, slot.words[Key::words + I].load(std::memory_order_acquire)), ...);
  }

  /// The first slot that is stale or has this key, or else each in turn.
  Slot& victim(Set& set, const Key& key, std::uint32_t generation) {
    for (Slot& slot : set) {
      if (!is_of(slot.stamp, generation) || has_key(slot, key, Keys())) return slot;
    }
    return set[evictions_.fetch_add(1, std::memory_order_relaxed) % set.size()];
  }

  std::size_t mask_ = 0;
  std::unique_ptr<Set[]> sets_;
  alignas(64) std::atomic<std::size_t> evictions_{0};
};

/// Narrows the limits to the caller's workspace, if one is given.
inline Limits within(Limits limits, const Workspace* workspace) {
  if (workspace == nullptr) return limits;
  limits.workspace = workspace->data != nullptr ? std::min(limits.workspace, workspace->bytes) : 0;
  if (workspace->data != nullptr && workspace->bytes != 0) {
    limits.alignment = std::min(limits.alignment, alignment_of({workspace->data}));
  }
  return limits;
}

/// An untyped problem's length is known only at run time, so it takes the tree's cache.
template <>
class PickKey<AnyProblem> : public AnyKey {
 public:
  PickKey(const AnyProblem& problem, const Limits& limits, const Workspace* workspace)
      : AnyKey(problem, within(limits, workspace)) {}
};

template <class Value>
class PickCache<PickKey<AnyProblem>, Value> {
 public:
  explicit PickCache(std::size_t bytes) : cache_(bytes) {}

  [[nodiscard]] bool find(const AnyKey& key, std::uint32_t generation, Value& value) const {
    return cache_.find(Cache::hash(key, generation), key, generation, &value, 1).found;
  }

  void insert(const AnyKey& key, std::uint32_t generation, const Value& value) {
    cache_.insert(Cache::hash(key, generation), key, generation, Span<Value>(&value, 1));
  }

 private:
  Cache cache_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
