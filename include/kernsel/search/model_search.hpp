#pragma once

#include <kernsel/core/detail/compiled.hpp>
#include <kernsel/search/search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The default strategy: after a few points, drawn at random or from the search's priors, it tries
/// what a Gaussian process expects to gain most. It learns only from what is told, so tell each
/// time before the next `ask`.
[[nodiscard]] KERNSEL_DETAIL_INLINE Strategy model_search();

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/search/detail/model_search_body.hpp>
#endif
