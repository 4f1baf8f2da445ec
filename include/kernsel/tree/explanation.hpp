#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <kernsel/core/selection.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Why a query gave its answer, from a run of the very code that selects.
struct Explanation {
  struct Refused {
    const Solution* solution = nullptr;
    Refusal refusal = Refusal::none;
    std::string reason;  ///< Follows the solution's name: "needs 512 bytes of workspace, ...".
  };

  Ranking ranking;
  std::vector<Refused> refused;  ///< Each once, best placed first.
  /// Empty if a solution was found, and otherwise what the nearest candidate or row lacked.
  std::string cause;
  std::string text;  ///< The answer and the way to it, in lines for people.
};

KERNSEL_DETAIL_END_NAMESPACE

template <>
struct fmt::formatter<kernsel::Explanation> {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  template <class Context>
  auto format(const kernsel::Explanation& explanation, Context& context) const {
    return std::copy(explanation.text.begin(), explanation.text.end(), context.out());
  }
};
