#pragma once

#include <cmath>
#include <ctime>
#include <string>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <kernsel/formats/detail/json_text.hpp>
#include <kernsel/formats/detail/override_file_body.hpp>
#include <kernsel/formats/override_writer.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

/// Replaces a file whole, with other writers locked out from before it is read.
class LockedFile {
 public:
  explicit LockedFile(const std::string& path) : path_(path) {
    // Renaming over a link would replace the link, and leave its target as it was.
    if (char* const target = realpath(path.c_str(), nullptr)) {
      path_ = target;
      std::free(target);
    }
  }
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile() {
    if (lock_ >= 0) close(lock_);
  }

  Status lock() {
    lock_ = open((path_ + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock_ < 0) return io_failure("lock", path_);
    while (flock(lock_, LOCK_EX) != 0) {
      if (errno != EINTR) return io_failure("lock", path_);
    }
    return {};
  }

  Result<std::string> keep_aside() const {
    const std::string stem = fmt::format("{}.corrupt-{}", path_, std::time(nullptr));
    for (int attempt = 0;; ++attempt) {
      std::string name = attempt == 0 ? stem : fmt::format("{}-{}", stem, attempt);
      if (access(name.c_str(), F_OK) == 0) continue;
      if (std::rename(path_.c_str(), name.c_str()) != 0) return io_failure("move aside", path_);
      return name;
    }
  }

  [[nodiscard]] bool exists() const { return access(path_.c_str(), F_OK) == 0; }
  Status replace(std::string_view text) const { return replace_file(path_, text); }

 private:
  std::string path_;
  int lock_ = -1;
};

/// Whether two rules are about the same problems and device. Wildcards count as plain numbers.
inline bool have_one_key(const OverrideRule& a, const OverrideRule& b) {
  const auto same_items = [](const auto& x, const auto& y) {
    return has_all(x, y) && has_all(y, x);
  };
  const auto same_shape = [](const TensorShape& x, const TensorShape& y) {
    return x.dims == y.dims && x.strides == y.strides;
  };
  return a.operation.op == b.operation.op &&
         tensors_pair_up(a.operation.tensors, b.operation.tensors, a.tensors_by_position,
                         same_shape) &&
         same_items(a.operation.criteria, b.operation.criteria) && same_items(a.fields, b.fields) &&
         (a.device ? a.device->name() : "") == (b.device ? b.device->name() : "");
}

/// A file's list of preferring rules while it is changed. Entries that cannot be read are kept.
class OverrideList {
 public:
  OverrideList(OverrideJson list, bool by_position) {
    for (OverrideJson& json : list) {
      std::vector<std::string> unheeded;
      auto rule = OverrideRuleReader::read(json, false, by_position, "", unheeded);
      entries_.push_back(std::make_unique<Entry>(Entry{std::move(json), std::move(rule)}));
    }
  }

  /// False if the list has a shorter time for the key, from an engine version that may still hold.
  bool add(OverrideJson json, const OverrideRule& rule) {
    const auto has_key = [&](const auto& entry) {
      return entry->rule && have_one_key(*entry->rule, rule);
    };
    for (const auto& entry : entries_) {
      if (!has_key(entry)) continue;
      const OverrideRule& old = *entry->rule;
      const bool is_stale = old.engine == rule.engine && old.version_start != rule.version_start;
      if (!is_stale && old.time_ms && rule.time_ms && *old.time_ms < *rule.time_ms) return false;
    }
    entries_.erase(std::remove_if(entries_.begin(), entries_.end(), has_key), entries_.end());
    const auto shadow = std::find_if(entries_.begin(), entries_.end(), [&](const auto& entry) {
      return entry->rule && shadows(*entry->rule, rule);
    });
    entries_.insert(shadow, std::make_unique<Entry>(Entry{std::move(json), rule}));
    return true;
  }

  [[nodiscard]] OverrideJson json() && {
    OverrideJson list = OverrideJson::array();
    for (const auto& entry : entries_) list.push_back(std::move(entry->json));
    return list;
  }

 private:
  struct Entry {
    OverrideJson json;
    Result<OverrideRule> rule;
  };

  std::vector<std::unique_ptr<Entry>> entries_;
};

inline Status add_overrides(OverrideJson& file, const std::vector<OverrideRule>& rules,
                            bool by_position, OverridesWritten& outcome) {
  OverrideList preferring(std::move(file[preferring_key]), by_position);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    OverrideJson json = json_of(rules[i]);
    std::vector<std::string> unheeded;
    // Read back, so that nothing is written that a reader would refuse.
    const auto rule = OverrideRuleReader::read(json, rules[i].forbids, by_position, "", unheeded);
    if (!rule) return fail(ErrorCode::invalid_value, "rule {}: {}", i, rule.error().message());
    if (rule->time_ms && !(std::isfinite(*rule->time_ms) && *rule->time_ms > 0)) {
      return fail(ErrorCode::invalid_value, "rule {}: its time is {}", i, *rule->time_ms);
    }
    if (rule->forbids) {
      OverrideJson& list = file[forbidding_key];
      if (std::find(list.begin(), list.end(), json) == list.end()) list.push_back(std::move(json));
      ++outcome.written;
    } else {
      ++(preferring.add(std::move(json), *rule) ? outcome.written : outcome.slower);
    }
  }
  file[preferring_key] = std::move(preferring).json();
  return {};
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<OverridesWritten> write_overrides(
    const std::string& path, const std::vector<OverrideRule>& rules,
    const OverrideWriteOptions& options) {
  using Json = detail::OverrideJson;
  if (options.version != 1 && options.version != 2) {
    return fail(ErrorCode::invalid_value, "the version is {}, and must be 1 or 2", options.version);
  }
  detail::LockedFile locked(path);
  KERNSEL_TRY(locked.lock());
  Json file = {{"version", options.version}, {detail::preferring_key, Json::array()}};
  bool is_corrupt = false;
  if (!options.replace && locked.exists()) {
    KERNSEL_ASSIGN(const std::string text, detail::read_file(path, detail::max_override_bytes));
    if (!detail::trimmed(text).empty()) {
      Result<Json> old = detail::parse_override_json(text, path);
      is_corrupt = !old && old.error().code() == ErrorCode::bad_file;
      if (!is_corrupt) {
        KERNSEL_ASSIGN(file, std::move(old));
      }
    }
  }
  KERNSEL_ASSIGN(const std::int64_t version, detail::override_version(file, path));
  if (version != options.version) {
    return fail(ErrorCode::invalid_value, "{} is of version {}, and the rules are to be of {}",
                path, version, options.version);
  }

  OverridesWritten outcome;
  KERNSEL_TRY(detail::add_overrides(file, rules, version < 2, outcome));
  KERNSEL_TRY(detail::override_version(file, path));
  const std::string text = detail::json_text(file) + "\n";
  KERNSEL_TRY(detail::parse_override_json(text, path));
  if (is_corrupt) {
    KERNSEL_ASSIGN(outcome.moved_aside, locked.keep_aside());
  }
  KERNSEL_TRY(locked.replace(text));
  return outcome;
}

KERNSEL_DETAIL_END_NAMESPACE
