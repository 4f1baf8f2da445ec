#pragma once

#include <kernsel/core/detail/on_use.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_ON_USE
class Catalog;

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
