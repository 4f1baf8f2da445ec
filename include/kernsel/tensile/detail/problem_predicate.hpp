#pragma once

#include <unordered_map>

#include <kernsel/core/detail/reader.hpp>
#include <kernsel/gemm/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// `trans_a` and `trans_b` for an operation name. Empty for a contraction that is no batched GEMM,
/// which no GemmProblem asks for.
inline std::optional<std::array<Value, 2>> transposes_of(std::string_view operation) {
  if (operation == "Contraction_l_Ailk_Bljk_Cijk_Dijk") return {{"N", "N"}};
  if (operation == "Contraction_l_Ailk_Bjlk_Cijk_Dijk") return {{"N", "T"}};
  if (operation == "Contraction_l_Alik_Bljk_Cijk_Dijk") return {{"T", "N"}};
  if (operation == "Contraction_l_Alik_Bjlk_Cijk_Dijk") return {{"T", "T"}};
  return std::nullopt;
}

inline DataType data_type_of(Reader& in, Value name) {
  const std::optional<DataType> type = parse_data_type(name.text());
  if (!type) in.reject("unknown data type '{}'", name.text());
  return type.value_or(DataType::none);
}

/// Rewrites TensileLite's problem predicates as a stored condition on a GemmProblem.
class ConditionWriter {
 public:
  ConditionWriter(Reader& in, Arena& arena) : in_(in), arena_(arena) { tests_.reserve(32); }

  void add(Value predicate) {
    const std::string_view type = in_.text(predicate, "type");
    if (!in_.ok()) return;
    const auto translation = translations().find(type);
    if (translation == translations().end()) return in_.reject("unknown predicate '{}'", type);
    const Reader::Place place(in_, type);
    translation->second.write(*this, translation->second.field, predicate);
  }

  Value finish() {
    if (high_precision_) write_high_precision(*high_precision_);
    if (others_.empty()) return tests_.empty() ? Value() : arena_.map(tests_);
    others_.insert(others_.begin(), arena_.map(tests_));
    return arena_.list(others_);
  }

 private:
  using Self = ConditionWriter;
  using Name = std::string_view;

  struct Translation {
    void (*write)(Self& self, Name field, Value predicate);
    Name field = {};
  };

  void test(Name field, Value wanted) {
    const auto is_same = [&](const Member& other) { return same_text(other.key, field); };
    if (std::none_of(tests_.begin(), tests_.end(), is_same))
      return tests_.push_back({field, wanted});
    if (in_.claim(1, 256)) others_.push_back(arena_.map({{field, wanted}}));
  }
  void bound(Name field, Name kind, std::int64_t value) {
    test(field, arena_.map({{kind, value}}));
  }
  void never() { test("any of", arena_.list({})); }

  /// A kernel with a feature also serves problems that do not use it.
  void if_used(Name feature, Name field, Value wanted) {
    test("any of", arena_.list({arena_.map({{feature, "none"}}), arena_.map({{field, wanted}})}));
  }

  std::int64_t number(Value predicate) { return in_.number<std::int64_t>(predicate, "value"); }
  Name word(Value predicate) { return in_.text(predicate, "value"); }
  Name type(Value predicate) {
    return name_of(data_type_of(in_, in_.required(predicate, "value")));
  }

  /// The field that the predicate's `index` names, unless it always has the same.
  Name size(Name field, Value predicate) {
    constexpr std::array<Name, 4> sizes{"m", "n", "batch", "k"};
    if (!field.empty()) return field;
    const auto index = in_.number<std::size_t>(predicate, "index");
    if (index >= sizes.size()) in_.reject("'index' is {}, and a GEMM has 4 sizes", index);
    return sizes[index % sizes.size()];
  }

  void group(Name key, Span<Value> predicates) {
    std::vector<Value> parts;
    for (const Value& predicate : predicates) {
      if (!in_.claim(1, Reader::node_cost)) return;
      Self part(in_, arena_);
      part.add(predicate);
      parts.push_back(part.finish());
    }
    test(key, arena_.list(parts));
  }

  /// Whether the compute type is wider than A's.
  void write_high_precision(bool is_wider) {
    std::vector<Value> cases;
    for (std::size_t a = 1; a < data_type_names.size(); ++a) {
      if (a_type_ && *a_type_ != static_cast<DataType>(a)) continue;
      std::vector<Value> types;
      for (std::size_t compute = 1; compute < data_type_names.size(); ++compute) {
        if ((data_type_bits[compute] > data_type_bits[a]) != is_wider) continue;
        types.emplace_back(data_type_names[compute]);
      }
      if (a_type_) return test("compute_type", arena_.list(types));
      if (!in_.claim(types.size(), 64)) return;
      cases.push_back(
          arena_.map({{"a_type", data_type_names[a]}, {"compute_type", arena_.list(types)}}));
    }
    test("any of", arena_.list(cases));
  }

  static void always(Self& /*self*/, Name /*field*/, Value /*predicate*/) {}
  static void equal(Self& self, Name field, Value predicate) {
    self.test(field, self.number(predicate));
  }
  /// For a feature that no GemmProblem asks for.
  static void unused(Self& self, Name /*field*/, Value predicate) {
    if (self.number(predicate) != 0) self.never();
  }
  static void metric(Self& self, Name name, Value /*predicate*/) { self.test("metric", name); }
  static void beta(Self& self, Name name, Value /*predicate*/) { self.test("beta", name); }

  static void multiple(Self& self, Name field, Value predicate) {
    const std::int64_t factor = self.number(predicate);
    if (factor != 1) self.bound(self.size(field, predicate), "multiple_of", factor);
  }
  static void at_least(Self& self, Name field, Value predicate) {
    if (self.number(predicate) > 1) self.bound(field, "at_least", self.number(predicate));
  }
  static void stride(Self& self, Name field, Value predicate) {
    const auto index = self.in_.number<std::size_t>(predicate, "index");
    if (index == 0 && self.number(predicate) != 1) self.never();
    if (index == 1) equal(self, field, predicate);
    if (index > 1) self.in_.reject("a test of a batch stride is not supported");
  }
  static void scalar(Self& self, Name field, Value predicate) {
    if (self.word(predicate) == "1") return self.test(field, "one");
    if (self.word(predicate) != "Any") self.never();
  }
  static void mx_scale(Self& self, Name block, Value predicate) {
    Arena& arena = self.arena_;
    self.test("any of", arena.list({arena.map({{block, 0}}),
                                    arena.map({{"mx_scale_type", self.type(predicate)}})}));
  }

  static void types(Self& self, Name /*field*/, Value predicate) {
    constexpr std::array<Name, 6> fields{"a_type", "b_type",       "c_type",
                                         "d_type", "input_a_type", "input_b_type"};
    const Span<Value> names = self.in_.list(predicate, "value");
    if (names.size() < 4 || names.size() > 6) return self.in_.reject("must have 4 to 6 types");
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto both =
          i == 4 && names.size() == 5 ? parse_input_types(names[i].text()) : std::nullopt;
      const DataType first = both ? both->first : data_type_of(self.in_, names[i]);
      self.test(fields[i], name_of(first));
      if (both) self.test(fields[5], name_of(both->second));
      if (i == 0) self.a_type_ = first;
    }
  }

  static void activations(Self& self, Name field, Value predicate) {
    // An activation that kernsel has no name for cannot be asked for either.
    std::vector<Value> allowed{"none"};
    for (const Value& item : self.in_.list(predicate, "value")) {
      const auto* known =
          std::find(activation_names.begin() + 1, activation_names.end(), lowercase(item.text()));
      if (known != activation_names.end()) allowed.emplace_back(*known);
    }
    self.test(field, self.arena_.list(allowed));
  }

  static const std::unordered_map<Name, Translation>& translations();

  Reader& in_;
  Arena& arena_;
  std::vector<Member> tests_;
  std::vector<Value> others_;  // Tests of a field that `tests_` already has.
  std::optional<DataType> a_type_;
  std::optional<bool> high_precision_;
};

inline auto ConditionWriter::translations() -> const std::unordered_map<Name, Translation>& {
  // clang-format off
  static const std::unordered_map<Name, Translation> table{
    {"TruePred", {always}},
    {"FalsePred", {[](Self& s, Name, Value) { s.never(); }}},
    {"And", {[](Self& s, Name, Value p) { for (const Value& part : s.in_.list(p, "value")) s.add(part); }}},
    {"Or", {[](Self& s, Name, Value p) { s.group("any of", s.in_.list(p, "value")); }}},
    {"Not", {[](Self& s, Name, Value p) { s.group("none of", std::array{s.in_.map(p, "value")}); }}},

    // These only label a row.
    {"EqualityMatching", {always}}, {"RangeMatching", {always}}, {"PredictionMatching", {always}},
    {"GridBasedMatching", {always}}, {"FreeSizeMatching", {always}},

    {"CUEfficiency", {metric, "cu_efficiency"}},
    {"ExperimentalMLP", {metric, "mlp"}},
    {"ExperimentalStreamK", {metric, "stream_k"}},
    {"ExperimentalDTree", {[](Self& s, Name, Value) { s.never(); }}},

    {"OperationIdentifierEqual", {[](Self& s, Name, Value p) {
      const auto transposes = transposes_of(s.word(p));
      if (!transposes) return s.never();
      s.test("trans_a", (*transposes)[0]);
      s.test("trans_b", (*transposes)[1]);
    }}},
    {"TypesEqual", {types}},
    {"HighPrecisionAccumulate", {[](Self& s, Name, Value p) { s.high_precision_ = s.number(p) != 0; }}},
    {"F32XdlMathOp", {[](Self& s, Name, Value p) { s.test("xf32", s.type(p) == "xf32" ? 1 : 0); }}},
    {"UseGradient", {equal, "gradient"}},
    {"GroupedGemm", {equal, "grouped"}},
    {"AmaxDCheck", {equal, "amax_d"}},
    {"StridedBatched", {equal, "strided_batched"}},
    {"Sparse", {equal, "sparse"}},
    {"SwizzleTensorA", {equal, "swizzle_a"}},
    {"SwizzleTensorB", {equal, "swizzle_b"}},
    {"MXBlockA", {equal, "mx_block_a"}},
    {"MXBlockB", {equal, "mx_block_b"}},
    {"DataTypeMXSA", {mx_scale, "mx_block_a"}},
    {"DataTypeMXSB", {mx_scale, "mx_block_b"}},
    {"UseE", {[](Self& s, Name, Value p) {
      s.number(p) == 0 ? s.test("e_type", "none") : s.bound("e_type", "at_least", 1);
    }}},
    {"DataTypeE", {[](Self& s, Name, Value p) { s.test("e_type", s.arena_.list({"none", s.type(p)})); }}},
    {"UseBias", {[](Self& s, Name, Value p) { if (s.number(p) == 0) s.test("bias_type", "none"); }}},
    {"BiasDataTypeWhiteList", {[](Self& s, Name, Value p) {
      std::vector<Value> allowed{"none"};
      for (const Value& name : s.in_.list(p, "value")) allowed.emplace_back(name_of(data_type_of(s.in_, name)));
      s.test("bias_type", s.arena_.list(allowed));
    }}},
    {"BiasSrcWhiteList", {[](Self& s, Name, Value p) {
      std::vector<Value> allowed;
      for (const Value& source : s.in_.list(p, "value")) allowed.emplace_back(s.in_.as<std::uint8_t>(source, "value"));
      s.if_used("bias_type", "bias_source", s.arena_.list(allowed));
    }}},
    {"Activation", {[](Self& s, Name, Value p) {
      if (s.word(p) != "Hipblaslt_all" && s.word(p) != "All") s.test("activation", "none");
    }}},
    {"ActivationEnumWhiteList", {activations, "activation"}},
    {"ActivationComputeType", {[](Self& s, Name, Value p) { s.if_used("activation", "compute_type", s.type(p)); }}},
    {"UseScaleAB", {[](Self& s, Name, Value p) {
      if (s.word(p).empty()) return s.test("scale_ab", "none");
      s.test("scale_ab", s.arena_.list({"none", s.arena_.text(lowercase(s.word(p)))}));
    }}},
    {"UseScaleCD", {[](Self& s, Name, Value p) { if (s.number(p) == 0) s.test("scale_cd", 0); }}},
    {"UseScaleAlphaVec", {[](Self& s, Name, Value p) {
      std::vector<Value> allowed{0};
      for (const int directions : {1, 2, 3}) if ((directions & s.number(p)) != 0) allowed.emplace_back(directions);
      s.test("scale_alpha_vec", allowed.size() == 1 ? allowed[0] : s.arena_.list(allowed));
    }}},
    {"ActivationNoGuard", {unused}}, {"DeterministicMode", {unused}}, {"StochasticRounding", {unused}},
    {"UseGateResidual", {unused}}, {"FusedGemmA2A", {unused}},
    {"GateResidualDataTypeWhiteList", {always}}, {"KernelLanguageCompatible", {always}},
    {"ArithmeticUnitCompatible", {always}}, {"SupportDeviceUserArguments", {always}},
    {"CEqualsD", {[](Self& s, Name, Value) { s.test("c_is_d", 1); }}},
    {"BetaZero", {beta, "zero"}},
    {"BetaOne", {beta, "one"}},
    {"AlphaValue", {scalar, "alpha"}},
    {"BetaValue", {scalar, "beta"}},

    {"Free0SizeMultiple", {multiple, "m"}},
    {"Free1SizeMultiple", {multiple, "n"}},
    {"BoundSizeMultiple", {multiple, "k"}},
    {"BatchSizeMultiple", {multiple, "batch"}},
    {"SizeMultiple", {multiple}},
    {"LeadingFree0SizesGreaterOrEqual", {at_least, "m"}},
    {"LeadingFree1SizesGreaterOrEqual", {at_least, "n"}},
    {"BatchSizeEqual", {equal, "batch"}},
    {"SizeEqual", {[](Self& s, Name, Value p) { equal(s, s.size("", p), p); }}},
    {"SizeGreaterThan", {[](Self& s, Name, Value p) {
      s.test("none of", s.arena_.list({s.arena_.map({{s.size("", p), s.arena_.map({{"at_most", s.number(p)}})}})}));
    }}},
    {"SizeLessThan", {[](Self& s, Name, Value p) { s.bound(s.size("", p), "at_most", std::max<std::int64_t>(s.number(p), 0) - 1); }}},
    {"SizeInRange", {[](Self& s, Name, Value p) {
      const Value range = s.in_.map(p, "value");
      s.bound(s.size("", p), "at_least", s.in_.number<std::int64_t>(range, "min", 0));
      // An end of 2^63 or more arrives here negative, and means that there is none.
      const auto end = s.in_.number<std::int64_t>(range, "max", -1);
      if (end >= 0) s.bound(s.size("", p), "at_most", end - 1);
    }}},
    {"MaxProblemSizeGreaterThan", {[](Self& s, Name, Value p) {
      const Value small = s.arena_.map({{"at_most", s.number(p)}});
      s.test("none of", s.arena_.list({s.arena_.map({{"m", small}, {"n", small}, {"k", small}})}));
    }}},
    {"StrideAEqual", {stride, "lda"}}, {"StrideBEqual", {stride, "ldb"}},
    {"StrideCEqual", {stride, "ldc"}}, {"StrideDEqual", {stride, "ldd"}},
  };
  // clang-format on
  return table;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
