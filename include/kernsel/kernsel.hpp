#pragma once

// Engines, selection and the dispatcher. Whatever is slow to compile, and is needed in one file of
// a program, has a header of its own:
//   tree/library_file.hpp, tree/embedded_library.hpp   load a library
//   tree/builder.hpp                                   build one in code
//   gemm/gemm.hpp                                      GemmProblem
//   runtime/hip.hpp                                    the GPU

#include <kernsel/core/named_device.hpp>
#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/policy/info.hpp>
#include <kernsel/runtime/host.hpp>
#include <kernsel/tree/selector.hpp>
