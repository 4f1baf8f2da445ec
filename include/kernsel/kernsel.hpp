#pragma once

// All that a shipped application needs to select and launch, but for HIP: see runtime/hip.hpp.

#include <kernsel/core/named_device.hpp>
#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/gemm/problem.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/policy/info.hpp>
#include <kernsel/runtime/host.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/embedded_library.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/tree/selector.hpp>
