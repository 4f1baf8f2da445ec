#pragma once

#include <array>
#include <string_view>
#include <unordered_map>

#include <kernsel/formats/detail/cells.hpp>
#include <kernsel/gemm/problem.hpp>

// How hipBLASLt, rocBLAS, PyTorch and Transformer Engine spell the parts of a GEMM.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class Value>
using Words = std::unordered_map<std::string_view, Value>;

/// Looks a word up as `column_key` spells it, without allocating: logs have millions of them.
template <class Value>
const Value* find_word(const Words<Value>& words, std::string_view word) {
  std::array<char, 32> key;
  if (word.size() > key.size()) return nullptr;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const char letter = word[i] == ' ' || word[i] == '-' ? '_' : word[i];
    key[i] = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  const auto found = words.find({key.data(), word.size()});
  return found == words.end() ? nullptr : &found->second;
}

inline const Words<DataType>& type_words() {
  static const Words<DataType> words = [] {
    using T = DataType;
    // clang-format off
    Words<DataType> all{
        {"_", T::none},
        {"x", T::xf32}, {"h", T::f16}, {"s", T::f32}, {"d", T::f64}, {"c", T::c32}, {"z", T::c64},
        {"fp16", T::f16}, {"fp32", T::f32}, {"fp64", T::f64}, {"fp8", T::f8}, {"fp4", T::f4},
        {"float16", T::f16}, {"float32", T::f32}, {"float64", T::f64}, {"tf32", T::xf32},
        {"f32_c", T::c32}, {"f64_c", T::c64}, {"complex64", T::c32}, {"complex128", T::c64},
        {"c10::complex<float>", T::c32}, {"c10::complex<double>", T::c64},
        {"float8e4m3", T::f8}, {"float8_e4m3fn", T::f8}, {"float8_e4m3fnuz", T::f8_fnuz},
        {"float8e5m2", T::bf8}, {"float8_e5m2", T::bf8}, {"float8_e5m2fnuz", T::bf8_fnuz},
        {"float8_e8m0fnu", T::e8}, {"float4e2m1", T::f4}, {"float4_e2m1fn_x2", T::f4}};
    // clang-format on
    for (std::size_t i = 0; i < data_type_names.size(); ++i) {
      all.emplace(data_type_names[i], static_cast<DataType>(i));
      all.emplace(tensile_type_names[i], static_cast<DataType>(i));
    }
    return all;
  }();
  return words;
}

/// `bf16`, `BFloat16`, `bf16_r`, `torch.bfloat16` and the like.
inline std::optional<DataType> find_type(std::string_view text) {
  if (ends_with(text, "_r") || ends_with(text, "_R")) text.remove_suffix(2);
  if (text.size() > 6 && text[5] == '.' && lowercase(text.substr(0, 5)) == "torch") {
    text.remove_prefix(6);
  }
  const DataType* type = find_word(type_words(), text);
  return type == nullptr ? std::nullopt : std::optional(*type);
}

inline Result<DataType> type_in(std::string_view text) {
  if (const auto type = find_type(text)) return *type;
  return fail(ErrorCode::bad_file, "{} is not a type such as f32, f16, bf16, f8 or i8{}",
              shown(text), did_you_mean(text, data_type_names));
}

inline Result<bool> flag_in(std::string_view text) {
  static const Words<bool> words{{"0", false},     {"1", true},    {"0.0", false}, {"1.0", true},
                                 {"false", false}, {"true", true}, {"no", false},  {"yes", true}};
  if (const bool* flag = find_word(words, text)) return *flag;
  return fail(ErrorCode::bad_file, "{} is none of 0, 1, false, true", shown(text));
}

/// The conjugate transpose, C, is a transpose too.
inline Result<bool> transpose_in(std::string_view text) {
  if (text == "N" || text == "n") return false;
  if (text == "T" || text == "t" || text == "C" || text == "c") return true;
  if (const auto flag = flag_in(text)) return *flag;
  return fail(ErrorCode::bad_file, "{} is neither N nor T", shown(text));
}

/// rocBLAS prints a complex number as `(1: 0)` or `(1,0)`.
inline Result<Scalar> scalar_in(std::string_view text) {
  const auto scalar_of = [](double value) {
    return value == 0 ? Scalar::zero : value == 1 ? Scalar::one : Scalar::other;
  };
  if (const auto value = parse_real(text)) return scalar_of(*value);
  if (const auto parts = words_in(text, "(:,) "); parts.size() == 2 && text[0] == '(') {
    const auto real = parse_real(parts[0]);
    const auto imaginary = parse_real(parts[1]);
    if (real && imaginary) return *imaginary == 0 ? scalar_of(*real) : Scalar::other;
  }
  static const Words<Scalar> words{
      {"zero", Scalar::zero}, {"one", Scalar::one}, {"other", Scalar::other}};
  if (const Scalar* scalar = find_word(words, text)) return *scalar;
  return fail(ErrorCode::bad_file, "{} is not a number", shown(text));
}

inline Result<Activation> activation_in(std::string_view text) {
  static const Words<Activation> words = [] {
    Words<Activation> all{{"swish", Activation::silu}};  // hipBLASLt's name for it
    for (std::size_t i = 0; i < activation_names.size(); ++i) {
      all.emplace(activation_names[i], static_cast<Activation>(i));
    }
    return all;
  }();
  if (const Activation* activation = find_word(words, text)) return *activation;
  return fail(ErrorCode::bad_file, "{} is none of {}", shown(text), join(activation_names, ", "));
}

struct Epilogue {
  Activation activation = Activation::none;
  bool bias = false;
  bool auxiliary = false;
  bool gradient = false;
  BiasSource source = BiasSource::d;
};

/// The names of hipblasLtEpilogue_t, with or without their underscores.
inline Result<Epilogue> epilogue_in(std::string_view text) {
  std::string letters = column_key(text);
  letters.erase(std::remove(letters.begin(), letters.end(), '_'), letters.end());
  std::string_view rest = letters;
  const auto take = [&](std::string_view word) {
    const bool found = starts_with(rest, word);
    if (found) rest.remove_prefix(word.size());
    return found;
  };
  Epilogue epilogue;
  take("hipblasltepilogue");
  for (const char* name :
       {"none", "relu", "gelu", "dgelu", "drelu", "sigmoid", "swish", "silu", "clamp"}) {
    if (!take(name)) continue;
    epilogue.activation = *activation_in(name);
    epilogue.gradient = name[0] == 'd';
    break;
  }
  epilogue.auxiliary = take("aux") || epilogue.gradient;
  epilogue.bias = take("bias");
  if (take("bgrad")) {
    epilogue.bias = epilogue.gradient = true;
    epilogue.source = take("a") ? BiasSource::a : take("b") ? BiasSource::b : BiasSource::d;
  }
  if (rest.empty() || rest == "default" || rest == "ext") return epilogue;
  return fail(ErrorCode::bad_file,
              "{} is not an epilogue such as none, bias, relu, gelu, relu_bias or gelu_bias",
              shown(text));
}

/// A value of hipblaslt-bench's `--scaleA` above 2.
struct BlockScaleMode {
  std::int64_t mode;
  std::uint8_t block;
  DataType type;
};

inline constexpr std::array<BlockScaleMode, 7> block_scale_modes{
    {{3, 32, DataType::e8},
     {4, 16, DataType::e8},
     {5, 32, DataType::f8},
     {6, 16, DataType::f8},
     {7, 32, DataType::e5m3},
     {8, 16, DataType::e5m3},
     {1001, 32, DataType::e8_swizzled}}};

/// The spelling of hipblaslt-bench and of override files.
inline std::string bench_name(DataType type) {
  if (type == DataType::c32 || type == DataType::c64) {
    return type == DataType::c32 ? "f32_c" : "f64_c";
  }
  return std::string(name_of(type)) + "_r";
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
