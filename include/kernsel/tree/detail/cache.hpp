#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

#include <kernsel/core/detail/key.hpp>
#include <kernsel/core/detail/pages.hpp>
#include <kernsel/core/span.hpp>

// At -O2, g++ leaves these short loops as loops, which doubles the cost of a hit.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__)
#define KERNSEL_DETAIL_UNROLL _Pragma("GCC unroll 16")
#else
#define KERNSEL_DETAIL_UNROLL
#endif

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A bounded map from a key to a short list of values. Readers take no lock and write nothing.
///
/// Entries are appended to a ring of words, so the oldest go first, and small buckets hold their
/// offsets. A reader copies an entry and then checks that the ring has not come round to it. One
/// thread writes at a time; another that finds the cache busy leaves its answer uncached.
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

  /// Holds at most about `bytes`, up to 512 MiB. Zero turns caching off.
  explicit Cache(std::size_t bytes) {
    while (ring_words_ * 2 * sizeof(Word) <= std::min(bytes, max_bytes)) ring_words_ *= 2;
    longest_entry_ = bytes == 0 ? 0 : std::min(ring_words_ / 2, chunk_words);
    bucket_mask_ = ring_words_ / ring_words_per_bucket - 1;
    buckets_ = std::make_unique<Bucket[]>(bucket_mask_ + 1);
    // Left uninitialised, so that memory is committed only as the cache fills.
    ring_.reset(new Word[ring_words_ + longest_entry_]);
  }

  /// `variant` tells apart the questions that share a key, such as how many answers are wanted.
  template <class Key>
  [[nodiscard, gnu::always_inline]] static std::uint64_t hash(const Key& key,
                                                              std::uint32_t variant) {
    std::uint64_t sum = variant;
    const std::size_t size = key.size();
    KERNSEL_DETAIL_UNROLL
    for (std::size_t i = 0; i < size; ++i) sum += word_of(key, i) * factors[i];
    return fold(sum ^ 0xD6E8FEB86659FD93U, 0xE7037ED1A0B428DBU);
  }

  /// Copies the entry's values to `values`, which has room for `capacity` of them.
  template <class Key, class Value>
  [[nodiscard, gnu::always_inline]] Hit find(std::uint64_t hash, const Key& key,
                                             std::uint32_t variant, Value* values,
                                             std::size_t capacity) const {
    const auto& ways = buckets_[hash & bucket_mask_].ways;
    const std::uint32_t wanted = tag(hash);
    std::uint32_t offset = ~0U;
    KERNSEL_DETAIL_UNROLL
    for (std::size_t way = 0; way < way_count; ++way) {
      // Only a way with this tag leaves a number small enough to be an offset.
      offset = std::min(offset, ways[way].load(std::memory_order_acquire) ^ wanted);
    }
    if (offset >= ring_words_) return {};

    const Word* entry = &ring_[offset];
    const std::uint64_t position = entry->load(std::memory_order_acquire) ^ hash;
    const std::uint64_t header = (++entry)->load(std::memory_order_acquire);
    const std::size_t count = header & max_values;
    const std::size_t size = key.size();
    if ((position & (ring_words_ - 1)) != offset || header >> 32U != variant || count > capacity ||
        entry_words<Value>(size, count) > longest_entry_) {
      return {};
    }
    KERNSEL_DETAIL_UNROLL
    for (std::size_t i = 0; i < size; ++i) {
      if ((++entry)->load(std::memory_order_acquire) != word_of(key, i)) return {};
    }
    for (Value* value = values; value != values + count; ++value) {
      KERNSEL_DETAIL_UNROLL
      for (std::size_t i = 0; i < sizeof(Value); i += sizeof(Word)) {
        const std::uint64_t word = (++entry)->load(std::memory_order_acquire);
        std::memcpy(reinterpret_cast<unsigned char*>(value) + i, &word, sizeof word);
      }
    }
    if (end_.load(std::memory_order_acquire) - position > ring_words_) return {};
    return {true, static_cast<Flags>(header >> 16U), static_cast<std::uint32_t>(count)};
  }

  template <class Key, class Value>
  void insert(std::uint64_t hash, const Key& key, std::uint32_t variant, Span<Value> values,
              Flags flags = 0) {
    const std::size_t size = key.size();
    const std::size_t length = entry_words<Value>(size, values.size());
    if (length > longest_entry_ || writing_.load(std::memory_order_relaxed) ||
        writing_.exchange(true, std::memory_order_acquire)) {
      return;
    }
    const std::uint64_t position = end_.load(std::memory_order_relaxed);
    // An entry never wraps: it runs on past the ring's end, where there is room for the longest.
    const auto offset = static_cast<std::uint32_t>(position & (ring_words_ - 1));
    // Moved before any word is overwritten: a reader that sees a new word sees this too.
    end_.store(position + length, std::memory_order_release);
    if (position + length > committed_) commit_chunk();

    // The first word marks the start of an entry, since an old offset may lead into another's
    // middle.
    Word* entry = &ring_[offset];
    entry->store(position ^ hash, std::memory_order_release);
    (++entry)->store(std::uint64_t{variant} << 32U | std::uint64_t{flags} << 16U | values.size(),
                     std::memory_order_release);
    KERNSEL_DETAIL_UNROLL
    for (std::size_t i = 0; i < size; ++i)
      (++entry)->store(word_of(key, i), std::memory_order_release);
    for (const Value& value : values) {
      KERNSEL_DETAIL_UNROLL
      for (std::size_t i = 0; i < sizeof(Value); i += sizeof(Word)) {
        std::uint64_t word = 0;
        std::memcpy(&word, reinterpret_cast<const unsigned char*>(&value) + i, sizeof word);
        (++entry)->store(word, std::memory_order_release);
      }
    }

    // Newest first. It displaces the way with the same tag, or else the oldest.
    std::uint32_t moved = tag(hash) | offset;
    const std::uint32_t own_tag = tag(hash);
    const std::size_t offsets = ring_words_;
    auto& ways = buckets_[hash & bucket_mask_].ways;
    KERNSEL_DETAIL_UNROLL
    for (auto& way : ways) {
      const std::uint32_t old = way.load(std::memory_order_relaxed);
      way.store(moved, std::memory_order_release);
      if ((old ^ own_tag) < offsets) break;
      moved = old;
    }
    writing_.store(false, std::memory_order_release);
  }

 private:
  using Word = std::atomic<std::uint64_t>;

  static constexpr std::size_t max_bytes = std::size_t{512} << 20U;
  static constexpr std::size_t way_count = 8;
  static constexpr std::size_t ring_words_per_bucket = 128;
  static constexpr std::size_t chunk_words = 8192;

  /// A way is a tag in its high bits, and an offset into the ring in the rest.
  struct alignas(way_count * sizeof(std::uint32_t)) Bucket {
    std::atomic<std::uint32_t> ways[way_count];
  };

  /// Odd, and of 31 bits so that each fits in a multiplication's instruction. Their low bytes
  /// differ, since only those reach the sum from a field in the last byte of a word.
  static constexpr auto factors = [] {
    std::array<std::uint32_t, Schema::max_fields + limit_words> made{};
    std::uint64_t state = 0;
    for (std::size_t i = 0; i < made.size(); ++i) {
      state = (state ^ state >> 29U ^ 1U) * 0x9E3779B97F4A7C15U;
      made[i] = static_cast<std::uint32_t>(state >> 41U << 8U | ((74 * i + 37) & 0xFFU));
    }
    return made;
  }();

  template <class Key>
  [[gnu::always_inline]] static std::uint64_t word_of(const Key& key, std::size_t position) {
    std::uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(key.data()) + 8 * position, sizeof word);
    return word;
  }

  template <class Value>
  static constexpr std::size_t entry_words(std::size_t key_words, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<Value> && sizeof(Value) % sizeof(Word) == 0);
    return 2 + key_words + count * (sizeof(Value) / sizeof(Word));
  }

  /// Never zero, which marks an empty way.
  [[nodiscard]] std::uint32_t tag(std::uint64_t hash) const {
    return static_cast<std::uint32_t>((hash >> 32U | 1U << 31U) & ~(ring_words_ - 1));
  }

  /// Takes the page faults of a whole chunk at once, so that few queries meet any.
  void commit_chunk() {
    const std::size_t stop =
        std::min<std::uint64_t>(committed_ + chunk_words, ring_words_ + longest_entry_);
    commit_pages(&ring_[committed_], (stop - committed_) * sizeof(Word));
    committed_ = stop < ring_words_ + longest_entry_ ? stop : ~std::uint64_t{0};
  }

  std::size_t ring_words_ = 256;
  std::size_t longest_entry_;
  std::size_t bucket_mask_;
  std::unique_ptr<Bucket[]> buckets_;
  std::unique_ptr<Word[]> ring_;
  // Each has a cache line of its own, so that a writer takes no more from the readers than it must.
  alignas(64) std::atomic<std::uint64_t> end_{0};
  alignas(64) std::atomic<bool> writing_{false};
  std::uint64_t committed_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
