#pragma once

#include <kernsel/dispatch/options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The options, overruled by the `KERNSEL_` variables. A blank variable counts as unset, and a bad
/// one is ignored with a warning to the options' logger.
KERNSEL_DETAIL_DEFERRED
[[nodiscard]] DispatchOptions with_environment(DispatchOptions options);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/dispatch/detail/environment_body.hpp>
#endif
