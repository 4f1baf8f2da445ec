#pragma once

#include <kernsel/tree/detail/loaded_library.hpp>
#include <kernsel/tree/detail/problem_traits.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A library learned from a table numbers a kind's labels in its own order, and its tables, models
/// and formulas all hold those numbers. So it keeps them, and each query is renumbered.
class Relabelling {
 public:
  /// `own` becomes `wanted` with the labels in the library's order.
  static Result<Relabelling> of(const Schema& stored, const Schema& wanted, const KeyLayout& layout,
                                Schema& own) {
    Relabelling result;
    result.word_count_ = layout.word_count();
    own = wanted;
    for (const Field& field : stored.fields) {
      const Result<std::size_t> position = wanted.position(field.name);
      if (!position || field.labels.empty() || wanted.fields[*position].labels.empty()) continue;
      Field& merged = own.fields[*position];
      const std::vector<std::string> labels = std::exchange(merged.labels, field.labels);
      Kind kind{layout.slots[*position], {}, *position};
      for (const std::string& label : labels) {
        const auto same = std::find_if(
            field.labels.begin(), field.labels.end(),
            [&](const std::string& other) { return lowercase(other) == lowercase(label); });
        const bool is_new = same == field.labels.end();
        kind.numbers.push_back(is_new ? merged.labels.size()
                                      : static_cast<std::size_t>(same - field.labels.begin()));
        if (is_new) merged.labels.push_back(label);
      }
      // Where each has a label that the other lacks, one was probably spelt in two ways.
      if ((merged.labels.size() > field.labels.size() && merged.labels.size() > labels.size()) ||
          merged.labels.size() - 1 > kind.slot.mask()) {
        return fail(ErrorCode::invalid_value,
                    "'{}' is one of {} in the library, and one of {} here", field.name,
                    printable(join(field.labels, ", "), 200), printable(join(labels, ", "), 200));
      }
      for (std::size_t i = 0; i < labels.size(); ++i) result.changes_ |= kind.numbers[i] != i;
      result.kinds_.push_back(std::move(kind));
    }
    return result;
  }

  [[nodiscard]] bool changes_numbers() const { return changes_; }

  using Key = std::array<std::uint64_t, Schema::max_fields>;

  [[nodiscard]] Key renumbered(const std::uint64_t* key) const {
    Key result{};
    std::copy_n(key, word_count_, result.begin());
    for (const auto& [slot, numbers, field] : kinds_) {
      const auto value = static_cast<std::uint64_t>(slot.read(key));
      // A value with no label must not become one of the library's.
      const std::uint64_t number = value < numbers.size() ? numbers[value] : slot.mask();
      result[slot.word] ^= (value ^ number) << slot.shift;
    }
    return result;
  }

  void to_callers(AnyProblem& problem) const {
    for (const Kind& kind : kinds_) {
      std::int64_t& value = problem.values[kind.field];
      value =
          std::find(kind.numbers.begin(), kind.numbers.end(), static_cast<std::uint64_t>(value)) -
          kind.numbers.begin();
    }
  }

 private:
  struct Kind {
    Slot slot;
    std::vector<std::uint64_t> numbers;  ///< The library's, for each of the caller's.
    std::size_t field;
  };

  std::vector<Kind> kinds_;
  std::size_t word_count_ = 0;
  bool changes_ = false;
};

/// Its cache holds the caller's own keys, so a repeated query costs nothing more.
class RelabelledSelector final : public SelectorCore {
 public:
  RelabelledSelector(std::shared_ptr<SelectorCore> inner, const Relabelling& relabelling,
                     std::size_t cache_bytes)
      : SelectorCore(inner->library, inner->device, cache_bytes),
        inner_(std::move(inner)),
        relabelling_(relabelling) {}

  Status rank(const KeyedRequest& request, std::size_t count, Ranking& ranking) override {
    return inner_->rank(Renumbered(request, relabelling_).request, count, ranking);
  }
  Result<Explanation> explain(const KeyedRequest& request, std::size_t count) override {
    return inner_->explain(Renumbered(request, relabelling_).request, count);
  }
  Result<std::vector<const Solution*>> all(const KeyedRequest& request, SearchType type) override {
    return inner_->all(Renumbered(request, relabelling_).request, type);
  }
  Result<const Solution*> reached(const KeyedRequest& request, std::int64_t index) override {
    return inner_->reached(Renumbered(request, relabelling_).request, index);
  }
  Result<Selection> admit(const KeyedRequest& request, const Solution& solution) override {
    return inner_->admit(Renumbered(request, relabelling_).request, solution);
  }

  std::vector<Ban> bans() override {
    std::vector<Ban> bans = inner_->bans();
    for (Ban& ban : bans) {
      for (AnyProblem& problem : ban.passed) relabelling_.to_callers(problem);
      std::sort(ban.passed.begin(), ban.passed.end());
    }
    return bans;
  }

 private:
  struct Renumbered {
    Renumbered(const KeyedRequest& asked, const Relabelling& relabelling)
        : key(relabelling.renumbered(asked.key)), request(asked) {
      request.key = key.data();
      for (const std::uint64_t* member : asked.group)
        member_keys.push_back(relabelling.renumbered(member));
      for (const Relabelling::Key& member : member_keys) members.push_back(member.data());
      request.group = members;
    }

    Relabelling::Key key;
    std::vector<Relabelling::Key> member_keys;
    std::vector<const std::uint64_t*> members;
    KeyedRequest request;
  };

  std::shared_ptr<SelectorCore> inner_;
  const Relabelling& relabelling_;  ///< The library's, which `library` keeps alive.
};

class RelabelledLibrary final : public LoadedLibrary {
 public:
  RelabelledLibrary(Schema wanted, Relabelling relabelling)
      : wanted_(std::move(wanted)), relabelling_(std::move(relabelling)) {}

  [[nodiscard]] const Schema& schema() const override { return wanted_; }

  [[nodiscard]] std::shared_ptr<SelectorCore> bind(Device device,
                                                   SelectOptions options) const override {
    const std::size_t cache_bytes = std::exchange(options.cache_bytes, 0);
    return std::make_shared<RelabelledSelector>(
        LoadedLibrary::bind(std::move(device), std::move(options)), relabelling_, cache_bytes);
  }

 private:
  Schema wanted_;
  Relabelling relabelling_;
};

/// A library with no nodes yet. Only one with no named problem type is relabelled, since no code
/// that reads a typed problem can be in it. It is saved with no name again.
inline Result<std::shared_ptr<LoadedLibrary>> empty_library(const LibraryFacts& stored,
                                                            const ProblemTraits& traits) {
  Schema schema = traits.schema.value_or(stored.schema);
  auto library = std::make_shared<LoadedLibrary>();
  if (traits.schema && stored.schema.name.empty() && traits.own_kinds.empty()) {
    Schema own;
    Result<Relabelling> relabelling = Relabelling::of(stored.schema, schema, traits.layout, own);
    if (!relabelling)
      return fail(stored.file.empty() ? relabelling.error() : relabelling.error().at(stored.file));
    if (relabelling->changes_numbers()) {
      library =
          std::make_shared<RelabelledLibrary>(std::exchange(schema, own), std::move(*relabelling));
      schema.name.clear();
    }
  }
  library->tree.problem_type = {std::move(schema), traits.layout};
  return library;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
