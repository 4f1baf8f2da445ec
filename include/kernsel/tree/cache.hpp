#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

#include <kernsel/core/pages.hpp>
#include <kernsel/core/span.hpp>

namespace kernsel::detail {

/// A bounded map from a key to a short list of values. Readers take no lock and write nothing.
///
/// Entries are appended to a ring of words, so the oldest go first, and a bucket array holds their
/// positions. A reader copies an entry and then checks that the ring has not come round to it.
/// One thread writes at a time; another that finds the cache busy leaves its answer uncached.
class Cache {
 public:
  /// An entry may carry this many bits beside its values.
  using Flags = std::uint16_t;
  static constexpr std::size_t max_values = 0xFFFF;

  struct Hit {
    bool found = false;
    Flags flags = 0;
    std::uint32_t count = 0;
  };

  /// Holds at most about `bytes`. Zero turns caching off.
  explicit Cache(std::size_t bytes) {
    while (ring_words_ * 2 * sizeof(Word) <= bytes) ring_words_ *= 2;
    longest_entry_ = bytes == 0 ? 0 : std::min(ring_words_ / 2, chunk_words);
    bucket_mask_ = ring_words_ / ring_words_per_bucket - 1;
    buckets_.reset(new Bucket[bucket_mask_ + 1]);
    commit_pages(buckets_.get(), (bucket_mask_ + 1) * sizeof(Bucket));
    std::memset(static_cast<void*>(buckets_.get()), 0, (bucket_mask_ + 1) * sizeof(Bucket));
    // Left uninitialised, so that memory is committed only as the cache fills.
    ring_.reset(new Word[ring_words_ + longest_entry_]);
  }

  /// `variant` tells apart the questions that share a key, such as how many answers are wanted.
  template <class Key>
  [[nodiscard, gnu::always_inline]] static std::uint64_t hash(const Key& key,
                                                              std::uint32_t variant) {
    std::uint64_t sum = variant;
    const std::uint64_t* words = key.data();
    for_each_word(key, [&](std::size_t i) {
      if (i % 2 != 0) return;
      const std::uint64_t second = i + 1 < key.size() ? words[i + 1] : 0;
      sum += fold(words[i] ^ (i + 1) * 0x9E3779B97F4A7C15U, second ^ 0xD6E8FEB86659FD93U);
    });
    return fold(sum, 0xE7037ED1A0B428DBU);
  }

  /// Copies the entry's values to `values`, which has room for `capacity` of them.
  template <class Key, class Value>
  [[nodiscard, gnu::always_inline]] Hit find(std::uint64_t hash, const Key& key,
                                             std::uint32_t variant, Value* values,
                                             std::size_t capacity) const {
    for (const Word& way : buckets_[hash & bucket_mask_].ways) {
      const std::uint64_t slot = way.load(std::memory_order_acquire);
      if ((slot ^ tag(hash)) > position_mask) continue;
      const std::uint64_t position = slot & position_mask;
      const Word* entry = &ring_[position & (ring_words_ - 1)];
      const std::uint64_t header = entry->load(std::memory_order_acquire);
      const std::size_t count = header & max_values;
      if (header >> 32U != variant || count > capacity ||
          entry_words<Value>(key.size(), count) > longest_entry_) {
        continue;
      }
      std::uint64_t difference = 0;
      for_each_word(key, [&](std::size_t i) {
        difference |= (++entry)->load(std::memory_order_acquire) ^ key.data()[i];
      });
      if (difference != 0) continue;
      auto* bytes = reinterpret_cast<unsigned char*>(values);
      for (std::size_t value = 0; value < count; ++value, bytes += sizeof(Value)) {
        unrolled(std::make_index_sequence<words_in<Value>()>(), [&](std::size_t i) {
          const std::uint64_t word = (++entry)->load(std::memory_order_acquire);
          std::memcpy(bytes + i * sizeof word, &word, sizeof word);
        });
      }
      if (age(position) > ring_words_) continue;
      return {true, static_cast<Flags>(header >> 16U), static_cast<std::uint32_t>(count)};
    }
    return {};
  }

  template <class Key, class Value>
  void insert(std::uint64_t hash, const Key& key, std::uint32_t variant, Span<Value> values,
              Flags flags = 0) {
    const std::size_t length = entry_words<Value>(key.size(), values.size());
    if (length > longest_entry_ || writing_.exchange(true, std::memory_order_acquire)) return;
    const std::uint64_t position = end_.load(std::memory_order_relaxed);
    // Moved before any word is overwritten: a reader that sees a new word sees this too.
    end_.store(position + length, std::memory_order_release);
    commit_memory(position + length);

    Word* entry = &ring_[position & (ring_words_ - 1)];
    entry->store(std::uint64_t{variant} << 32U | std::uint64_t{flags} << 16U | values.size(),
                 std::memory_order_release);
    for_each_word(
        key, [&](std::size_t i) { (++entry)->store(key.data()[i], std::memory_order_release); });
    for (const Value& value : values) {
      unrolled(std::make_index_sequence<words_in<Value>()>(), [&](std::size_t i) {
        std::uint64_t word = 0;
        std::memcpy(&word, reinterpret_cast<const unsigned char*>(&value) + i * sizeof word,
                    sizeof word);
        (++entry)->store(word, std::memory_order_release);
      });
    }

    // Newest first: a search usually ends at the first way, and the oldest drops off the end.
    auto& ways = buckets_[hash & bucket_mask_].ways;
    for (std::size_t way = way_count - 1; way > 0; --way) {
      ways[way].store(ways[way - 1].load(std::memory_order_relaxed), std::memory_order_release);
    }
    ways[0].store(tag(hash) | (position & position_mask), std::memory_order_release);
    writing_.store(false, std::memory_order_release);
  }

 private:
  using Word = std::atomic<std::uint64_t>;

  static constexpr std::size_t way_count = 4;
  static constexpr std::size_t ring_words_per_bucket = 32;
  static constexpr std::size_t chunk_words = 8192;
  static constexpr std::uint64_t position_mask = (std::uint64_t{1} << 48U) - 1;

  struct alignas(way_count * sizeof(Word)) Bucket {
    Word ways[way_count];
  };

  template <class Value>
  static constexpr std::size_t words_in() {
    static_assert(std::is_trivially_copyable_v<Value> && sizeof(Value) % sizeof(Word) == 0);
    return sizeof(Value) / sizeof(Word);
  }

  template <class Value>
  static constexpr std::size_t entry_words(std::size_t key_words, std::size_t count) {
    return 1 + key_words + count * words_in<Value>();
  }

  template <std::size_t... I, class Visit>
  [[gnu::always_inline]] static void unrolled(std::index_sequence<I...> /*positions*/,
                                              const Visit& visit) {
    (visit(I), ...);
  }

  template <std::size_t Size, class Visit>
  [[gnu::always_inline]] static void for_each_word(const std::array<std::uint64_t, Size>& /*key*/,
                                                   const Visit& visit) {
    unrolled(std::make_index_sequence<Size>(), visit);
  }

  template <class Key, class Visit>
  static void for_each_word(const Key& key, const Visit& visit) {
    for (std::size_t i = 0; i < key.size(); ++i) visit(i);
  }

  static std::uint64_t fold(std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  }

  /// Never zero, which marks an empty way.
  static std::uint64_t tag(std::uint64_t hash) {
    return (hash | std::uint64_t{1} << 63U) & ~position_mask;
  }

  [[nodiscard]] std::uint64_t age(std::uint64_t position) const {
    return (end_.load(std::memory_order_acquire) - position) & position_mask;
  }

  /// Takes the page faults of a whole chunk at once, so that few queries meet any.
  void commit_memory(std::uint64_t end) {
    if (end <= committed_) return;
    const std::size_t stop = std::min(committed_ + chunk_words, ring_words_ + longest_entry_);
    commit_pages(&ring_[committed_], (stop - committed_) * sizeof(Word));
    committed_ = stop;
  }

  std::size_t ring_words_ = 256;
  std::size_t longest_entry_;
  std::size_t bucket_mask_;
  std::unique_ptr<Bucket[]> buckets_;
  std::unique_ptr<Word[]> ring_;
  std::atomic<std::uint64_t> end_{0};
  std::atomic<bool> writing_{false};
  std::size_t committed_ = 0;
};

}  // namespace kernsel::detail
