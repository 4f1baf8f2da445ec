#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include <kernsel/tree/detail/node.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class Loader;
class SolutionTable;

/// How to load the nodes of one `type`.
struct NodeReader {
  std::string type;
  std::function<std::unique_ptr<Node>(Loader&, Value)> load;
};

template <class Kind>
NodeReader node_reader(std::string type) {
  return {std::move(type),
          [](Loader& in, Value value) { return std::unique_ptr<Node>(new Kind(in, value)); }};
}

/// The stored form of a part: a map of `solutions`, packed, and `root`, a node.
struct PartDocument {
  std::string file;  ///< For messages; empty for a library built in code.
  Document document;
};

/// What a library is loaded in: some solutions, and a tree over them that may lead to other parts.
struct Part {
  PartDocument source;
  std::shared_ptr<const SolutionTable> table;
  Span<Solution> solutions;  ///< In ascending index.
  NodePtr root;

  [[nodiscard]] const Solution* by_index(std::int64_t index) const {
    // Indices are nearly always consecutive.
    const auto guess = static_cast<std::size_t>(index) -
                       static_cast<std::size_t>(solutions.empty() ? 0 : solutions[0].index);
    if (guess < solutions.size() && solutions[guess].index == index) return &solutions[guess];
    const Solution* found = std::partition_point(
        solutions.begin(), solutions.end(), [&](const Solution& s) { return s.index < index; });
    return found != solutions.end() && found->index == index ? found : nullptr;
  }
};

/// Where a library's parts come from. It is asked by one thread at a time.
class PartSource {
 public:
  PartSource() = default;
  PartSource(const PartSource&) = delete;
  PartSource& operator=(const PartSource&) = delete;
  virtual ~PartSource() = default;

  /// The main part's name is empty.
  virtual Result<PartDocument> read(const std::string& name) = 0;
  /// The part that would hold an index, if that is known without reading them all.
  virtual std::optional<std::string> part_with(std::int64_t /*index*/) { return std::nullopt; }
};

/// A part that is read when a query first reaches it.
struct LazyPart {
  /// A folder of hipBLASLt's libraries leads to masters, and those to their parts.
  static constexpr std::size_t max_depth = 2;

  std::string name;
  std::size_t depth = 0;
  std::size_t ways = 0;  ///< How many paths from the root lead here.
  std::size_t cost = 0;  ///< What its nodes claimed, once it is loaded.
  std::atomic<const Part*> loaded{nullptr};
  Part part;
};

/// What is true of a whole library.
struct LibraryFacts {
  std::string file;
  Schema schema;
  bool borrows = true;
  std::string packed_for;  ///< The device whose rows alone were kept, or empty.
};

/// A library with its problem type erased. It changes only by loading parts, which is thread-safe.
struct Tree {
  LibraryFacts facts;
  ProblemType problem_type;
  TypeAdmission admission;
  std::vector<NodeReader> node_readers;
  const Node* root = nullptr;

  mutable std::mutex loading;  ///< Guards what follows.
  std::unique_ptr<PartSource> source;
  mutable std::vector<std::unique_ptr<LazyPart>> parts;  ///< The main part first.
  mutable std::map<std::string_view, LazyPart*> parts_by_name;
  mutable std::size_t repeated_cost = 0;  ///< Of parts, for each way to them after the first.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
