#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Carries the knobs that solutions' names do not spell, for generated source. It offers nothing.
class SettingsNode : public Node {
 public:
  struct Row {
    const Solution* solution;
    Span<Member> knobs;  ///< Each is an integer or a text.
  };

  SettingsNode(Loader& in, Value node) : source_(node) {
    in.allow_only(node, {"type", "settings"});
    for (const Value& stored : in.list(node, "settings", Reader::node_cost)) {
      const Reader::Place place(in, "settings", rows_.size());
      in.allow_only(stored, {"solution", "knobs"});
      const Solution* const solution = in.solution(in.required(stored, "solution"));
      const Span<Member> knobs = in.map(stored, "knobs").members();
      // Whoever uses them copies each, and compares its name with the others.
      for (const auto& [knob, value] : knobs) {
        if (!value.is_integer() && !value.is_text())
          in.reject("the knob '{}' must be an integer or text", knob);
        if (!in.claim(1, 128 + knobs.size() * (1 + knob.size()) + value.text().size())) break;
      }
      if (!in.ok()) return;
      rows_.push_back({solution, knobs});
    }
  }

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  bool offer(TreeSearch& /*search*/) const override { return false; }
  void list(Listing& /*listing*/) const override {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("the knobs of {} solutions", rows_.size());
  }

  void save(Saver& /*out*/, std::vector<Member>& fields) const override {
    fields.push_back({"settings", source_["settings"]});
  }

 private:
  Value source_;
  std::vector<Row> rows_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
