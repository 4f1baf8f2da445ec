#pragma once

#include <map>

#include <kernsel/results/detail/results_rows.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The stored solutions of one problem type whose names are not today's.
class Renames {
 public:
  static Result<Renames> read(Database& database, const std::string& schema) {
    Renames renames;
    KERNSEL_TRY(database.query(
        "SELECT name, engine_version, current FROM solutions WHERE schema = ? AND current != name",
        {schema}, [&](SqlRow row) {
          renames.add(std::string(row.text(0)), static_cast<std::uint32_t>(row.integer(1)),
                      std::string(row.text(2)));
          return Status();
        }));
    return renames;
  }

  void add(const std::string& stored, std::uint32_t version, const std::string& current) {
    if (current == stored) return;
    current_[{stored, version}] = current;
    former_[{current, version}].push_back(stored);
  }

  /// Empty if the solution is gone.
  [[nodiscard]] const std::string& current(const std::string& stored, std::uint32_t version) const {
    const auto found = current_.empty() ? current_.end() : current_.find({stored, version});
    return found != current_.end() ? found->second : stored;
  }

  /// Every name under which a solution may be stored, today's first.
  [[nodiscard]] std::vector<std::string> spellings(const std::string& current,
                                                   std::uint32_t version) const {
    std::vector<std::string> names{current};
    if (const auto found = former_.find({current, version}); found != former_.end())
      names.insert(names.end(), found->second.begin(), found->second.end());
    return names;
  }

 private:
  using Key = std::pair<std::string, std::uint32_t>;

  std::map<Key, std::string> current_;
  std::map<Key, std::vector<std::string>> former_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
