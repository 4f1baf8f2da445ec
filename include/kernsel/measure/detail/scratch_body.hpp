#pragma once

#include <kernsel/measure/detail/operands.hpp>
#include <kernsel/measure/scratch.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_INLINE Result<void*> Scratch::add(detail::Access access, std::uint64_t count,
                                                 const Elements& elements, std::size_t width) {
  constexpr std::uint64_t max_elements = std::uint64_t{1} << 48U;
  auto type = detail::element_type(elements.type);
  if (!type) {
    return fail(ErrorCode::invalid_value,
                "a buffer cannot hold the type '{}'; name its DataType in Elements, or ask for "
                "packed values as i8",
                name_of(elements.type));
  }
  if (width != 0 && width != type->format.bytes * type->parts) {
    return fail(ErrorCode::invalid_value, "a buffer of {} cannot have elements of {} bytes",
                name_of(elements.type), width);
  }
  if (count > max_elements) {
    return fail(ErrorCode::invalid_value, "a buffer has {} elements, and the limit is {}", count,
                max_elements);
  }
  if (elements.tolerance) type->tolerance = *elements.tolerance;
  return operands_.add(access, *type, count, elements.data);
}

KERNSEL_DETAIL_END_NAMESPACE
