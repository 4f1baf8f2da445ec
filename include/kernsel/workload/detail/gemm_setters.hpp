#pragma once

#include <tuple>

#include <kernsel/formats/detail/field_cells.hpp>
#include <kernsel/workload/detail/gemm_draft.hpp>
#include <kernsel/workload/detail/gemm_words.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Reads the text of one column, flag or key into a draft.
using GemmSetter = Status (*)(GemmDraft&, std::string_view);

namespace setters {

template <class T, class Value>
Status assign(T& target, const Result<Value>& value) {
  if (!value) return fail(value.error());
  target = static_cast<T>(*value);
  return {};
}

inline Result<std::int64_t> count_in(std::string_view text) {
  auto value = whole_number(text);
  if (value && *value < 0) return fail(ErrorCode::bad_file, "{} is negative", *value);
  return value;
}

template <std::int64_t Most>
Result<std::int64_t> at_most(std::string_view text) {
  auto value = count_in(text);
  if (value && *value > Most) return fail(ErrorCode::bad_file, "{} is above {}", *value, Most);
  return value;
}

template <auto Member, auto Parse>
Status of_problem(GemmDraft& draft, std::string_view text) {
  return assign(draft.problem.*Member, Parse(text));
}

template <auto Member, auto Parse>
Status of_draft(GemmDraft& draft, std::string_view text) {
  return assign(draft.*Member, Parse(text));
}

inline Result<std::int64_t> label_in(std::string_view field, std::string_view text) {
  return field_value(gemm_schema().fields[*gemm_schema().position(field)], text);
}

inline Status bias_source(GemmDraft& draft, std::string_view text) {
  if (text == "d" || text == "D") return {};
  return assign(draft.problem.bias_source, label_in("bias_source", text));
}

inline Status metric(GemmDraft& draft, std::string_view text) {
  return assign(draft.problem.metric, label_in("metric", text));
}

inline Status scale_ab(GemmDraft& draft, std::string_view text) {
  return assign(draft.problem.scale_ab, label_in("scale_ab", text));
}

/// hipblaslt-bench's modes: 0 none, 1 or `s` scalar, 2 or `v` vector, above that blocks.
template <std::uint8_t GemmProblem::*Block>
Status scale_mode(GemmDraft& draft, std::string_view text) {
  static const Words<std::int64_t> words{{"0", 0},    {"1", 1},      {"false", 0},
                                         {"true", 1}, {"s", 1},      {"v", 2},
                                         {"none", 0}, {"scalar", 1}, {"vector", 2}};
  const std::int64_t* word = find_word(words, text);
  KERNSEL_ASSIGN(const auto mode, word != nullptr ? Result<std::int64_t>(*word) : count_in(text));
  if (mode <= 2) {
    draft.problem.scale_ab = std::max(draft.problem.scale_ab, static_cast<Scaling>(mode));
    return {};
  }
  for (const BlockScaleMode& known : block_scale_modes) {
    if (known.mode != mode) continue;
    if (std::exchange(draft.has_block_scales, true) && draft.problem.mx_scale_type != known.type) {
      return fail(ErrorCode::bad_file, "A and B have block scales of different types");
    }
    draft.problem.*Block = known.block;
    draft.problem.mx_scale_type = known.type;
    return {};
  }
  return fail(ErrorCode::bad_file, "the scale mode {} is not known", mode);
}

/// For what is known to leave selection as it is.
inline Status harmless(GemmDraft& /*draft*/, std::string_view /*text*/) { return {}; }

inline Status batch_mode(GemmDraft& draft, std::string_view text) {
  KERNSEL_ASSIGN(const bool by_pointers, flag_in(text));
  draft.problem.strided_batched &= !by_pointers;
  return {};
}

inline Status math_mode(GemmDraft& draft, std::string_view text) {
  const std::string word = lowercase(text);
  if (contains(word, "xf32") || contains(word, "default")) {
    draft.xf32_if_f32 = contains(word, "xf32");
    return {};
  }
  return assign(draft.xf32_if_f32, flag_in(text));
}

template <bool GemmProblem::*Transposed, bool GemmDraft::*IsC>
Status transpose(GemmDraft& draft, std::string_view text) {
  draft.*IsC = text == "C" || text == "c";
  return assign(draft.problem.*Transposed, transpose_in(text));
}

/// The bits of rocblas_gemm_flags. 8 only checks a solution's number.
inline Status rocblas_flags(GemmDraft& draft, std::string_view text) {
  KERNSEL_ASSIGN(const std::int64_t bits,
                 lowercase(text) == "none" ? Result<std::int64_t>(0) : at_most<0xFFFF>(text));
  if ((bits & 2) != 0) draft.problem.metric = Metric::cu_efficiency;
  draft.problem.fp16_alt |= (bits & 4) != 0;
  draft.problem.fp16_alt_round |= (bits & 16) != 0;
  draft.problem.stochastic_rounding |= (bits & 32) != 0;
  draft.unread_rocblas_flags = static_cast<std::uint32_t>(bits & ~62);
  return {};
}

inline Status deterministic(GemmDraft& draft, std::string_view text) {
  return assign(draft.limits.deterministic_only, flag_in(text));
}

inline Status atomics_mode(GemmDraft& draft, std::string_view text) {
  draft.limits.deterministic_only = text == "0" || contains(lowercase(text), "not_allowed");
  draft.problem.atomics = !draft.limits.deterministic_only;
  return {};
}

inline Status cu_budget(GemmDraft& draft, std::string_view text) {
  return assign(draft.limits.cu_budget, at_most<0xFFFF>(text));
}

/// rocblas-gemm-tune's `input_type`.
inline Status operand_types(GemmDraft& draft, std::string_view text) {
  KERNSEL_TRY(assign(draft.problem.a_type, type_in(text)));
  draft.problem.b_type = draft.problem.a_type;
  return {};
}

inline Status scale_c_or_d(GemmDraft& draft, std::string_view text) {
  KERNSEL_ASSIGN(const bool scaled, flag_in(text));
  draft.problem.scale_cd |= scaled;
  return {};
}

inline Status output_types(GemmDraft& draft, std::string_view text) {
  KERNSEL_TRY(assign(draft.problem.d_type, type_in(text)));
  draft.problem.c_type = draft.problem.d_type;
  return {};
}

inline Status input_types(GemmDraft& draft, std::string_view text) {
  if (const auto pair = parse_input_types(text)) {
    std::tie(draft.problem.input_a_type, draft.problem.input_b_type) = *pair;
    return {};
  }
  KERNSEL_TRY(assign(draft.problem.input_a_type, type_in(text)));
  draft.problem.input_b_type = draft.problem.input_a_type;
  return {};
}

/// Also `c_f32_r`, and the "fast" types such as `f32_bf16_r`, which name the multiplier's input.
inline Status compute_type(GemmDraft& draft, std::string_view text) {
  if (starts_with(text, "c_") || starts_with(text, "C_")) text.remove_prefix(2);
  if (!find_type(text)) {
    const std::string lower = lowercase(text);
    for (const std::string_view prefix : {"f32_fast_", "f32_"}) {
      if (!starts_with(lower, prefix)) continue;
      draft.problem.compute_type = DataType::f32;
      const std::string_view input = text.substr(prefix.size());
      const bool mixed =
          lower.find("f8bf8") != std::string::npos || lower.find("bf8f8") != std::string::npos;
      return mixed ? Status{} : input_types(draft, input);
    }
  }
  return assign(draft.problem.compute_type, type_in(text));
}

inline Status bias_type(GemmDraft& draft, std::string_view text) {
  if (text == "default") return {};
  const Status status = assign(draft.problem.bias_type, type_in(text));
  if (!status) draft.bias_type_error = status.error();
  return {};
}

inline Status auxiliary_type(GemmDraft& draft, std::string_view text) {
  draft.problem.e_type = find_type(text).value_or(DataType::none);
  if (!draft.auxiliary) draft.auxiliary = false;
  return {};
}

inline Status epilogue(GemmDraft& draft, std::string_view text) {
  KERNSEL_ASSIGN(const Epilogue parts, epilogue_in(text));
  if (parts.activation != Activation::none) draft.problem.activation = parts.activation;
  if (parts.source != BiasSource::d) draft.problem.bias_source = parts.source;
  draft.problem.gradient |= parts.gradient;
  draft.bias = parts.bias;
  draft.auxiliary = parts.auxiliary;
  return {};
}

inline Status workspace(GemmDraft& draft, std::string_view text) {
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, draft.limits.workspace);
  if (parsed.ec == std::errc() && parsed.ptr == end) return {};
  draft.limits.workspace = Limits::unlimited;
  return lowercase(text) == "unlimited" ? Status{} : assign(draft.limits.workspace, count_in(text));
}

inline Status alignment(GemmDraft& draft, std::string_view text) {
  KERNSEL_ASSIGN(const std::int64_t bytes, count_in(text));
  if (bytes == 0 || (bytes & (bytes - 1)) != 0) {
    return fail(ErrorCode::bad_file, "{} is not a power of two", bytes);
  }
  draft.limits.alignment =
      static_cast<std::uint32_t>(std::min<std::int64_t>(bytes, Limits::full_alignment));
  return {};
}

// What a file says of its winner never spoils the problem, so these cannot fail.

inline Status index(GemmDraft& draft, std::string_view text) {
  if (const auto value = whole_number(text)) draft.winner.index = *value;
  return {};
}

inline Status solution_name(GemmDraft& draft, std::string_view text) {
  if (text != "None" && text != "nan") draft.winner.name = text;
  return {};
}

inline Status name_of_kernel(GemmDraft& draft, std::string_view text) {
  return draft.winner.name.empty() ? solution_name(draft, text) : Status{};
}

inline Status winner_split_k(GemmDraft& draft, std::string_view text) {
  if (const auto value = whole_number(text)) draft.winner.knobs.push_back({"splitK", *value});
  return {};
}

inline Status backend(GemmDraft& draft, std::string_view text) {
  draft.winner.backend = lowercase(text);
  return {};
}

inline Status time_us(GemmDraft& draft, std::string_view text) {
  std::string pointed(text);
  std::replace(pointed.begin(), pointed.end(), ',', '.');
  const double time = parse_real(pointed).value_or(0);
  draft.winner.time_us = std::isfinite(time) && time > 0 ? time : 0;
  return {};
}

inline Status architecture(GemmDraft& draft, std::string_view text) {
  draft.winner.architecture = text;
  return {};
}

inline Status cu_count(GemmDraft& draft, std::string_view text) {
  draft.winner.cu_count = static_cast<std::uint32_t>(at_most<65535>(text).value_or(0));
  return {};
}

/// Transformer Engine has one name for both encodings of 8-bit floats; 904 is gfx94x.
inline Status capability(GemmDraft& draft, std::string_view text) {
  draft.fnuz = whole_number(text).value_or(0) == 904;
  if (!draft.engine_scale_mode) draft.engine_scale_mode = 0;
  return {};
}

}  // namespace setters
}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
