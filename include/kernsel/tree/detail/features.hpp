#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A model's inputs: log2(1 + x) of each size among the node's `fields`, and each kind as it is.
class Features {
 public:
  Features(Loader& in, Value node) : fields_(in.fields(node, "fields")) {}

  [[nodiscard]] std::size_t size() const { return fields_.size(); }

  void compute(const std::uint64_t* key, float* inputs) const {
    for (const BoundField& field : fields_) {
      const auto value = static_cast<float>(field.read(key));
      *inputs++ = field.field->role == Role::kind ? value : std::log2(1 + std::max(value, 0.0F));
    }
  }

  void save(Saver& out, std::vector<Member>& node) const {
    node.push_back({"fields", out.fields(fields_)});
  }

 private:
  std::vector<BoundField> fields_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
