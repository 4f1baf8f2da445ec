#pragma once

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// An element is right if it is within `relative * (|expected| + typical) + absolute` of what is
/// expected, where `typical` is the mean magnitude of the reference's output. That term forgives
/// the cancellation in a long sum, at whatever scale the output has.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

KERNSEL_DETAIL_END_NAMESPACE
