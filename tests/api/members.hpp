#pragma once

#include <cstddef>
#include <cstring>
#include <typeinfo>
#include <utility>

#include "user.hpp"

namespace user {

inline void expect_order(std::ptrdiff_t earlier, std::ptrdiff_t later, const char* type) {
  EXPECT_LT(earlier, later) << "members of " << type << " have changed places";
}

/// Pins the name, type and order of a struct's members, all of which braces depend on.
template <class Struct>
class Members {
 public:
  template <class Type>
  Members& then(Type Struct::*member) {
    // The Itanium ABI keeps a pointer to a data member as its offset.
    std::ptrdiff_t offset = 0;
    std::memcpy(&offset, &member, sizeof offset);
    expect_order(std::exchange(last_, offset), offset, typeid(Struct).name());
    return *this;
  }

 private:
  std::ptrdiff_t last_ = -1;
};

}  // namespace user
