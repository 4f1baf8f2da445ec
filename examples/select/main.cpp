// Builds a small library by hand, and asks it about a GPU that need not be there.
#include <cstdint>

#include <kernsel/kernsel.hpp>
#include <kernsel/tree/builder.hpp>

enum class Type : std::uint8_t { f32, f16 };

struct Softmax {
  Type type = Type::f32;
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  static constexpr auto describe() {
    return kernsel::problem("softmax", kernsel::kind("type", &Softmax::type, "f32", "f16"),
                            kernsel::size("rows", &Softmax::rows),
                            kernsel::size("columns", &Softmax::columns));
  }
};

kernsel::Status run() {
  namespace nodes = kernsel::nodes;
  const kernsel::NodeSpec tuned = nodes::in_order({
      nodes::exact({"rows", "columns"}, {{{1, 131072}, "split"}}),
      nodes::nearest({"rows", "columns"}, {{{4096, 256}, "wave"}, {{64, 8192}, "block"}}),
  });
  const kernsel::SolutionSpec wave("wave", kernsel::field("columns").multiple_of(4));
  KERNSEL_ASSIGN(const auto library,
                 kernsel::build_library<Softmax>({wave, "block", "split"},
                                                 nodes::hardware({{{"gfx942", 304}, tuned}})));

  KERNSEL_ASSIGN(const auto device, kernsel::named_device("mi300x"));
  const kernsel::Selector selector(library, device);
  KERNSEL_ASSIGN(const auto best, selector.find_best_solution({{Type::f16, 2048, 512}}));
  fmt::print("{} ({})\n", best.solution->name, kernsel::name_of(best.origin));
  KERNSEL_ASSIGN(const auto why, selector.explain({{Type::f16, 2048, 511}}));
  fmt::print("{}", why);
  return {};
}

int main() {
  const kernsel::Status status = run();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
