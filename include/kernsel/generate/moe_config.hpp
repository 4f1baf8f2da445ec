#pragma once

#include <map>

#include <kernsel/core/log.hpp>
#include <kernsel/tree/selector.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct MoeOptions {
  std::string tokens_field = "tokens";
  /// The file's keys. A server takes the one nearest to its batch.
  std::vector<std::int64_t> tokens = {1,  2,   4,   8,   16,   24,   32,   48,   64,
                                      96, 128, 256, 512, 1024, 1536, 2048, 3072, 4096};
  /// Values of the library's fields, for those that the file's name does not give.
  std::map<std::string, std::string> fields = {};
  Logger logger = {};  ///< Is told of unknown parts of the name, and of guesses.
};

/// The JSON that vLLM and SGLang read for their Triton mixture-of-experts kernel. `file_name` is
/// the one that they look for, such as `E=8,N=3584,device_name=NVIDIA_H200.json`, and gives the
/// problem.
KERNSEL_DETAIL_INLINE Result<std::string> moe_config(const Selector<AnyProblem>& selector,
                                                     std::string_view file_name,
                                                     const MoeOptions& options = {});

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/generate/detail/moe_config_body.hpp>
#endif
