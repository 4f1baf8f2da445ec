#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <kernsel/core/admission.hpp>
#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/knobs/engine_info.hpp>
#include <kernsel/policy/detail/config.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Engines with their problem and argument types erased, so that the rest is compiled once.
class AnyEngines {
 public:
  virtual ~AnyEngines() = default;

  [[nodiscard]] virtual std::vector<const EngineInfo*> infos() const = 0;
  [[nodiscard]] virtual std::optional<Needs> needs(std::size_t engine, const void* problem,
                                                   const Device& device,
                                                   const Setting& setting) const = 0;
  /// Gives a `Launcher`.
  virtual Result<std::shared_ptr<const void>> prepare(std::size_t engine, const Device& device,
                                                      const Setting& setting) const = 0;
};

/// The solutions that have been named so far. They live as long as the catalog, so the cache may
/// point to them whichever library is in use.
KERNSEL_DETAIL_ON_USE
class Catalog {
 public:
  class Entry {
   public:
    Entry(std::string solution, std::size_t position, Setting knobs)
        : name(std::move(solution)), engine(position), setting(std::move(knobs)) {}

    const std::string name;
    const std::size_t engine;
    const Setting setting;

    /// Null until the solution has been prepared.
    [[nodiscard]] const void* launcher() const { return ready_.load(std::memory_order_acquire); }

    /// Null unless preparing it has failed, which is not tried again.
    [[nodiscard]] const Error* failure() const { return failed_ ? &*failure_ : nullptr; }

   private:
    friend class Catalog;
    std::mutex mutex_;
    std::atomic<const void*> ready_{nullptr};
    std::atomic<bool> failed_{false};
    std::shared_ptr<const void> launcher_;
    std::optional<Error> failure_;
  };

  Catalog(std::unique_ptr<const AnyEngines> engines, Device device)
      : engines_(std::move(engines)), infos_(engines_->infos()), device_(std::move(device)) {}

  [[nodiscard]] const std::vector<const EngineInfo*>& engines() const { return infos_; }
  [[nodiscard]] const Device& device() const { return device_; }

  /// Fails if an engine is at fault, or two have one name or id.
  [[nodiscard]] Status status() const {
    for (std::size_t i = 0; i < infos_.size(); ++i) {
      KERNSEL_TRY(infos_[i]->status());
      for (std::size_t earlier = 0; earlier < i; ++earlier) {
        if (id_of(infos_[earlier]->name) != id_of(infos_[i]->name)) continue;
        return fail(ErrorCode::invalid_value, "the engines '{}' and '{}' have the same id",
                    infos_[earlier]->name, infos_[i]->name);
      }
    }
    return {};
  }

  /// Any spelling of a solution gives the same entry.
  Result<Entry*> find(const std::string& solution) {
    const std::lock_guard lock(mutex_);
    if (const auto known = spellings_.find(solution); known != spellings_.end()) {
      return known->second;
    }
    KERNSEL_ASSIGN(const std::size_t engine, find_engine(infos_, engine_name_of(solution)));
    KERNSEL_ASSIGN(Setting setting, infos_[engine]->parse_solution(solution));
    const std::string name = infos_[engine]->solution_name(setting);
    Entry*& entry = spellings_[name];
    if (entry == nullptr) {
      entry =
          entries_.emplace_back(std::make_unique<Entry>(name, engine, std::move(setting))).get();
    }
    return spellings_.emplace(solution, entry).first->second;
  }

  [[nodiscard]] std::string name_of(const void* launcher) {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : entries_) {
      if (entry->launcher() == launcher) return entry->name;
    }
    return {};
  }

  [[nodiscard]] std::optional<Needs> needs(std::size_t engine, const void* problem,
                                           const Setting& setting) const {
    return engines_->needs(engine, problem, device_, setting);
  }

  Result<const void*> prepare(Entry& entry) const {
    if (const void* ready = entry.launcher()) return ready;
    const std::lock_guard lock(entry.mutex_);
    if (entry.launcher_ == nullptr && !entry.failed_) {
      const auto made =
          catching([&] { return engines_->prepare(entry.engine, device_, entry.setting); });
      if (made) {
        entry.launcher_ = *made;
        entry.ready_.store(made->get(), std::memory_order_release);
      } else {
        entry.failure_ = made.error().at("it could not be prepared");
        entry.failed_ = true;
      }
    }
    if (entry.failed_) return fail(*entry.failure());
    return entry.launcher();
  }

 private:
  std::unique_ptr<const AnyEngines> engines_;
  std::vector<const EngineInfo*> infos_;
  Device device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Entry>> entries_;
  std::unordered_map<std::string, Entry*> spellings_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
