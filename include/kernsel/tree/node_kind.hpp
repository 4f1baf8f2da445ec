#pragma once

#include <functional>

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/selection.hpp>
#include <kernsel/core/span.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What a user's own node offers its solutions to.
class Offers {
 public:
  Offers(detail::FunctionRef<bool(const Solution&, const Evidence&)> take, const Device& device,
         Span<const Solution*> solutions, Span<std::int64_t> parameters)
      : take_(take), device_(device), solutions_(solutions), parameters_(parameters) {}

  [[nodiscard]] Span<const Solution*> solutions() const { return solutions_; }
  [[nodiscard]] Span<std::int64_t> parameters() const { return parameters_; }
  [[nodiscard]] const Device& device() const { return device_; }

  /// True once the query has all that it wants. Offers after that are ignored.
  [[nodiscard]] bool done() const { return done_; }

  /// Offers `solutions()[position]`, which is taken if it passes admission.
  void offer(std::size_t position, const Evidence& evidence = {0, 0, Origin::model}) {
    if (done_ || position >= solutions_.size()) return;
    done_ = take_(*solutions_[position], evidence);
  }

 private:
  detail::FunctionRef<bool(const Solution&, const Evidence&)> take_;
  const Device& device_;
  Span<const Solution*> solutions_;
  Span<std::int64_t> parameters_;
  bool done_ = false;
};

/// A user's own kind of node: a name, and a function that offers the node's solutions best first.
/// The function may run on several threads at once, and must depend on its arguments alone, since
/// answers are cached. A file stores a node's solutions and parameters; the program that loads it
/// supplies the kind again.
template <class Problem>
struct NodeKind {
  std::string type;
  std::function<void(const Problem&, Offers&)> offer;
};

KERNSEL_DETAIL_END_NAMESPACE
