#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include <kernsel/core/detail/catching.hpp>
#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/id.hpp>
#include <kernsel/knobs/any_engine.hpp>
#include <kernsel/knobs/detail/catalog_declaration.hpp>
#include <kernsel/knobs/detail/find_engine.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A problem's values as a key for a map.
inline std::string bytes_of(const AnyProblem& problem) {
  return {reinterpret_cast<const char*>(problem.values.data()),
          problem.values.size() * sizeof(std::int64_t)};
}

/// Fails, in words that follow the solution's name, if the caller keeps it from the problem.
using Permits = FunctionRef<Status(const AnyProblem&, std::size_t engine, const Setting&)>;

struct Admission {
  Result<Needs> needs;  ///< The message of a refusal follows the solution's name.
  Refusal refusal = Refusal::none;

  explicit operator bool() const { return refusal == Refusal::none; }
};

/// Some engines on one device: the names of their solutions, admission, and launchers. A dispatcher
/// and its tuner share one. It is thread-safe, and what it hands out lives as long as it does.
template <int>
class Catalog {
 public:
  /// Past so many, a launcher binds its problem anew at each launch.
  static constexpr std::size_t max_bound = 65536;

  class Entry {
   public:
    Entry(std::string solution, std::size_t position, Setting knobs)
        : name(std::move(solution)), engine(position), setting(std::move(knobs)) {}

    const std::string name;
    const std::size_t engine;
    const Setting setting;

    [[nodiscard]] bool is_prepared() const { return is_prepared_.load(std::memory_order_acquire); }

    /// Why preparing it failed, which is not tried again unless asked.
    [[nodiscard]] std::optional<Error> failure() const {
      if (!has_failed_) return std::nullopt;
      const std::lock_guard lock(mutex_);
      return failure_;
    }

    void forget_failure() {
      const std::lock_guard lock(mutex_);
      failure_.reset();
      has_failed_ = false;
    }

   private:
    friend class Catalog;

    mutable std::mutex mutex_;
    std::atomic<bool> is_prepared_{false};
    std::atomic<bool> has_failed_{false};
    AnyLauncher launcher_;
    std::optional<Error> failure_;
    std::unordered_map<std::string, AnyLauncher> bound_;  // By problem.
  };

  Catalog(std::vector<AnyEngine> engines, Device device)
      : engines_(std::move(engines)), device_(std::move(device)) {
    for (const AnyEngine& engine : engines_) infos_.push_back(&engine.info());
  }

  [[nodiscard]] const AnyEngine& engine(std::size_t position) const { return engines_[position]; }
  [[nodiscard]] const std::vector<AnyEngine>& engines() const { return engines_; }
  [[nodiscard]] const std::vector<const EngineInfo*>& infos() const { return infos_; }
  [[nodiscard]] const Device& device() const { return device_; }

  /// Fails if an engine is at fault, or two have one name or id, or different problem types.
  static Status check(const std::vector<AnyEngine>& engines) {
    for (std::size_t i = 0; i < engines.size(); ++i) {
      KERNSEL_TRY(engines[i].info().status());
      const std::size_t fields = engines[i].schema().fields.size();
      if (fields == 0 || fields > Schema::max_fields ||
          !(engines[i].schema() == engines[0].schema())) {
        return fail(ErrorCode::invalid_value,
                    "engine '{}' must have the problem type of '{}', of 1 to {} fields",
                    engines[i].name(), engines[0].name(), Schema::max_fields);
      }
      for (std::size_t earlier = 0; earlier < i; ++earlier) {
        if (id_of(engines[earlier].name()) != id_of(engines[i].name())) continue;
        return fail(ErrorCode::invalid_value,
                    "two engines are named '{}' and '{}', which have the same id",
                    engines[earlier].name(), engines[i].name());
      }
    }
    return {};
  }

  /// Any spelling of a solution gives the same entry.
  Result<Entry*> find(const std::string& solution) { return find(solution, false); }

  /// For a name from a store or a library, which may be older than some of its engine's knobs.
  Result<Entry*> find_stored(const std::string& solution) { return find(solution, true); }

  /// `setting` is complete.
  Entry& entry(std::size_t engine, Setting setting) {
    const std::string name = infos_[engine]->solution_name(setting);
    // A priming run has the same name, and another launcher.
    const KnobValue* const priming = find_value(setting, benchmarking_knob);
    const std::lock_guard lock(mutex_);
    std::unique_ptr<Entry>& known =
        entries_[priming != nullptr ? name + " " + priming->text() : name];
    if (!known) known = std::make_unique<Entry>(name, engine, std::move(setting));
    return *known;
  }

  /// The one admission test: the caller's filters, the engine's own conditions, and the limits.
  [[nodiscard]] Admission admit(std::size_t engine, const Setting& setting,
                                const AnyProblem& problem, const Limits& limits,
                                Permits permits = {}, TypedProblem typed = nullptr) const {
    if (const Status allowed = permits ? permits(problem, engine, setting) : Status(); !allowed) {
      return {fail(allowed.error()), Refusal::filtered};
    }
    Result<Needs> needs = engines_[engine].needs({problem, device_, typed}, setting);
    if (!needs) return {std::move(needs), Refusal::problem};
    const Refusal refusal = kernsel::admit(*needs, limits, device_);
    if (refusal == Refusal::none) return {std::move(needs)};
    return {fail(Error(ErrorCode::no_solution, refusal_text(refusal, *needs, limits, device_))),
            refusal};
  }

  Result<const AnyLauncher*> prepare(Entry& entry) const {
    if (entry.is_prepared()) return &entry.launcher_;
    const std::lock_guard lock(entry.mutex_);
    if (!entry.is_prepared() && !entry.failure_) {
      const auto made =
          catching([&] { return engines_[entry.engine].prepare(device_, entry.setting); });
      if (made) {
        entry.launcher_ = *made;
        entry.is_prepared_.store(true, std::memory_order_release);
      } else {
        entry.failure_ = made.error();
        entry.has_failed_ = true;
      }
    }
    if (entry.failure_) return fail(*entry.failure_);
    return &entry.launcher_;
  }

  /// Prepared, and bound to the problem if its engine does that.
  Result<const AnyLauncher*> launcher(Entry& entry, const AnyProblem& problem,
                                      TypedProblem typed = nullptr) {
    KERNSEL_ASSIGN(const AnyLauncher* const prepared, prepare(entry));
    const AnyEngine& owner = engines_[entry.engine];
    if (!owner.binds()) return prepared;
    std::string key = bytes_of(problem);
    const std::lock_guard lock(entry.mutex_);
    if (const auto known = entry.bound_.find(key); known != entry.bound_.end())
      return &known->second;
    if (bound_count_ >= max_bound) return prepared;
    KERNSEL_ASSIGN(AnyLauncher bound, catching([&] {
                     return owner.bind({problem, device_, typed}, entry.setting, *prepared);
                   }));
    ++bound_count_;
    return &entry.bound_.emplace(std::move(key), std::move(bound)).first->second;
  }

  [[nodiscard]] std::string name_of(const AnyLauncher* launcher) {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, entry] : entries_) {
      if (&entry->launcher_ == launcher) return entry->name;
      if (!engines_[entry->engine].binds()) continue;
      const std::lock_guard own(entry->mutex_);
      for (const auto& bound : entry->bound_) {
        if (&bound.second == launcher) return entry->name;
      }
    }
    return {};
  }

 private:
  Result<Entry*> find(const std::string& solution, bool is_stored) {
    std::unordered_map<std::string, Entry*>& spellings = spellings_[is_stored ? 1 : 0];
    std::unique_lock lock(mutex_);
    if (const auto known = spellings.find(solution); known != spellings.end()) return known->second;
    lock.unlock();
    KERNSEL_ASSIGN(const std::size_t engine, find_engine(infos_, engine_name_of(solution)));
    KERNSEL_ASSIGN(Setting setting, is_stored ? infos_[engine]->parse_stored(solution)
                                              : infos_[engine]->parse_solution(solution));
    Entry* const found = &entry(engine, std::move(setting));
    lock.lock();
    return spellings[solution] = found;
  }

  std::vector<AnyEngine> engines_;
  std::vector<const EngineInfo*> infos_;
  Device device_;
  std::atomic<std::size_t> bound_count_{0};

  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Entry>> entries_;
  std::array<std::unordered_map<std::string, Entry*>, 2> spellings_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
