#pragma once

#include <kernsel/gemm/detail/hipblaslt_node.hpp>
#include <kernsel/gemm/rocblas.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The MI300A, by its chip id or else by its CU count.
inline bool is_apu(const Device& device) {
  if (device.chip_id != 0) return device.chip_id == 0x74a0 || device.chip_id == 0x74b4;
  return device.architecture == "gfx942" && device.cu_count == 228;
}

/// Tensile's IsAPU: its child is only for APUs, or only for other devices.
class ApuNode : public Node {
 public:
  ApuNode(Loader& in, Value node)
      : wanted_(in.number<bool>(node, "is")), child_(in.node(node, "node")) {
    in.allow_only(node, {"type", "is", "node"});
  }

  bool offer(TreeSearch& search) const override {
    return is_apu(search.query.device) == wanted_ && search.descend(*child_, no_row);
  }
  void list(Listing& listing) const override {
    if (listing.route == Listing::Route::everywhere || is_apu(listing.query.device) == wanted_)
      listing.descend(*child_, no_row);
  }
  [[nodiscard]] bool routes_by_kind() const override { return true; }
  [[nodiscard]] std::string description() const override {
    return wanted_ ? "only for an APU" : "not for an APU";
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"is", wanted_});
    fields.push_back({"node", out.node(*child_)});
  }

 private:
  bool wanted_;
  NodePtr child_;
};

/// The root of a library read from rocBLAS's files. It turns a call into a query as rocBLAS does.
class RocblasNode : public Node {
 public:
  RocblasNode(Loader& in, Value node) : tree_(in.node(node, "node")), retry_(tree_.get()) {
    in.allow_only(node, {"type", "node"});
  }

  void restate(Query& query, std::uint64_t* key) const override {
    const Device& device = query.device;
    const bool is_gfx942 = device.architecture == std::string_view("gfx942");
    // A partition of an MI300A has as many CUs as one of an MI300X, but other tables.
    const std::uint32_t cus = device.cu_count;
    query.estimated = is_gfx942 && device.chip_id == 0 && (cus == 0 || cus == 38 || cus == 76);

    // With no limit given, the workspace is that of a new handle.
    std::uint64_t& workspace = query.limits.workspace;
    if (workspace == Limits::unlimited) workspace = std::uint64_t{is_gfx942 ? 128U : 32U} << 20U;
    workspace -= workspace % 256;

    const GemmKey asked(query.key);
    if (asked.c_is_d() && (asked.m() == 1 || asked.n() == 1) &&
        rocblas_uses_gemv(problem_in<GemmProblem>(query.key), device)) {
      query.declined = "rocBLAS runs a matrix-vector kernel for this, and does not use its library";
    }
    if (asked.m() == 0 || asked.n() == 0 || asked.batch() == 0) {
      query.declined = "rocBLAS has nothing to do for an empty D, and does not use its library";
    }
    if (asked.alpha() == Scalar::zero || asked.xf32() || asked.conjugate_a() ||
        asked.conjugate_b() || !asked.strided_batched()) {
      auto gemm = problem_in<GemmProblem>(query.key);
      // With arrays of pointers, rocBLAS tells its library that C is D, whether or not it is.
      gemm.c_is_d = gemm.c_is_d || !gemm.strided_batched;
      if (gemm.alpha == Scalar::zero) gemm.k = 0;
      gemm.xf32 = gemm.xf32 && gemm.a_type == DataType::f32;
      restate_as(gemm, query, key);
    }
  }

  bool offer(TreeSearch& search) const override {
    return search.descend(*tree_, no_row) || retry_.offer(search);
  }

  void list(Listing& listing) const override {
    listing.descend(*tree_, no_row);
    if (listing.route == Listing::Route::problem) listing.descend(retry_, no_row);
  }

  [[nodiscard]] bool routes_by_kind() const override { return true; }
  [[nodiscard]] std::string description() const override {
    return "a tree, asked as rocBLAS asks it";
  }
  void save(Saver& out, std::vector<Member>& fields) const override {
    fields.push_back({"node", out.node(*tree_)});
  }

 private:
  /// A node of its own, so that it is a step of a plan.
  class Retry : public Node {
   public:
    explicit Retry(const Node* tree) : tree_(tree) { type = "xf32_as_f32"; }

    bool offer(TreeSearch& search) const override { return offer_as_f32(*tree_, search); }
    void list(Listing& /*listing*/) const override {}
    [[nodiscard]] std::string description() const override { return {}; }
    void save(Saver& /*out*/, std::vector<Member>& /*fields*/) const override {}

   private:
    const Node* tree_;
  };

  NodePtr tree_;
  Retry retry_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
