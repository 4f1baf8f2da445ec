#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Logs repeat their lines, so what some of them hold is kept, in bounded memory.
template <class Rows>
class LineMemo {
 public:
  /// Null unless the line is kept.
  Rows* find(std::string_view line) { return find(line, hash_of(line)); }

  /// Lasts until the next call.
  template <class Parse>
  Rows& rows_of(std::string_view line, Parse parse) {
    const std::size_t hash = hash_of(line);
    if (Rows* rows = find(line, hash)) return *rows;
    // A line is kept only when it comes again, so that those that never do cost little.
    Slot& slot = slots_[hash % slot_count];
    if (std::exchange(slot.last_seen, hash) != hash || line.size() > longest_kept) {
      passing_ = parse();
      return passing_;
    }
    slot.hash = hash;
    slot.kept = std::make_unique<Kept>(Kept{std::string(line), parse()});
    return slot.kept->rows;
  }

 private:
  static constexpr std::size_t slot_count = 1 << 14;
  static constexpr std::size_t longest_kept = 4096;

  struct Kept {
    std::string line;
    Rows rows;
  };
  struct Slot {
    std::size_t last_seen = 0;
    std::size_t hash = 0;
    std::unique_ptr<Kept> kept;
  };

  static std::size_t hash_of(std::string_view line) { return std::hash<std::string_view>{}(line); }

  Rows* find(std::string_view line, std::size_t hash) {
    if (slots_.empty()) slots_.resize(slot_count);
    const Slot& slot = slots_[hash % slot_count];
    return slot.hash == hash && slot.kept && slot.kept->line == line ? &slot.kept->rows : nullptr;
  }

  std::vector<Slot> slots_;
  Rows passing_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
