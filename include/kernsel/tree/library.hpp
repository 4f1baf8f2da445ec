#pragma once

#include <kernsel/core/named_device.hpp>
#include <kernsel/tree/detail/cores.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// An immutable tree of nodes that ranks solutions. Copies share it, on any number of threads. Bind
/// it to a device with a Selector to ask it questions.
template <class Problem>
class Library {
 public:
  explicit Library(detail::SharedLibrary core) : core_(std::move(core)) {}

  [[nodiscard]] const Schema& schema() const { return core_->schema(); }
  /// Empty for a library built in code.
  [[nodiscard]] const std::string& file() const { return core_->file(); }

  /// The device that it was packed for, or else each that its first hardware rows name.
  [[nodiscard]] std::vector<Device> devices() const { return core_->devices(); }

  /// Reads only the part that holds it, where the library says which that is.
  Result<const Solution*> solution_by_index(std::int64_t index) const {
    return core_->solution_by_index(index);
  }

  /// hipBLASLt repeats some names, with other indices; this gives the first found.
  Result<const Solution*> solution_by_name(std::string_view name) const {
    return core_->solution_by_name(name);
  }

  /// Every solution, in ascending index. Reads every part.
  Result<std::vector<const Solution*>> solutions() const { return core_->solutions(); }

  /// Each node, parents first; with a device, only those that it reaches. Reads their parts.
  Result<std::vector<NodeInfo>> outline(const std::optional<Device>& device = std::nullopt) const {
    return core_->outline(device ? &*device : nullptr);
  }

  /// For kernsel's own layers.
  [[nodiscard]] const detail::SharedLibrary& tree() const { return core_; }

 private:
  detail::SharedLibrary core_;
};

namespace detail {

template <class Problem>
Result<Library<Problem>> typed_library(Result<SharedLibrary> core) {
  if (!core) return fail(core.error());
  return Library<Problem>(std::move(*core));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
