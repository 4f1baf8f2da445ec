#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/ban.hpp>
#include <kernsel/tree/detail/cache.hpp>
#include <kernsel/tree/explanation.hpp>
#include <kernsel/tree/node_info.hpp>
#include <kernsel/tree/select_options.hpp>

// What Library and Selector call. A library comes only from a loader or the builder, which supply
// the code, so a file that just asks questions compiles none of it.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class SelectorCore;

class LibraryCore {
 public:
  virtual ~LibraryCore() = default;

  [[nodiscard]] virtual const Schema& schema() const = 0;
  [[nodiscard]] virtual const std::string& file() const = 0;
  [[nodiscard]] virtual std::string_view root_type() const = 0;
  [[nodiscard]] virtual std::vector<Device> devices() const = 0;
  virtual Result<const Solution*> solution_by_index(std::int64_t index) const = 0;
  virtual Result<const Solution*> solution_by_name(std::string_view name) const = 0;
  virtual Result<std::vector<const Solution*>> solutions() const = 0;
  virtual Result<std::vector<NodeInfo>> outline(const Device* device) const = 0;
  [[nodiscard]] virtual std::shared_ptr<SelectorCore> bind(Device device,
                                                           SelectOptions options) const = 0;
};

using SharedLibrary = std::shared_ptr<const LibraryCore>;

/// A request whose problem is packed into a key.
struct KeyedRequest {
  const std::uint64_t* key;
  const Limits& limits;
  Span<const std::uint64_t*> group = {};  ///< Every member's key in a grouped query.
  SolutionFilter filter = {};
};

class SelectorCore {
 public:
  SelectorCore(SharedLibrary bound_library, Device bound_device, std::size_t cache_bytes)
      : library(std::move(bound_library)), device(std::move(bound_device)), cache(cache_bytes) {}
  virtual ~SelectorCore() = default;

  const SharedLibrary library;
  const Device device;
  Cache cache;

  /// Fills an empty ranking.
  virtual Status rank(const KeyedRequest& request, std::size_t count, Ranking& ranking) = 0;
  virtual Result<Explanation> explain(const KeyedRequest& request, std::size_t count) = 0;
  virtual Result<std::vector<const Solution*>> all(const KeyedRequest& request,
                                                   SearchType type) = 0;
  virtual Result<const Solution*> reached(const KeyedRequest& request, std::int64_t index) = 0;
  virtual Result<Selection> admit(const KeyedRequest& request, const Solution& solution) = 0;
  virtual std::vector<Ban> bans() = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
