#pragma once

#include <mutex>

#include <kernsel/tree/detail/part.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The way through a tree for one kind of problem on one device. The rows that read nothing else
/// are settled once, which leaves a short list of tables and models to ask.
class KindPlan {
 public:
  KindPlan(const Node& root, Query query) {
    const auto ignore = [](Held) {};
    Listing listing(query, Listing::Route::problem, false, ignore);
    const auto enter = [&](const Node& node, const std::string& /*row*/) {
      if (node.routes_by_kind()) return node.list(listing);
      steps_.push_back({&node, query.cu_count, query.in_borrowed_row, node.type == "lazy"});
    };
    listing.enter = enter;
    listing.names_rows = false;
    enter(root, "");
  }

  /// Gives what the root would.
  void offer(TreeSearch& search) const {
    Query& query = search.query;
    query.known = &known_;
    for (const Step& step : steps_) {
      query.cu_count = step.cu_count;
      query.in_borrowed_row = step.in_borrowed_row;
      if (step.reads_part && !is_stale()) is_stale_.store(true, std::memory_order_relaxed);
      if (step.node->offer(search)) return;
    }
  }

  /// A part has been read since, whose rows a new plan could settle too.
  [[nodiscard]] bool is_stale() const { return is_stale_.load(std::memory_order_relaxed); }

 private:
  struct Step {
    const Node* node;
    std::uint32_t cu_count;
    bool in_borrowed_row;
    bool reads_part;
  };

  std::vector<Step> steps_;
  mutable std::atomic<bool> is_stale_{false};
  mutable KnownConditions known_;
};

/// The plans of the kinds that a device has been asked about. Finding one takes no lock.
class KindPlans {
 public:
  explicit KindPlans(const Tree& tree) : root_(*tree.root) {
    const ProblemType& type = tree.problem_type;
    for (std::size_t i = 0; i < type.schema.fields.size(); ++i) {
      if (type.schema.fields[i].role != Role::kind) continue;
      const Slot slot = type.layout.slots[i];
      if (words_.empty() || words_.back().position != slot.word) words_.push_back({slot.word, 0});
      words_.back().mask |= slot.mask() << slot.shift;
    }
  }

  /// Null once there are too many kinds to keep a plan for each.
  const KindPlan* find(const Query& query) {
    const Entry* entry = look_up(query.key).entry;
    if (entry != nullptr && entry->is_current()) return &entry->plan;
    return entry == nullptr && is_full_.load(std::memory_order_relaxed) ? nullptr : add(query);
  }

 private:
  static constexpr std::size_t slot_bits = 10;
  static constexpr std::size_t max_plans = std::size_t{1} << (slot_bits - 1);

  /// Another thread may still follow a plan that was replaced, so each is kept.
  static constexpr std::size_t max_renewals = 8;

  struct Word {
    std::size_t position;
    std::uint64_t mask;
  };

  struct Entry {
    SmallVector<std::uint64_t, 6> kind;
    std::size_t renewals;
    KindPlan plan;

    [[nodiscard]] bool is_current() const { return !plan.is_stale() || renewals == max_renewals; }
  };

  bool is_for(const Entry& entry, const std::uint64_t* key) const {
    std::uint64_t difference = 0;
    const std::uint64_t* kind = entry.kind.data();
    for (const Word& word : words_) difference |= (key[word.position] & word.mask) ^ *kind++;
    return difference == 0;
  }

  struct Found {
    std::size_t slot;
    const Entry* entry;  // Null if the slot is empty.
  };

  Found look_up(const std::uint64_t* key) const {
    std::uint64_t hash = 0;
    for (const Word& word : words_) hash = hash * 131 + (key[word.position] & word.mask);
    for (std::size_t slot = hash * 0x9E3779B97F4A7C15U >> (64 - slot_bits);; ++slot) {
      const Entry* entry = slots_[slot % slots_.size()].load(std::memory_order_acquire);
      if (entry == nullptr || is_for(*entry, key)) return {slot % slots_.size(), entry};
    }
  }

  [[gnu::noinline]] const KindPlan* add(const Query& query) {
    const std::lock_guard<std::mutex> lock(adding_);
    const Found found = look_up(query.key);
    if (found.entry != nullptr && found.entry->is_current()) return &found.entry->plan;
    if (found.entry == nullptr && kinds_ == max_plans) return is_full_ = true, nullptr;
    kinds_ += found.entry == nullptr ? 1 : 0;
    const std::size_t renewals = found.entry == nullptr ? 0 : found.entry->renewals + 1;
    Entry& entry = *entries_.emplace_back(new Entry{{}, renewals, KindPlan(root_, query)});
    for (const Word& word : words_) entry.kind.push_back(query.key[word.position] & word.mask);
    slots_[found.slot].store(&entry, std::memory_order_release);
    return &entry.plan;
  }

  const Node& root_;
  std::vector<Word> words_;
  std::array<std::atomic<const Entry*>, std::size_t{1} << slot_bits> slots_{};
  std::atomic<bool> is_full_{false};
  std::mutex adding_;
  std::size_t kinds_ = 0;
  std::vector<std::unique_ptr<Entry>> entries_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
