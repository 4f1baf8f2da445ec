#pragma once

#include <kernsel/core/device.hpp>
#include <kernsel/workload/workload.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Whether a file's solution was measured on this device, as far as the file says.
inline bool is_for_device(const RecordedSolution& solution, const Device& device) {
  const std::string architecture = lowercase(split(solution.architecture, ':')[0]);
  return (architecture.empty() || architecture == device.architecture) &&
         (solution.cu_count == 0 || device.cu_count == 0 || solution.cu_count == device.cu_count);
}

/// The software that a tuning file is for. hipBLASLt and PyTorch ignore a file for any other, and
/// have no other guard against the indices of another build.
struct TuningBuild {
  std::optional<std::string> git_version;                       ///< hipBLASLt's.
  std::vector<std::pair<std::string, std::string>> validators;  ///< TunableOp's.
  std::optional<bool> leading_dimensions;    ///< `tn_8_8_8_ld_8_8_8`, or the older `tn_8_8_8`.
  std::optional<bool> transposes_in_winner;  ///< The older `Gemm_Hipblaslt_TN_12`.

  [[nodiscard]] std::optional<std::string> validator(std::string_view name) const {
    for (const auto& [known, value] : validators) {
      if (lowercase(known) == lowercase(name)) return value;
    }
    return std::nullopt;
  }

  /// PyTorch's validator is the release, a dash and the Git version.
  [[nodiscard]] std::optional<std::string> hipblaslt_revision() const {
    const auto both = validator("HIPBLASLT_VERSION");
    if (git_version || !both) return git_version;
    const std::size_t dash = both->find('-');
    return dash == std::string::npos ? "" : both->substr(dash + 1);
  }

  /// False unless both say. A Git version may be abbreviated.
  [[nodiscard]] bool has_other_hipblaslt(const TuningBuild& other) const {
    const auto own_validator = validator("HIPBLASLT_VERSION");
    const auto other_validator = other.validator("HIPBLASLT_VERSION");
    if (own_validator && other_validator && own_validator != other_validator) return true;
    auto shorter = hipblaslt_revision();
    auto longer = other.hipblaslt_revision();
    if (!shorter || !longer || shorter == longer) return false;
    if (shorter->size() > longer->size()) shorter.swap(longer);
    return shorter->empty() || !starts_with(*longer, *shorter) || (*longer)[shorter->size()] == '-';
  }

  [[nodiscard]] std::string hipblaslt_text() const {
    return "'" +
           printable(git_version ? *git_version : validator("HIPBLASLT_VERSION").value_or(""), 60) +
           "'";
  }

  /// Follows the spelling of a row that this PyTorch wrote.
  void follow_spelling(const WorkloadRow& row) {
    const std::vector<std::string>& cells = row.tunableop_cells;
    if (cells.empty()) return;
    leading_dimensions = lowercase(cells[1]).find("_ld_") != std::string::npos;
    if (row.winner.backend == "hipblaslt") transposes_in_winner = split(cells[2], '_').size() > 3;
  }

  /// Takes the versions that a file states. The indices of two builds cannot go into one file.
  Status add_versions(const WorkloadFacts& facts) {
    bool differs =
        facts.has_several_builds || has_other_hipblaslt({facts.git_version, facts.validators});
    if (facts.git_version) git_version = facts.git_version;
    for (const auto& [name, value] : facts.validators) {
      const auto known = validator(name);
      if (!known) validators.emplace_back(name, value);
      differs |=
          known && known != value && (name == "HIPBLASLT_VERSION" || name == "ROCBLAS_VERSION");
    }
    if (!differs) return {};
    return fail(
        ErrorCode::bad_file,
        "{} has rows from another build of hipBLASLt or rocBLAS than those before them; export "
        "each build's files by themselves",
        facts.name);
  }
};

/// The build that wrote a tuning file, however few its rows.
inline Result<TuningBuild> read_tuning_build(const TextSource& source) {
  TuningBuild build;
  const auto follow = [&](const WorkloadRow& row) { build.follow_spelling(row); };
  KERNSEL_ASSIGN(const WorkloadFacts facts,
                 for_each_workload_row(source, {Layout::blas}, {follow}));
  KERNSEL_TRY(build.add_versions(facts));
  return build;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
