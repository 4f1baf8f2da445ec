#pragma once

// All that a shipped application needs to select and launch, but for HIP: see runtime/hip.hpp.

#include <kernsel/core/named_device.hpp>
#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/gemm/problem.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/policy/info.hpp>
#include <kernsel/runtime/host.hpp>
