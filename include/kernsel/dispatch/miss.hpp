#pragma once

#include <string>

#include <kernsel/core/origin.hpp>
#include <kernsel/core/request.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A request whose pick was not tuned for it.
template <class Problem>
struct Miss {
  Request<Problem> request;
  std::string solution;  ///< The pick.
  Origin origin = Origin::fallback;
  bool during_capture = false;
  float confidence = 0;  ///< Of the pick.
};

KERNSEL_DETAIL_END_NAMESPACE
