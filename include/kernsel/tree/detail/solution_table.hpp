#pragma once

#include <map>

#include <kernsel/core/detail/value_codec.hpp>
#include <kernsel/core/solution.hpp>
#include <kernsel/tree/detail/query.hpp>

// A part's solutions are stored packed: a row of integers for each, which points into shared lists
// of texts, conditions and rule parameters.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One solution on its way into a table. The conditions are in their stored form, or null.
struct SolutionRow {
  std::string_view name;
  std::string_view kernel;
  std::int64_t index = 0;
  Needs needs;
  Value device;
  Value problem;
  Value kind;
  Span<std::uint32_t> rule;
  std::uint32_t engine_version = 0;
};

/// A reference of 0 means none; others count from 1.
struct SolutionRecord {
  std::uint32_t index, name_start, name_size, kernel_size;  // The kernel's name comes next.
  std::uint32_t device, problem, kind, rule;
  std::uint32_t workspace_low, workspace_high, work_items_low, work_items_high;
  std::uint32_t alignment, lds_bytes, notes, stream_k, queue_count, engine_version;
};

inline constexpr std::size_t record_words = sizeof(SolutionRecord) / sizeof(std::uint32_t);

inline constexpr std::size_t solution_cost = 1024;

class SolutionPacker {
 public:
  explicit SolutionPacker(Reader& in) : in_(in) {}

  /// Where a row's conditions lie in the shared lists.
  struct References {
    std::uint32_t device = 0;
    std::uint32_t problem = 0;
    std::uint32_t kind = 0;
  };

  std::uint32_t device_reference(Value device) { return devices_.reference(in_, device); }
  std::uint32_t problem_reference(Value problem) { return conditions_.reference(in_, problem); }
  std::uint32_t kind_reference(Value kind) { return kinds_.reference(in_, kind); }

  /// Copies all that it needs of the row.
  void add(const SolutionRow& row) {
    add(row,
        {device_reference(row.device), problem_reference(row.problem), kind_reference(row.kind)});
  }

  /// Sets one parameter of every rule so far.
  void set_parameter(std::size_t position, std::uint32_t value) {
    for (; position < rules_.size(); position += rule_size_) rules_[position] = value;
  }

  /// With `references` in place of the row's conditions.
  void add(const SolutionRow& row, const References& references) {
    if (row.name.empty()) in_.reject("a solution has no name");
    if (!in_.claim(1, solution_cost + 2 * (row.name.size() + row.kernel.size()))) return;
    const Needs& needs = row.needs;
    const auto narrow = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    const std::string kernel = stored_kernel_name(row.kernel, row.name);
    records_.push_back(
        {in_.as<std::uint32_t>(row.index, "index"), narrow(texts_.size()), narrow(row.name.size()),
         narrow(kernel.size()), references.device, references.problem, references.kind,
         row.rule.empty() ? 0 : narrow(rules_.size() / row.rule.size() + 1),
         narrow(needs.workspace), narrow(needs.workspace >> 32U), narrow(needs.work_items),
         narrow(needs.work_items >> 32U), needs.alignment, needs.lds_bytes,
         static_cast<std::uint32_t>(needs.notes), static_cast<std::uint32_t>(needs.stream_k),
         needs.queue_count, row.engine_version});
    texts_.append(row.name).append(kernel);
    rules_.insert(rules_.end(), row.rule.begin(), row.rule.end());
    if (!row.rule.empty()) rule_size_ = row.rule.size();
  }

  [[nodiscard]] Value finish() {
    std::stable_sort(records_.begin(), records_.end(),
                     [](const auto& a, const auto& b) { return a.index < b.index; });
    Arena& arena = in_.arena();
    return arena.map(
        {{"records", Value(ValueType::u32_array, arena.copy<SolutionRecord>(records_).data(),
                           records_.size() * record_words)},
         {"texts", arena.text(texts_)},
         {"devices", arena.list(devices_.values)},
         {"conditions", arena.list(conditions_.values)},
         {"kinds", arena.list(kinds_.values)},
         {"rules", arena.array<std::uint32_t>(rules_)},
         {"rule_size", rule_size_}});
  }

 private:
  /// Keeps one copy of each distinct value.
  struct Distinct {
    std::uint32_t reference(Reader& in, Value value) {
      Arena& arena = in.arena();
      if (value.size() == 0 && (value.is_null() || value.is_map() || value.is_list())) return 0;
      if (last != 0 && value == values[last - 1]) return last;
      std::string bytes;
      encode(value, bytes);
      const auto [known, is_new] = references.try_emplace(bytes, values.size() + 1);
      if (is_new && !in.claim(bytes.size(), 4)) return 0;
      // A value too deep to decode stays text, which the loader refuses.
      if (is_new) values.push_back(Decoder(arena.text(bytes), arena).decode().value_or("deep"));
      return last = static_cast<std::uint32_t>(known->second);
    }

    std::map<std::string, std::size_t> references;
    std::vector<Value> values;
    std::uint32_t last = 0;
  };

  Reader& in_;
  std::vector<SolutionRecord> records_;
  std::string texts_;

  Distinct devices_;
  Distinct conditions_;
  Distinct kinds_;
  std::vector<std::uint32_t> rules_;
  std::size_t rule_size_ = 0;
};

/// The solutions of one part, in ascending index.
class SolutionTable {
 public:
  SolutionTable(Reader& in, const ProblemType& type, const TypeAdmission& admission, Value packed,
                std::string_view part)
      : packed_(packed) {
    const Reader::Place place(in, "solutions");
    for (const Value& device : in.list(packed, "devices", Reader::node_cost)) {
      devices_.push_back(load_device_condition(in, device));
    }
    for (const Value& when : in.list(packed, "conditions", Reader::node_cost))
      conditions_.emplace_back(in, type, when);
    for (const Value& kind : in.list(packed, "kinds", Reader::node_cost))
      kinds_.emplace_back(in, type, kind);
    const Span<std::uint32_t> words = in.array<std::uint32_t>(packed, "records");
    Span<std::uint32_t> rules = in.array<std::uint32_t>(packed, "rules");
    const std::string_view texts = in.text(packed, "texts");
    const auto stored_size = in.number<std::size_t>(packed, "rule_size");
    const std::size_t rule_size = admission.parameter_names.size();
    if (stored_size > rule_size) {
      in.reject("they have rules that the problem type '{}' lacks", type.schema.name);
    }
    const std::size_t rule_count = stored_size == 0 ? 0 : rules.size() / stored_size;
    // An earlier release knew fewer parameters, and the rest are 0.
    if (stored_size < rule_size && in.claim(rule_count, 4 * rule_size)) {
      auto* const widened = in.arena().allocate<std::uint32_t>(rule_count * rule_size);
      std::fill_n(widened, rule_count * rule_size, 0);
      for (std::size_t i = 0; i < rule_count; ++i)
        std::copy_n(&rules[i * stored_size], stored_size, widened + i * rule_size);
      rules = {widened, rule_count * rule_size};
    }

    if (in.claim(words.size() / record_words, solution_cost))
      solutions_.reserve(words.size() / record_words);
    for (std::size_t i = 0; i < words.size() / record_words && in.ok(); ++i) {
      SolutionRecord record;
      std::memcpy(&record, &words[i * record_words], sizeof record);
      const std::size_t kernel_start = std::size_t{record.name_start} + record.name_size;
      if (i > 0 && record.index <= solutions_.back().index) {
        in.reject("two solutions have the index {}", record.index);
      } else if (record.device > devices_.size() || record.rule > rule_count ||
                 record.problem > conditions_.size() || record.kind > kinds_.size() ||
                 kernel_start + record.kernel_size > texts.size()) {
        in.reject("the record of the solution {} points outside the part", record.index);
      } else if (in.claim(record.name_size, 1)) {
        const Applicability applicability{
            referred(devices_, record.device), referred(conditions_, record.problem),
            record.rule == 0 ? nullptr : &rules[(record.rule - 1) * rule_size],
            referred(kinds_, record.kind)};
        solutions_.push_back({applicability, needs_of(record), record.index,
                              texts.substr(record.name_start, record.name_size),
                              texts.substr(kernel_start, record.kernel_size), part,
                              record.engine_version});
      }
    }
  }

  [[nodiscard]] Value packed() const { return packed_; }
  [[nodiscard]] Span<Solution> all() const { return solutions_; }

 private:
  template <class T>
  static const T* referred(const std::vector<T>& values, std::uint32_t reference) {
    return reference == 0 ? nullptr : &values[reference - 1];
  }

  static Needs needs_of(const SolutionRecord& record) {
    return {std::uint64_t{record.workspace_high} << 32U | record.workspace_low,
            std::uint64_t{record.work_items_high} << 32U | record.work_items_low,
            record.alignment,
            record.lds_bytes,
            static_cast<Notes>(record.notes),
            static_cast<StreamK>(record.stream_k),
            static_cast<std::uint8_t>(record.queue_count)};
  }

  Value packed_;
  std::vector<DeviceCondition> devices_;
  std::vector<Predicate> conditions_;
  std::vector<Predicate> kinds_;
  std::vector<Solution> solutions_;
};

/// Finds solutions by name while a part is loaded or saved.
class NameIndex {
 public:
  explicit NameIndex(Span<Solution> solutions) : solutions_(solutions) {}

  /// Null unless exactly one solution has the name.
  const Solution* find(std::string_view name) {
    if (by_name_.empty()) {
      for (const Solution& solution : solutions_) {
        const auto [entry, is_new] = by_name_.try_emplace(solution.name, &solution);
        if (!is_new) entry->second = nullptr;
      }
    }
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

 private:
  Span<Solution> solutions_;
  std::map<std::string_view, const Solution*> by_name_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
