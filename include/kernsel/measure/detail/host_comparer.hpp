#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include <kernsel/core/span.hpp>
#include <kernsel/measure/detail/comparison.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Compares copies in the host's memory, a piece at a time.
class HostComparer {
 public:
  HostComparer(Runtime& runtime, AnyStream stream) : runtime_(&runtime), stream_(stream) {}

  Result<std::vector<Differences>> operator()(Span<Comparison> comparisons) {
    std::vector<Differences> all;
    for (const Comparison& arrays : comparisons) {
      KERNSEL_ASSIGN(const Differences found, compare(arrays));
      all.push_back(found);
    }
    return all;
  }

 private:
  static constexpr std::size_t piece_bytes = std::size_t{1} << 19U;

  Result<Differences> compare(const Comparison& arrays) {
    const std::size_t width = arrays.format.bytes;
    Comparison piece = arrays;
    Differences found;
    for (Word start = 0; start < arrays.count; start += piece.count) {
      piece.count = std::min<Word>(arrays.count - start, piece_bytes / width);
      const std::size_t bytes = piece.count * width;
      KERNSEL_ASSIGN(piece.actual, fetch(actual_, arrays.actual, start * width, bytes));
      if (arrays.expected == nullptr) {
        piece.expected = std::memset(room_in(expected_, bytes), arrays.fill, bytes);
      } else {
        KERNSEL_ASSIGN(piece.expected, fetch(expected_, arrays.expected, start * width, bytes));
      }
      if (!arrays.sum_expected && std::memcmp(piece.actual, piece.expected, bytes) == 0) {
        found.compared += piece.count;
        continue;
      }
      Differences part = compare_share(piece, 0, 1);
      if (part.count != 0) part.first += start;
      add_differences(found, part);
    }
    return found;
  }

  static unsigned char* room_in(std::vector<unsigned char>& memory, std::size_t bytes) {
    if (memory.size() < bytes) memory.resize(bytes);
    return memory.data();
  }

  /// A copy that did not happen would leave an earlier piece here, which may well pass. So the end
  /// is marked first. The data may end in one mark, but not in both.
  Result<const void*> fetch(std::vector<unsigned char>& memory, const void* array,
                            std::size_t offset, std::size_t bytes) {
    unsigned char* const piece = room_in(memory, bytes);
    const std::size_t marked = std::min(bytes, sizeof(Word));
    for (const Word mark : {0x7C3A'96E1'5B0D'C247ULL, 0x83C5'691E'A4F2'3DB8ULL}) {
      std::memcpy(piece + bytes - marked, &mark, marked);
      const Status copied =
          runtime_->copy(piece, static_cast<const std::byte*>(array) + offset, bytes, stream_);
      KERNSEL_TRY(runtime_->synchronize(stream_));
      KERNSEL_TRY(copied);
      if (std::memcmp(piece + bytes - marked, &mark, marked) != 0) return piece;
    }
    return fail(ErrorCode::runtime,
                "outputs were not compared: a copy to the host reported success and did nothing");
  }

  Runtime* runtime_;
  AnyStream stream_;
  std::vector<unsigned char> actual_;
  std::vector<unsigned char> expected_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
