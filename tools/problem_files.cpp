#include "problem_files.hpp"

#include <kernsel/workload/detail/gemm_words.hpp>
#include <kernsel/workload/workload.hpp>

#include "output.hpp"

namespace kernsel::tool {

const char* const problem_files_help =
    "Problem files are told apart by their content and may be gzipped; - is standard input:\n"
    "  TunableOp results and untuned files; hipblaslt-bench and rocblas-bench logs, also mixed\n"
    "  with other output; their YAML profiles and their own output; hipBLASLt override files;\n"
    "  Transformer Engine's cache; aiter's and vLLM's tables; aiter's and Inductor's messages;\n"
    "  MIOpenDriver commands; and CSV with a header.\n"
    "A CSV of GEMMs needs the columns m, n and k. The others, with their defaults:\n"
    "  trans_a N, trans_b N, batch 1, lda ldb ldc ldd dense, a_type f32, b_type and d_type as A,\n"
    "  c_type as D, compute_type f32 (i32 for i8, f64 for f64), epilogue none, beta 1,\n"
    "  workspace unlimited, calls 1. Any other field of GemmProblem may be a column too.\n"
    "For a library of another problem type, the columns are that type's fields.\n";

void ProblemFiles::add_arguments(std::vector<Argument>& arguments, const std::string& name,
                                 bool needed) {
  arguments.push_back({name, &paths, "Tables, logs, profiles or tuning files", needed});
  arguments.push_back(
      {"--layout",
       &layout,
       "What M,N,K mean where no column says: row-major is y[M,N] = x[M,K] W[N,K]^T",
       false,
       {"row-major", "blas"}});
  arguments.push_back(
      {"--type", &type, "The element type of GEMMs whose file names none; default f32"});
}

Result<WorkloadOptions> ProblemFiles::options() const {
  WorkloadOptions options;
  if (!layout.empty()) options.layout = layout == "blas" ? Layout::blas : Layout::row_major;
  options.type_is_known = !type.empty();
  const auto parsed = detail::type_in(type.empty() ? "f32" : type);
  if (!parsed) return fail(parsed.error().at("--type"));
  options.type = *parsed;
  options.vendor = vendor;
  options.logger = [](Severity, std::string_view text) { say(text); };
  return options;
}

Result<std::vector<ListedProblem<AnyProblem>>> ProblemFiles::rows(const Schema& schema) const {
  KERNSEL_ASSIGN(const WorkloadOptions reading, options());
  std::vector<ListedProblem<AnyProblem>> all;
  for (const std::string& path : paths) {
    KERNSEL_ASSIGN(auto some, read_problem_list(schema, path, reading));
    std::move(some.begin(), some.end(), std::back_inserter(all));
  }
  return all;
}

Result<Request<AnyProblem>> ProblemFiles::request(
    const Schema& schema, const std::vector<detail::NamedCell>& cells) const {
  KERNSEL_ASSIGN(const WorkloadOptions reading, options());
  return detail::problem_request(schema, cells, reading);
}

}  // namespace kernsel::tool
