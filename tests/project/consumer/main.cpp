#include <cstdint>

#include <kernsel/tree/library_file.hpp>
#include <kernsel/tree/selector.hpp>

#include "shipped_library.hpp"

struct Shape {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::uint8_t type = 0;

  static constexpr auto describe() {
    return kernsel::problem("shape", kernsel::size("rows", &Shape::rows),
                            kernsel::size("columns", &Shape::columns),
                            kernsel::kind("type", &Shape::type, "f32", "f16", "i8"));
  }
};

kernsel::Status print_best() {
  KERNSEL_ASSIGN(const auto library, kernsel::load_library<Shape>(shipped_library()));
  KERNSEL_ASSIGN(const auto device, kernsel::named_device("mi300x"));
  const kernsel::Selector selector(library, device);
  KERNSEL_ASSIGN(const auto best, selector.find_best_solution({Shape{2000, 128}}));
  fmt::print("{} ({})\n", best.solution->name, kernsel::name_of(best.origin));
  return {};
}

int main() { return print_best() ? 0 : 1; }
