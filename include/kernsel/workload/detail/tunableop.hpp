#pragma once

#include <kernsel/workload/detail/bench_log.hpp>

// The rows of PyTorch's TunableOp: `operator,signature[,winner,milliseconds]`.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::string_view tunableop_mark = "tunableop_";

/// Takes a type off the front of pieces that were split at `_`, which some type names hold too.
inline Result<DataType> take_type(std::string_view& rest) {
  std::optional<DataType> type;
  std::size_t length = 0;
  for (std::size_t end = 0, pieces = 0; pieces < 3 && end < rest.size(); ++pieces) {
    end = std::min(rest.find('_', end + 1), rest.size());
    if (const auto longer = find_type(rest.substr(0, end))) {
      type = longer;
      length = end;
    }
  }
  if (!type) return type_in(rest.substr(0, rest.rfind('_')));
  rest.remove_prefix(std::min(length + 1, rest.size()));
  return *type;
}

inline Status read_tunableop_operator(std::string_view name, GemmDraft& draft) {
  const std::string lower = lowercase(name);
  const std::size_t mark = std::min(lower.find(tunableop_mark), lower.size());
  const std::string family = lower.substr(0, mark);
  const bool scaled = family == "scaledgemm";
  if (mark == lower.size() ||
      !(scaled || family == "gemm" || family == "gemmandbias" || family == "gemmstridedbatched")) {
    return fail(ErrorCode::bad_file, "{} is not a GEMM operator of TunableOp", shown(name));
  }
  std::string_view types = name.substr(mark + tunableop_mark.size());
  KERNSEL_ASSIGN(draft.problem.a_type, take_type(types));
  if (scaled) {
    KERNSEL_ASSIGN(draft.problem.b_type, take_type(types));
    KERNSEL_ASSIGN(draft.problem.d_type, take_type(types));
    draft.problem.scale_ab = Scaling::scalar;
  }
  if (family == "gemmandbias") draft.bias = true;
  return {};
}

/// `tn_200_100_20[_B_3][_ld_20_20_200][_rw_1][_bias_Half]`
inline Status read_tunableop_signature(std::string_view signature, GemmDraft& draft) {
  std::string_view rest = signature;
  const auto take = [&] {
    const std::string_view piece = rest.substr(0, rest.find('_'));
    rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
    return piece;
  };
  const auto take_each = [&](std::initializer_list<std::string_view> names) -> Status {
    for (const std::string_view name : names) {
      const std::string_view piece = take();
      if (piece.empty()) return fail(ErrorCode::bad_file, "{} lacks {}", shown(signature), name);
      KERNSEL_TRY(set_named(draft, name, piece));
    }
    return {};
  };
  const std::string_view transposes = take();
  if (transposes.size() != 2) {
    return fail(ErrorCode::bad_file, "{} is not a signature like tn_200_100_20", shown(signature));
  }
  KERNSEL_TRY(set_named(draft, "trans_a", transposes.substr(0, 1)));
  KERNSEL_TRY(set_named(draft, "trans_b", transposes.substr(1)));
  KERNSEL_TRY(take_each({"m", "n", "k"}));
  while (!rest.empty()) {
    const std::string tag = lowercase(take());
    if (tag == "b") {
      KERNSEL_TRY(take_each({"batch"}));
    } else if (tag == "ld") {
      KERNSEL_TRY(take_each({"lda", "ldb", "ldc"}));
    } else if (tag == "rw") {
      KERNSEL_ASSIGN(const bool row_wise, flag_in(take()));
      if (row_wise) draft.problem.scale_ab = Scaling::vector;
    } else if (tag == "bias") {
      KERNSEL_ASSIGN(draft.problem.bias_type, take_type(rest));
    } else {
      return fail(ErrorCode::bad_file, "{} has the unknown part {}", shown(signature), shown(tag));
    }
  }
  return {};
}

/// `Default`, `Gemm_Hipblaslt_12`, `Gemm_Hipblaslt_TN_12` or `Gemm_Rocblas_-12`
inline RecordedSolution tunableop_winner(std::string_view name, std::string milliseconds) {
  const std::vector<std::string_view> pieces = split(name, '_');
  RecordedSolution winner;
  winner.backend = lowercase(pieces[pieces.size() > 2 ? 1 : 0]);
  winner.index = parse_integer(pieces.back());
  std::replace(milliseconds.begin(), milliseconds.end(), ',', '.');
  const double time_us = parse_real(milliseconds).value_or(0) * 1000;
  if (std::isfinite(time_us) && time_us > 0) winner.time_us = time_us;
  return winner;
}

/// The cells of a line that starts as TunableOp's lines do; none for any other line.
inline std::vector<std::string> tunableop_cells(std::string_view line) {
  const std::size_t end = line.find_first_of(",;\t");
  const std::string first = lowercase(line.substr(0, std::min<std::size_t>(end, 128)));
  const std::string_view word = trimmed(std::string_view(first).substr(starts_with(first, "\"")));
  const std::size_t mark = word.find(tunableop_mark);
  const bool ours = starts_with(word, "validator") ||
                    (mark != std::string_view::npos && mark > 0 &&
                     word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") >= mark);
  if (!ours) return {};
  CellSplitter splitter(end == std::string_view::npos ? ',' : line[end]);
  if (!splitter.split(line)) return {std::string(line), ""};
  std::vector<std::string> cells(std::max<std::size_t>(splitter.size(), 2));
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = trimmed(splitter[i]);
  while (cells.size() > 2 && cells.back().empty()) cells.pop_back();
  return cells;
}

inline LoggedRows read_tunableop_row(std::vector<std::string> cells) {
  GemmDraft draft;
  KERNSEL_TRY(read_tunableop_operator(cells[0], draft));
  KERNSEL_TRY(read_tunableop_signature(cells[1], draft));
  KERNSEL_ASSIGN(auto row, draft.finish(DataType::f32, Layout::blas));
  if (cells.size() > 2) row.winner = tunableop_winner(cells[2], cells.size() > 3 ? cells[3] : "");
  row.tunableop_cells = std::move(cells);
  return std::vector<WorkloadRow>{std::move(row)};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
