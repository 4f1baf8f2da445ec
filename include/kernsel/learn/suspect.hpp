#pragma once

#include <string>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A time that the problems around it contradict: a bad measurement, or a narrow cliff.
struct Suspect {
  AnyProblem problem;
  std::string solution;
  double time_us = 0;
  double expected_us = 0;
};

KERNSEL_DETAIL_END_NAMESPACE
