#pragma once

#include <vector>

#include <dnn/rows.hpp>

#include <kernsel/knobs/engine.hpp>

#include "job.hpp"

namespace dnn {

std::vector<kernsel::Engine<Rows, Tensors>> engines(const std::string& code_cache = {});

Job job_for(const Rows& problem, const Tensors& tensors);

/// What admission must know of the tensors: their alignment.
kernsel::Limits limits_of(const Tensors& tensors);

}  // namespace dnn
