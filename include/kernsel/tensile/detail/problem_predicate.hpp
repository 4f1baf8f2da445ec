#pragma once

#include <unordered_map>

#include <kernsel/tensile/detail/dialect.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::array<std::string_view, 4> operation_fields{"trans_a", "trans_b",
                                                                  "conjugate_a", "conjugate_b"};

/// The `operation_fields` for an operation's name. Empty for a contraction that is no batched GEMM,
/// which no GemmProblem asks for.
inline std::optional<std::array<Value, 4>> operation_of(Dialect& dialect, std::string_view name) {
  constexpr std::array<std::string_view, 3> a_forms{"Ailk", "Alik", "AlikC"};
  constexpr std::array<std::string_view, 3> b_forms{"Bljk", "Bjlk", "BjlkC"};
  const std::vector<std::string_view> words = split(name.substr(0, 64), '_');
  if (words.size() != 6 || words[0] != "Contraction") {
    dialect.unknown("operation", name);
    return std::nullopt;
  }
  const auto a = std::find(a_forms.begin(), a_forms.end(), words[2]) - a_forms.begin();
  const auto b = std::find(b_forms.begin(), b_forms.end(), words[3]) - b_forms.begin();
  if (a == 3 || b == 3 || words[1] != "l" || words[4] != "Cijk" || words[5] != "Dijk")
    return std::nullopt;
  return {{a == 0 ? "N" : "T", b == 0 ? "N" : "T", a / 2, b / 2}};
}

inline DataType data_type_of(Reader& in, Value name) {
  const std::optional<DataType> type = parse_data_type(name.text());
  if (!type) in.reject("unknown data type '{}'", name.text());
  return type.value_or(DataType::none);
}

/// Rewrites Tensile's problem predicates as a stored condition on a GemmProblem.
class ConditionWriter {
 public:
  /// `is_fnuz` says that the device's 8-bit floats are FNUZ, whatever the file calls them.
  ConditionWriter(Dialect& dialect, Arena& arena, bool is_fnuz)
      : dialect_(dialect), in_(dialect.in()), arena_(arena), is_fnuz_(is_fnuz) {
    tests_.reserve(32);
  }

  void add(Value predicate) {
    const std::string_view type = in_.text(predicate, "type");
    if (!in_.ok()) return;
    const auto found = translations().find(type);
    if (found == translations().end()) return in_.reject("unknown predicate '{}'", type);
    const Reader::Place place(in_, type);
    const auto& [form, write, field] = found->second;
    dialect_.known_fields(predicate, {"type", "value", "index"});
    const Value index = predicate["index"];
    if ((form & no_value) != 0 && !predicate["value"].is_null()) in_.reject("takes no 'value'");
    // A GEMM has one size of each sort, which is both the first and the last.
    if ((form & indexed) == 0 && !index.is_null() && in_.as<std::int64_t>(index, "index") != 0 &&
        index.integer() != -1)
      in_.reject("'index' is {}, and must be 0 or -1", index.integer());
    if ((form & rocblas) != 0) dialect_.expect(GemmVendor::rocblas, "it");
    if ((form & hipblaslt) != 0) dialect_.expect(GemmVendor::hipblaslt, "it");
    dialect_.unverified |= (form & unverified) != 0;
    write(*this, field, predicate);
  }

  void never() { test("any of", arena_.list({})); }

  /// The type or types of a problem that one of the file's type names serves.
  Value types_named(Value name) { return served_by(data_type_of(in_, name)); }

  [[nodiscard]] Notes notes() const { return notes_; }

  Value finish() {
    if (high_precision_) write_high_precision(*high_precision_);
    if (others_.empty()) return tests_.empty() ? Value() : arena_.map(tests_);
    others_.insert(others_.begin(), arena_.map(tests_));
    return arena_.list(others_);
  }

 private:
  using Self = ConditionWriter;
  using Name = std::string_view;

  // What is true of a predicate, as bits.
  static constexpr unsigned plain = 0;
  static constexpr unsigned no_value = 1;
  static constexpr unsigned indexed = 2;
  static constexpr unsigned rocblas = 4;  // No other vendor has it, and so on.
  static constexpr unsigned hipblaslt = 8;
  static constexpr unsigned unverified = 16;  // Known from descriptions alone.

  struct Translation {
    unsigned form;
    void (*write)(Self& self, Name field, Value predicate);
    Name field = {};
  };

  /// hipBLASLt 6 takes both of HIP's names for FNUZ, and its logs use the plain one. rocBLAS's are
  /// always FNUZ, and its calls for them are gone, so nothing could be compared.
  Value served_by(DataType type) {
    if (type != DataType::f8 && type != DataType::bf8) return name_of(type);
    const Name fnuz = name_of(type == DataType::f8 ? DataType::f8_fnuz : DataType::bf8_fnuz);
    if (dialect_.is_rocblas()) return fnuz;
    return is_fnuz_ ? arena_.list({name_of(type), fnuz}) : name_of(type);
  }

  /// `none`, and the types that the names serve.
  Value none_or(Span<Value> names) {
    std::vector<Value> allowed{"none"};
    for (const Value& name : names) {
      const Value types = types_named(name);
      for (const Value& type : types.is_list() ? types.items() : Span<Value>(&types, 1))
        allowed.push_back(type);
    }
    return arena_.list(allowed);
  }

  void test(Name field, Value wanted) {
    const auto is_same = [&](const Member& other) { return same_text(other.key, field); };
    if (std::none_of(tests_.begin(), tests_.end(), is_same))
      return tests_.push_back({field, wanted});
    if (in_.claim(1, 256)) others_.push_back(arena_.map({{field, wanted}}));
  }
  void bound(Name field, Name kind, std::int64_t value) {
    test(field, arena_.map({{kind, value}}));
  }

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
      Self part(dialect_, arena_, is_fnuz_);
      part.add(predicate);
      if (part.notes() != Notes::none)
        in_.reject("'DeterministicMode' is known only as one of a solution's own tests");
      parts.push_back(part.finish());
    }
    test(key, arena_.list(parts));
  }

  /// Whether the compute type is wider than A's.
  void write_high_precision(bool is_wider) {
    if (dialect_.is_rocblas() && a_type_) {
      // rocBLAS has one wider type for each.
      const bool is_integer = a_type_ == DataType::i8 || a_type_ == DataType::i8x4;
      const DataType wider = is_integer ? DataType::i32 : DataType::f32;
      return test("compute_type", name_of(is_wider ? wider : *a_type_));
    }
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
    constexpr std::array<Name, 3> classes{"Any", "1", "-1"};
    const std::size_t wanted = self.in_.choice(predicate["value"], "value", classes);
    self.dialect_.unverified |= !self.dialect_.is_rocblas() || field != "beta" || wanted != 1;
    if (wanted != 0) wanted == 1 ? self.test(field, "one") : self.never();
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
    self.dialect_.expect(names.size() == 4 ? GemmVendor::rocblas : GemmVendor::hipblaslt,
                         "its number of types");
    self.dialect_.unverified |= names.size() == 6;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto both =
          i == 4 && names.size() == 5 ? parse_input_types(names[i].text()) : std::nullopt;
      const DataType first = both ? both->first : data_type_of(self.in_, names[i]);
      self.test(fields[i], self.served_by(first));
      if (both) self.test(fields[5], self.served_by(both->second));
      if (i == 0) self.a_type_ = first;
    }
    if (!self.dialect_.is_rocblas()) return;
    // Its files have no predicates for what its calls cannot ask.
    for (const Name field : {"bias_type", "activation", "e_type", "scale_ab", "scale_cd",
                             "scale_alpha_vec", "gradient", "amax_d", "grouped", "sparse",
                             "swizzle_a", "swizzle_b", "mx_block_a", "mx_block_b", "split_k"}) {
      self.test(field, 0);
    }
  }

  static void deterministic(Self& self, Name /*field*/, Value predicate) {
    if (self.number(predicate) != 0) return self.in_.reject("is known only with the value false");
    self.notes_ = Notes::nondeterministic;
    if (self.dialect_.is_rocblas()) self.test("atomics", 1);
  }

  static void set(Self& self, Name field, Value /*predicate*/) { self.test(field, 1); }

  /// For what only an internal variable of the library can refuse.
  template <const auto& Words>
  static void one_of(Self& self, Name /*field*/, Value predicate) {
    self.in_.choice(predicate["value"], "value", Words);
  }
  static constexpr std::array<Name, 3> languages{"Any", "Assembly", "Source"};
  static constexpr std::array<Name, 2> math_modes{"Float", "XFloat32"};
  static constexpr std::array<Name, 3> units{"Any", "MFMA", "VALU"};
  static constexpr std::array<Name, 3> activation_sets{"None", "Hipblaslt_all", "All"};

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

  Dialect& dialect_;
  Reader& in_;
  Arena& arena_;
  bool is_fnuz_;
  Notes notes_ = Notes::none;
  std::vector<Member> tests_;
  std::vector<Value> others_;  // Tests of a field that `tests_` already has.
  std::optional<DataType> a_type_;
  std::optional<bool> high_precision_;
};

inline auto ConditionWriter::translations() -> const std::unordered_map<Name, Translation>& {
  // clang-format off
  static const std::unordered_map<Name, Translation> table{
    {"TruePred", {no_value, always}},
    {"FalsePred", {no_value | unverified, [](Self& s, Name, Value) { s.never(); }}},
    {"And", {plain, [](Self& s, Name, Value p) { for (const Value& part : s.in_.list(p, "value")) s.add(part); }}},
    {"Or", {plain, [](Self& s, Name, Value p) { s.group("any of", s.in_.list(p, "value")); }}},
    {"Not", {plain, [](Self& s, Name, Value p) { s.group("none of", std::array{s.in_.map(p, "value")}); }}},

    // These only label a row.
    {"EqualityMatching", {no_value, always}}, {"RangeMatching", {no_value, always}}, {"PredictionMatching", {no_value | unverified, always}},
    {"GridBasedMatching", {no_value | unverified, always}}, {"FreeSizeMatching", {no_value, always}},

    {"CUEfficiency", {no_value, metric, "cu_efficiency"}},
    {"ExperimentalMLP", {no_value | unverified, metric, "mlp"}},
    {"ExperimentalStreamK", {no_value, metric, "stream_k"}},
    {"ExperimentalDTree", {no_value, [](Self& s, Name, Value) { s.never(); }}},
    {"ExperimentalGrid", {no_value | rocblas, [](Self& s, Name, Value) { s.never(); }}},
    {"Fp16AltImpl", {no_value | rocblas, set, "fp16_alt"}},
    {"Fp16AltImplRound", {no_value | rocblas, set, "fp16_alt_round"}},
    {"PersistentKernelCheck", {no_value | rocblas, always}},

    {"OperationIdentifierEqual", {plain, [](Self& s, Name, Value p) {
      const auto operation = operation_of(s.dialect_, s.word(p));
      if (!operation) return s.never();
      for (std::size_t i = 0; i < operation->size(); ++i) s.test(operation_fields[i], (*operation)[i]);
    }}},
    {"TypesEqual", {plain, types}},
    {"HighPrecisionAccumulate", {plain, [](Self& s, Name, Value p) { s.high_precision_ = s.number(p) != 0; }}},
    {"F32XdlMathOp", {plain, [](Self& s, Name, Value p) { s.test("xf32", s.in_.choice(p["value"], "value", math_modes)); }}},
    {"UseGradient", {hipblaslt, equal, "gradient"}},
    {"GroupedGemm", {hipblaslt, equal, "grouped"}},
    {"AmaxDCheck", {hipblaslt, equal, "amax_d"}},
    {"StridedBatched", {plain, equal, "strided_batched"}},
    {"Sparse", {hipblaslt, equal, "sparse"}},
    {"SwizzleTensorA", {hipblaslt, equal, "swizzle_a"}},
    {"SwizzleTensorB", {hipblaslt, equal, "swizzle_b"}},
    {"MXBlockA", {hipblaslt | unverified, equal, "mx_block_a"}},
    {"MXBlockB", {hipblaslt | unverified, equal, "mx_block_b"}},
    {"DataTypeMXSA", {hipblaslt | unverified, mx_scale, "mx_block_a"}},
    {"DataTypeMXSB", {hipblaslt | unverified, mx_scale, "mx_block_b"}},
    {"UseE", {hipblaslt, [](Self& s, Name, Value p) {
      s.number(p) == 0 ? s.test("e_type", "none") : s.bound("e_type", "at_least", 1);
    }}},
    {"DataTypeE", {hipblaslt, [](Self& s, Name, Value p) { s.test("e_type", s.none_or(std::array{s.in_.required(p, "value")})); }}},
    {"UseBias", {hipblaslt, [](Self& s, Name, Value p) { if (s.number(p) == 0) s.test("bias_type", "none"); }}},
    {"BiasDataTypeWhiteList", {hipblaslt, [](Self& s, Name, Value p) { s.test("bias_type", s.none_or(s.in_.list(p, "value"))); }}},
    {"BiasSrcWhiteList", {hipblaslt, [](Self& s, Name, Value p) {
      std::vector<Value> allowed;
      for (const Value& source : s.in_.list(p, "value")) allowed.emplace_back(s.in_.as<std::uint8_t>(source, "value"));
      s.if_used("bias_type", "bias_source", s.arena_.list(allowed));
    }}},
    {"Activation", {hipblaslt, [](Self& s, Name, Value p) {
      if (s.in_.choice(p["value"], "value", activation_sets) == 0) s.test("activation", "none");
    }}},
    {"ActivationEnumWhiteList", {hipblaslt, activations, "activation"}},
    {"ActivationComputeType", {hipblaslt, [](Self& s, Name, Value p) { s.if_used("activation", "compute_type", s.type(p)); }}},
    {"UseScaleAB", {hipblaslt, [](Self& s, Name, Value p) {
      if (s.word(p).empty()) return s.test("scale_ab", "none");
      s.test("scale_ab", s.arena_.list({"none", s.arena_.text(lowercase(s.word(p)))}));
    }}},
    {"UseScaleCD", {hipblaslt, [](Self& s, Name, Value p) { if (s.number(p) == 0) s.test("scale_cd", 0); }}},
    {"UseScaleAlphaVec", {hipblaslt, [](Self& s, Name, Value p) {
      std::vector<Value> allowed{0};
      for (const int directions : {1, 2, 3}) if ((directions & s.number(p)) != 0) allowed.emplace_back(directions);
      s.test("scale_alpha_vec", allowed.size() == 1 ? allowed[0] : s.arena_.list(allowed));
    }}},
    {"ActivationNoGuard", {hipblaslt, equal, "activation_no_guard"}},
    {"StochasticRounding", {rocblas, equal, "stochastic_rounding"}},
    {"DeterministicMode", {plain, deterministic}},
    {"UseGateResidual", {hipblaslt | unverified, unused}}, {"FusedGemmA2A", {hipblaslt | unverified, unused}},
    {"GateResidualDataTypeWhiteList", {hipblaslt | unverified, always}},
    {"KernelLanguageCompatible", {plain, one_of<languages>}},
    {"ArithmeticUnitCompatible", {plain, one_of<units>}},
    {"SupportDeviceUserArguments", {hipblaslt, [](Self& s, Name, Value p) { if (s.number(p) == 0) s.test("device_arguments", 0); }}},
    {"CEqualsD", {no_value, set, "c_is_d"}},
    {"BetaZero", {no_value | unverified, beta, "zero"}},
    {"BetaOne", {no_value | unverified, beta, "one"}},
    {"AlphaValue", {plain, scalar, "alpha"}},
    {"BetaValue", {plain, scalar, "beta"}},

    {"Free0SizeMultiple", {plain, multiple, "m"}},
    {"Free1SizeMultiple", {plain, multiple, "n"}},
    {"BoundSizeMultiple", {plain, multiple, "k"}},
    {"BatchSizeMultiple", {plain, multiple, "batch"}},
    {"SizeMultiple", {indexed, multiple}},
    {"LeadingFree0SizesGreaterOrEqual", {plain, at_least, "m"}},
    {"LeadingFree1SizesGreaterOrEqual", {plain, at_least, "n"}},
    {"BatchSizeEqual", {plain, equal, "batch"}},
    {"SizeEqual", {indexed, [](Self& s, Name, Value p) { equal(s, s.size("", p), p); }}},
    {"SizeGreaterThan", {indexed, [](Self& s, Name, Value p) {
      // An end of 2^63 or more arrives here negative.
      const std::int64_t end = s.number(p);
      end < 0 || end == std::numeric_limits<std::int64_t>::max() ? s.never() : s.bound(s.size("", p), "at_least", end + 1);
    }}},
    {"SizeLessThan", {indexed, [](Self& s, Name, Value p) { if (s.number(p) >= 0) s.bound(s.size("", p), "at_most", s.number(p) - 1); }}},
    {"SizeInRange", {indexed, [](Self& s, Name, Value p) {
      const Value range = s.in_.map(p, "value");
      s.dialect_.known_fields(range, {"min", "max"});
      s.bound(s.size("", p), "at_least", s.in_.number<std::int64_t>(range, "min", 0));
      // An end of 2^63 or more arrives here negative, and means that there is none.
      const auto end = s.in_.number<std::int64_t>(range, "max", -1);
      if (end >= 0) s.bound(s.size("", p), "at_most", end - 1);
    }}},
    {"MaxProblemSizeGreaterThan", {plain, [](Self& s, Name, Value p) {
      const Value small = s.arena_.map({{"at_most", s.number(p)}});
      s.test("none of", s.arena_.list({s.arena_.map({{"m", small}, {"n", small}, {"k", small}})}));
    }}},
    {"StrideAEqual", {indexed, stride, "lda"}}, {"StrideBEqual", {indexed, stride, "ldb"}},
    {"StrideCEqual", {indexed, stride, "ldc"}}, {"StrideDEqual", {indexed, stride, "ldd"}},
  };
  // clang-format on
  return table;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
