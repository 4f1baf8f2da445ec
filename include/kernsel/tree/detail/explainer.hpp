#pragma once

#include <map>

#include <kernsel/tree/detail/node.hpp>
#include <kernsel/tree/explanation.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::string selection_text(const Selection& selection) {
  std::string text = fmt::format("{} (index {}, {}", selection.solution->name,
                                 selection.solution->index, name_of(selection.origin));
  if (selection.confidence > 0 && selection.confidence < 1) {
    text += fmt::format(", confidence {:.2f}", selection.confidence);
  }
  if (selection.extrapolated) text += ", outside the measured sizes";
  if (selection.estimated) text += ", kernsel's estimate";
  if (selection.workspace != 0) text += fmt::format(", {} bytes of workspace", selection.workspace);
  return text + ")";
}

class Explainer : public Observer {
 public:
  explicit Explainer(Explanation& explanation) : explanation_(explanation) {}

  void enter(const Node& node, std::string row) override {
    if (row == "any problem") row.clear();
    say(fmt::format("{}{}{}: {}", row, row.empty() ? "" : " -> ", node.type, node.description()));
    levels_.emplace_back();
    levels_.back().offers_before = offers_;
    levels_.back().is_leaf = true;
    levels_[levels_.size() - 2].is_leaf = false;
    last_entered_ = node.type;
  }

  void leave() override {
    const Level& level = levels_.back();
    if (level.refusals > shown_refusals) {
      say(fmt::format("and {} more are refused", level.refusals - shown_refusals));
    }
    if (level.skipped_rows != 0 && (level.is_leaf || offers_ == level.offers_before)) {
      say(fmt::format("{} row(s) do not match; the nearest needs {}", level.skipped_rows,
                      join(level.nearest_row, ", ")));
    } else if (level.is_leaf && offers_ == level.offers_before) {
      say("has nothing for this problem");
      if (empty_table_.empty() && last_entered_ != "top_up") empty_table_ = last_entered_;
    }
    levels_.pop_back();
  }

  void remark(const std::string& text) override { say(text); }

  void skip_row(std::vector<std::string> unmet) override {
    Level& level = levels_.back();
    if (level.skipped_rows++ == 0 || unmet.size() < level.nearest_row.size()) {
      level.nearest_row = unmet;
    }
    if (nearest_row_.empty() || unmet.size() < nearest_row_.size()) nearest_row_ = std::move(unmet);
  }

  void refuse(const Solution& solution, Refusal refusal, std::string reason) override {
    ++offers_;
    if (!reported_.emplace(&solution, true).second) return;
    if (levels_.back().refusals++ < shown_refusals) {
      say(fmt::format("refused: {} (index {}) {}", solution.name, solution.index, reason));
    }
    explanation_.refused.push_back({&solution, refusal, std::move(reason)});
  }

  void accept(const Selection& selection) override {
    ++offers_;
    say(fmt::format("{}. {}", ++accepted_, selection_text(selection)));
  }

  void finish(const char* declined) {
    Explanation& result = explanation_;
    if (!result.ranking.empty()) {
      result.text = "selected: " + selection_text(result.ranking.front()) + "\n" + trace_;
      return;
    }
    if (declined != nullptr) {
      result.cause = declined;
    } else if (!result.refused.empty()) {
      result.cause = "the nearest solution " + result.refused[0].reason;
    } else if (!empty_table_.empty()) {
      result.cause = fmt::format("the {} node for this kind has no entry for it", empty_table_);
    } else if (!nearest_row_.empty()) {
      result.cause = "the nearest row needs " + join(nearest_row_, ", ");
    } else {
      result.cause = "the library offers nothing";
    }
    result.text = "no solution: " + result.cause + "\n" + trace_;
  }

 private:
  static constexpr std::size_t shown_refusals = 8;

  struct Level {
    std::size_t offers_before = 0;
    std::size_t refusals = 0;
    std::size_t skipped_rows = 0;
    std::vector<std::string> nearest_row;
    bool is_leaf = false;
  };

  void say(const std::string& line) {
    trace_.append(2 * levels_.size(), ' ').append(line).push_back('\n');
  }

  Explanation& explanation_;
  std::string trace_;
  std::vector<Level> levels_{Level()};
  std::vector<std::string> nearest_row_;
  std::string_view last_entered_;
  std::string_view empty_table_;
  std::map<const Solution*, bool> reported_;
  std::size_t offers_ = 0;
  std::size_t accepted_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
