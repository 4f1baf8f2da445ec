#pragma once

#include <array>

#include "problem_files.hpp"

namespace kernsel::tool {

template <class Problem>
Request<Problem> typed(const Request<AnyProblem>& request) {
  return {from_any<Problem>(request.problem), request.limits};
}

/// The problems of `select` and `explain`: the rows of files, or one problem given by flags.
class ProblemFlags {
 public:
  void add_arguments(std::vector<Argument>& arguments) {
    files_.add_arguments(arguments, "PROBLEMS", false);
    for (std::size_t i = 0; i < flags.size(); ++i) {
      arguments.push_back({flags[i].names, &values_[i], flags[i].help});
    }
    arguments.push_back({"--set", &others_, "Any other column, as NAME=VALUE"});
  }

  [[nodiscard]] Result<std::vector<ListedProblem<AnyProblem>>> rows(
      const Schema& schema, GemmVendor vendor = GemmVendor::none) const {
    std::vector<detail::NamedCell> cells;
    for (std::size_t i = 0; i < flags.size(); ++i) {
      if (!values_[i].empty()) cells.emplace_back(flags[i].column, values_[i]);
    }
    for (const std::string& other : others_) {
      const std::size_t sign = other.find('=');
      if (sign == std::string::npos) {
        return fail(ErrorCode::invalid_value, "--set takes NAME=VALUE, not '{}'", other);
      }
      cells.emplace_back(other.substr(0, sign), other.substr(sign + 1));
    }
    if (cells.empty() == files_.paths.empty()) {
      return fail(
          ErrorCode::invalid_value,
          "give either a file of problems or one problem by flags, such as -m 64 -n 64 -k 64");
    }
    ProblemFiles files = files_;
    files.vendor = vendor;
    if (cells.empty()) return files.rows(schema);
    KERNSEL_ASSIGN(auto request, files_.request(schema, cells));
    return std::vector<ListedProblem<AnyProblem>>{{std::move(request)}};
  }

 private:
  struct Flag {
    const char* names;
    const char* column;
    const char* help;
  };

  static constexpr std::array<Flag, 14> flags{{
      {"-m,--m", "m", "Rows of D"},
      {"-n,--n", "n", "Columns of D"},
      {"-k,--k", "k", "The inner length"},
      {"--batch", "batch", "The number of GEMMs"},
      {"--trans-a,--trans_a", "trans_a", "N or T"},
      {"--trans-b,--trans_b", "trans_b", "N or T"},
      {"--a-type,--a_type", "a_type", "The type of A"},
      {"--b-type,--b_type", "b_type", "The type of B"},
      {"--d-type,--d_type", "d_type", "The type of C and D"},
      {"--lda", "lda", "The leading dimension of A"},
      {"--ldb", "ldb", "The leading dimension of B"},
      {"--ldd", "ldd", "The leading dimension of C and D"},
      {"--epilogue", "epilogue", "Such as bias, relu or gelu_bias"},
      {"--workspace", "workspace", "The workspace limit in bytes"},
  }};

  ProblemFiles files_;
  std::array<std::string, flags.size()> values_;
  std::vector<std::string> others_;
};

}  // namespace kernsel::tool
