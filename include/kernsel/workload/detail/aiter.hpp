#pragma once

#include <kernsel/workload/detail/bench_log.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What the name of one of aiter's tables or kernels, such as `a8w8_blockscale_tuned_gemm.csv`,
/// says about its GEMMs. Many tables have no column for any of it.
class AiterFamily {
 public:
  AiterFamily() = default;

  explicit AiterFamily(std::string_view name) {
    using T = DataType;
    constexpr std::array<std::pair<std::string_view, T>, 7> types{{{"a8w8", T::f8},
                                                                   {"a4w4", T::f4},
                                                                   {"a6w6", T::f6},
                                                                   {"fp8gemm", T::f8},
                                                                   {"f4gemm", T::f4},
                                                                   {"i8gemm", T::i8},
                                                                   {"bf16", T::bf16}}};
    const std::string lower = lowercase(name.substr(name.find_last_of("/\\") + 1));
    for (const auto& [word, type] : types) {
      if (type_ != T::none || !contains(lower, word)) continue;
      type_ = type;
      word_ = word;
    }
    has_blocks_ = contains(lower, "blockscale");
    has_mx_blocks_ = bits_of(type_) < 8 || contains(lower, "mxscale") || contains(lower, "mxfp8");
    is_shuffled_ = contains(lower, "preshuffle");
  }

  [[nodiscard]] bool empty() const { return type_ == DataType::none; }

  /// The row's own columns, and then the caller's type, come before the name.
  void complete(GemmDraft& draft, const WorkloadOptions& options, FileNotes& notes) const {
    if (empty()) return;
    if (!draft.names_a_type() && options.type == DataType::f32 && !options.type_is_known) {
      draft.weight_type = type_;
      draft.fnuz = starts_with(draft.winner.architecture, "gfx94");
      notes.once(
          Severity::warning,
          fmt::format("no type is named, so {} is taken from the word '{}'; --type says otherwise",
                      name_of(type_), word_));
    }
    GemmProblem& gemm = draft.problem;
    gemm.swizzle_a |= is_shuffled_;
    if (bits_of(type_) > 8) return;
    if (has_mx_blocks_ || has_blocks_) {
      gemm.mx_block_a = gemm.mx_block_b = has_mx_blocks_ ? 32 : 128;
      gemm.mx_scale_type = has_mx_blocks_ ? DataType::e8 : DataType::f32;
    } else {
      gemm.scale_ab = Scaling::vector;
    }
  }

 private:
  DataType type_ = DataType::none;
  std::string_view word_;
  bool has_blocks_ = false;
  bool has_mx_blocks_ = false;
  bool is_shuffled_ = false;
};

inline constexpr std::string_view aiter_miss_mark = "not found tuned config";

/// The line from its sizes on, if it says that aiter found no tuned kernel for a GEMM.
inline std::string_view aiter_miss(std::string_view line) {
  constexpr std::string_view start = "shape is ";
  const std::size_t at = line.find(start);
  if (at == line.npos || !contains(line.substr(at), aiter_miss_mark)) return {};
  return line.substr(at + start.size());
}

/// `M:40, N:3584, K:1792 dtype='torch.bfloat16', not found tuned config in FILE, ...`
inline LoggedRows read_aiter_miss(std::string_view text, const WorkloadOptions& options,
                                  FileNotes& notes) {
  const std::size_t mark = std::min(text.find(aiter_miss_mark), text.size());
  const std::vector<std::string_view> words = words_in(text.substr(0, mark), " \t,:='\"");
  if (words.size() % 2 != 0) {
    return fail(ErrorCode::bad_file, "{} is not a list like M:1, N:2, K:3",
                shown(text.substr(0, mark)));
  }
  GemmDraft draft;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (gemm_setter(words[i]) == nullptr) note_unknown(notes, "key", words[i]);
    KERNSEL_TRY(set_named(draft, words[i], words[i + 1]));
  }
  for (const std::string_view word : words_in(text.substr(mark), " ,")) {
    if (ends_with(word, ".csv")) AiterFamily(word).complete(draft, options, notes);
  }
  KERNSEL_ASSIGN(auto row, draft.finish(options, Layout::row_major, notes));
  return std::vector<WorkloadRow>{std::move(row)};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
