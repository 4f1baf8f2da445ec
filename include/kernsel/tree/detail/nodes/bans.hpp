#pragma once

#include <kernsel/core/ban.hpp>
#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/reached.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Carries bans to the dispatcher, which holds every policy to them. It offers nothing.
class BansNode : public Node {
 public:
  BansNode(Loader& in, Value node) : source_(node) {
    in.allow_only(node, {"type", "fields", "bans"});
    const std::vector<BoundField> fields = in.fields(node, "fields");
    const std::vector<Field>& all = in.tree.problem_type.schema.fields;
    for (const Value& stored : in.list(node, "bans", Reader::node_cost)) {
      const Reader::Place place(in, "bans", bans_.size());
      in.allow_only(stored, {"solution", "engine_version", "cause", "example", "passed"});
      Ban& ban = bans_.emplace_back();
      ban.solution = in.name(in.text(stored, "solution"));
      ban.engine_version = in.number<std::uint32_t>(stored, "engine_version", 0);
      ban.cause = in.name(in.text(stored, "cause"));
      ban.example = in.name(stored["example"].text());
      for (const Value& key : in.list(stored, "passed", 64 + 8 * all.size())) {
        if (key.size() != fields.size())
          in.reject("'passed' needs {} values in each row", fields.size());
        if (!in.ok()) return;
        AnyProblem problem{std::vector<std::int64_t>(all.size())};
        for (std::size_t i = 0; i < fields.size(); ++i) {
          problem.values[static_cast<std::size_t>(fields[i].field - all.data())] =
              fields[i].load(in, key.at(i));
        }
        // A pass says nothing about a problem type that has gained a field.
        if (fields.size() == all.size()) ban.passed.push_back(std::move(problem));
      }
      std::sort(ban.passed.begin(), ban.passed.end());
    }
  }

  [[nodiscard]] const std::vector<Ban>& bans() const { return bans_; }

  bool offer(TreeSearch& /*search*/) const override { return false; }
  void list(Listing& /*listing*/) const override {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("{} solutions run only where they passed", bans_.size());
  }

  void save(Saver& /*out*/, std::vector<Member>& fields) const override {
    fields.push_back({"fields", source_["fields"]});
    fields.push_back({"bans", source_["bans"]});
  }

 private:
  Value source_;
  std::vector<Ban> bans_;
};

/// Those of the main part that the query's device reaches.
inline std::vector<Ban> bans_for(const Tree& tree, const Query& query) {
  std::vector<Ban> found;
  for (const BansNode* node : nodes_reached<BansNode>(tree, query, "bans"))
    found.insert(found.end(), node->bans().begin(), node->bans().end());
  return found;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
