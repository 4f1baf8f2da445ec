#pragma once

#include <kernsel/workload/detail/bench_output.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Gathers the blocks that PyTorch's Inductor prints under max-autotune:
///
///     AUTOTUNE mm(48x1792, 1792x3584)
///     strides: [1792, 1], [1, 1792]
///     dtypes: torch.bfloat16, torch.bfloat16
///       triton_mm_3 0.0280 ms 75.0% BLOCK_K=64, num_warps=4
class InductorLog {
 public:
  InductorLog(const WorkloadOptions& options, FileNotes& notes, BenchOutput::Visit visit)
      : options_(options), notes_(notes), visit_(std::move(visit)) {}

  /// False for a line of other output.
  bool read(std::string_view line) {
    if (const std::size_t at = line.find("AUTOTUNE "); at != line.npos) {
      finish();
      return start(line.substr(at + 9));
    }
    if (!block_) return false;
    if (const std::size_t at = line.find("strides: ["); at != line.npos) {
      for (const std::string_view list : words_in(line.substr(at + 9), "[")) {
        block_->strides.push_back(numbers_in(list, ", ]"));
      }
    } else if (const std::size_t types = line.find("dtypes: "); types != line.npos) {
      for (const std::string_view type : words_in(line.substr(types + 8), ", "))
        block_->types.emplace_back(type);
    } else {
      return read_timing(line);
    }
    return true;
  }

  void finish() {
    if (!block_) return;
    const std::size_t line = std::exchange(notes_.line, block_->line);
    auto row = row_of(*block_);
    block_.reset();
    visit_(row ? std::move(row) : notes_.failure(row.error().message()));
    notes_.line = line;
  }

 private:
  using Numbers = std::vector<std::int64_t>;

  struct Block {
    std::size_t line;
    std::string operation;
    std::vector<Numbers> shapes = {};
    std::vector<Numbers> strides = {};
    std::vector<std::string> types = {};
    std::vector<RecordedSolution> timed = {};
    bool allows_tf32 = false;
  };

  /// A symbolic size is -1.
  static Numbers numbers_in(std::string_view text, std::string_view separators) {
    Numbers numbers;
    for (const std::string_view word : words_in(text, separators))
      numbers.push_back(parse_integer(word).value_or(-1));
    return numbers;
  }

  bool start(std::string_view text) {
    const std::size_t open = text.find('(');
    if (open == text.npos || contains(text.substr(0, open), " ")) return false;
    block_ = {notes_.line, std::string(text.substr(0, open))};
    for (const std::string_view shape :
         split(text.substr(open + 1, text.find(')') - open - 1), ',')) {
      block_->shapes.push_back(numbers_in(shape, "x "));
    }
    return true;
  }

  bool read_timing(std::string_view line) {
    const std::vector<std::string_view> words = words_in(line, " \t,");
    std::size_t unit = 2;
    while (unit + 1 < words.size() && !(words[unit] == "ms" && ends_with(words[unit + 1], "%")))
      ++unit;
    const bool is_timing = unit + 1 < words.size() && parse_real(words[unit - 1]);
    if (is_timing) {
      RecordedSolution& solution = block_->timed.emplace_back();
      solution.backend = "inductor";
      solution.name = words[unit - 2];
      const double time_us = *parse_real(words[unit - 1]) * 1000;
      solution.time_us = std::isfinite(time_us) && time_us > 0 ? time_us : 0;
    } else if (block_->timed.empty() || last_line_ + 1 != notes_.line ||
               !std::all_of(words.begin(), words.end(),
                            [](auto word) { return contains(word, "="); })) {
      return false;
    }
    last_line_ = notes_.line;
    for (std::size_t i = is_timing ? unit + 2 : 0; i < words.size(); ++i) add_knob(words[i]);
    return true;
  }

  void add_knob(std::string_view word) {
    const std::size_t equals = word.find('=');
    if (equals == word.npos) return;
    const std::string_view knob = word.substr(0, equals);
    const std::string_view value = word.substr(equals + 1);
    block_->allows_tf32 |= knob == "ALLOW_TF32" && contains(value, "True");
    // These follow from the problem, and would give one solution several names.
    if (is_among(knob, "EVEN_K ACC_TYPE ALLOW_TF32 B_PROLOGUE_CAST_TYPE USE_FAST_ACCUM")) return;
    RecordedSolution& solution = block_->timed.back();
    // The number in `triton_mm_3` counts the kernels of a run, so only the knobs say which it is.
    const std::size_t counter = solution.name.rfind('_');
    if (solution.knobs.empty() && counter != word.npos &&
        parse_integer(solution.name.substr(counter + 1))) {
      solution.name.resize(counter);
    }
    solution.knobs.push_back({std::string(knob), KnobValue::parse(value, KnobType::integer)});
  }

  /// Row-major X W is, in BLAS, W^T X^T: the second operand is A.
  Result<std::optional<WorkloadRow>> row_of(Block& block) {
    const bool adds = is_among(block.operation, "addmm baddbmm");
    const bool is_scaled = is_among(block.operation, "scaled_mm _scaled_mm");
    if (!adds && !is_scaled && !is_among(block.operation, "mm bmm int_mm _int_mm"))
      return std::nullopt;
    const std::size_t x = adds && block.shapes.size() > 2 ? 1 : 0;
    const std::size_t w = x + 1;
    const std::size_t rank = contains(block.operation, "bmm") ? 3 : 2;
    const auto is_matrix = [&](const std::vector<Numbers>& all, std::size_t i) {
      return i < all.size() && all[i].size() == rank &&
             *std::min_element(all[i].begin(), all[i].end()) >= 0;
    };
    if (!is_matrix(block.shapes, x) || !is_matrix(block.shapes, w) ||
        block.shapes[x].back() != block.shapes[w][rank - 2]) {
      return fail(ErrorCode::bad_file, "the shapes are not those of a product of matrices");
    }
    GemmDraft draft;
    GemmProblem& gemm = draft.problem;
    gemm.m = block.shapes[w].back();
    gemm.n = block.shapes[x][rank - 2];
    gemm.k = block.shapes[x].back();
    gemm.batch = rank == 3 ? block.shapes[x][0] : 1;
    const bool has_strides = is_matrix(block.strides, x) && is_matrix(block.strides, w);
    if (has_strides) {
      std::tie(gemm.trans_a, gemm.lda) = layout_of(block.strides[w], gemm.m, gemm.k);
      std::tie(gemm.trans_b, gemm.ldb) = layout_of(block.strides[x], gemm.k, gemm.n);
    } else {
      notes_.once(Severity::warning,
                  "there are no strides, so both matrices are taken as contiguous: NN");
    }
    const bool adds_a_matrix =
        adds &&
        (rank == 3 || (has_strides && block.strides[0].size() == 2 && block.strides[0][0] != 0));
    gemm.beta = adds_a_matrix ? Scalar::one : Scalar::zero;
    draft.bias = (adds && !adds_a_matrix) || (is_scaled && block.shapes.size() > 4);
    draft.xf32_if_f32 = block.allows_tf32;
    if (block.types.size() > w) {
      KERNSEL_ASSIGN(gemm.a_type, type_in(block.types[w]));
      KERNSEL_ASSIGN(gemm.b_type, type_in(block.types[x]));
    }
    if (contains(block.operation, "int_mm")) {
      draft.precision = DataType::i8;
      gemm.d_type = DataType::i32;
    }
    if (is_scaled) {
      const bool by_rows =
          block.shapes.size() > 3 && !block.shapes[3].empty() && block.shapes[3].back() > 1;
      gemm.scale_ab = by_rows ? Scaling::vector : Scaling::scalar;
      gemm.d_type = DataType::bf16;
      notes_.once(Severity::warning, "the output's type is not printed, so bf16 is assumed");
    }
    KERNSEL_ASSIGN(WorkloadRow row, draft.finish(options_, Layout::blas, notes_));
    row.line = block.line;
    row.timed = std::move(block.timed);
    if (!row.timed.empty()) row.winner = row.timed.front();  // They are printed fastest first.
    return row;
  }

  /// Whether BLAS transposes a tensor that it sees as `rows` x `columns`, and its leading
  /// dimension.
  static std::pair<bool, std::int64_t> layout_of(const Numbers& strides, std::int64_t rows,
                                                 std::int64_t columns) {
    const std::int64_t outer = strides[strides.size() - 2];
    const bool transposed = strides.back() != 1 && outer == 1;
    return {transposed, transposed ? std::max(strides.back(), columns) : std::max(outer, rows)};
  }

  const WorkloadOptions& options_;
  FileNotes& notes_;
  BenchOutput::Visit visit_;
  std::optional<Block> block_;
  std::size_t last_line_ = 0;  ///< Of a timing, whose knobs may be wrapped onto the next.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
