#include <cstdio>
#include <filesystem>
#include <memory>

#include <kernsel/core/detail/file.hpp>

#include "exports/tune_list.hpp"
#include "exports/tuning_export.hpp"
#include "library_argument.hpp"
#include "output.hpp"
#include "problem_files.hpp"

namespace kernsel::tool {
namespace {

using Fate = detail::ExportedRow::Fate;

constexpr const char* export_details =
    "Each problem gets one solution that LIBRARY admits for it:\n"
    "  - a tuned result keeps its winner; with --from, the same solution under its new index;\n"
    "  - any other problem gets the library's pick; with --from, the old library's pick;\n"
    "  - with --extend it gets the winner of the nearest tuned problem instead, or nothing.\n"
    "rocBLAS's winners in TunableOp results are carried with --rocblas, --rocblas-from and "
    "--like.\n"
    "Every problem that is left out is listed on standard error, with the reason.\n"
    "hipBLASLt and PyTorch ignore a file that states other versions than their own. --like copies\n"
    "them from any file that the new installation wrote; if those are not the input's, --from is "
    "needed.\n\n"
    "Examples:\n"
    "  kernsel export new/library old.txt --device mi300x --from old/library --like new.txt -o "
    "out.txt\n"
    "  kernsel export library results.csv untuned.csv --device mi300x --extend --format tunableop";

template <class... Args>
void note(fmt::format_string<Args...> text, const Args&... args) {
  say(abridged(printable(fmt::vformat(text, fmt::make_format_args(args...)))));
}

void list_fates(const std::vector<detail::ExportedRow>& rows, detail::TuningFormat format) {
  std::map<Fate, std::size_t> counts;
  std::map<std::string, const detail::WorkloadRow*> by_key;
  std::size_t estimates = 0;
  for (const detail::ExportedRow& one : rows) {
    ++counts[one.fate];
    const GemmProblem& gemm = one.row.request.problem;
    if (one.fate == Fate::left_out) {
      note("left out {} (line {}): {}", gemm_text(gemm), one.row.line, one.note);
      continue;
    }
    if (one.is_estimated) ++estimates;
    if (one.fate == Fate::replaced)
      note("replaced {} (line {}): {}", gemm_text(gemm), one.row.line, one.note);
    if (format == detail::TuningFormat::hipblaslt_override) {
      const detail::WorkloadRow* rival =
          by_key.try_emplace(detail::override_key(gemm), &one.row).first->second;
      if (rival->winner.index == one.row.winner.index) continue;
      note("hipBLASLt cannot tell {} from {}, and may give each the other's solution",
           gemm_text(gemm), gemm_text(rival->request.problem));
    }
  }
  note("{} kept, {} carried, {}{} extended, {} picked by the library, {} left out",
       counts[Fate::kept], counts[Fate::carried],
       counts[Fate::replaced] == 0 ? "" : fmt::format("{} replaced, ", counts[Fate::replaced]),
       counts[Fate::extended], counts[Fate::picked], counts[Fate::left_out]);
  if (estimates > 0)
    note("kernsel's estimate, which may not be hipBLASLt's own pick: {} of those picked",
         estimates);
}

std::string fates_csv(const std::vector<detail::ExportedRow>& rows) {
  constexpr std::array<std::string_view, 6> names{"kept",   "carried",  "extended",
                                                  "picked", "left_out", "replaced"};
  detail::TableWriter writer;
  writer.row("problem", "line", "fate", "old_index", "new_index", "note", "closest_index");
  for (const detail::ExportedRow& one : rows) {
    writer.cell(gemm_text(one.row.request.problem)).cell(one.row.line);
    writer.cell(names[static_cast<std::size_t>(one.fate)]);
    for (const auto& index :
         {one.old_index, one.fate == Fate::left_out ? std::nullopt : one.row.winner.index}) {
      index ? writer.cell(*index) : writer.cell("");
    }
    writer.cell(one.note);
    one.closest_index ? writer.row(*one.closest_index) : writer.row("");
  }
  return writer.take();
}

struct ExportCommand {
  LibraryArgument library;
  ProblemFiles files;
  std::string format;
  std::string from;
  std::string rocblas;
  std::string rocblas_from;
  std::string like;
  std::string git_version;
  std::string output;
  std::string listing;
  TuneList lost;
  std::optional<std::int64_t> workspace;
  bool closest = false;
  bool extend = false;
  double within = 2;

  Status run() const {
    KERNSEL_TRY(check_outputs());
    KERNSEL_ASSIGN(const OpenedLibrary opened, library.open());
    const auto* gemms = std::get_if<Library<GemmProblem>>(&opened);
    if (gemms == nullptr) {
      return fail(ErrorCode::invalid_value,
                  "{} is not a library of GemmProblem; name hipBLASLt's "
                  "library, and any other after --from",
                  library.path);
    }
    if (vendor_of(*gemms) == GemmVendor::rocblas) {
      return fail(ErrorCode::invalid_value,
                  "{} is rocBLAS's library; name hipBLASLt's, and this one after --rocblas",
                  library.path);
    }
    KERNSEL_ASSIGN(const auto target, library.selector(*gemms));
    detail::ExportOptions options;
    KERNSEL_ASSIGN(options.reading, files.options());
    options.reading.vendor = vendor_of(*gemms);
    KERNSEL_ASSIGN(options.rocblas, rocblas_upgrade(target.device()));
    options.format = format == "tunableop" ? detail::TuningFormat::tunableop
                                           : detail::TuningFormat::hipblaslt_override;
    if (extend) options.extend_within = within;
    options.takes_closest = closest;
    if (workspace && *workspace < 0)
      return fail(ErrorCode::invalid_value, "--workspace must not be negative");
    if (workspace) options.workspace = static_cast<std::uint64_t>(*workspace);
    KERNSEL_ASSIGN(options.like, installation(options.format));
    if (!from.empty()) {
      const LibraryArgument old{from, target.device().name(), false, false,
                                library.estimate_unknown};
      KERNSEL_ASSIGN(const OpenedLibrary old_library, old.open());
      const auto bind = [&](const auto& one) -> Status {
        KERNSEL_ASSIGN(options.from, old.selector(one));
        return {};
      };
      KERNSEL_TRY(std::visit(bind, old_library));
    }
    KERNSEL_ASSIGN(
        const detail::TuningExport result,
        detail::export_tuning({files.paths.begin(), files.paths.end()}, target, options));
    list_fates(result.rows, options.format);
    if (!listing.empty()) KERNSEL_TRY(detail::replace_file(listing, fates_csv(result.rows)));
    Workload<AnyProblem> to_tune;
    for (const detail::ExportedRow& one : result.rows) {
      const auto& [gemm, limits] = one.row.request;
      if (one.is_lost) to_tune.entries.push_back({{to_any(gemm), limits}, one.row.calls});
    }
    KERNSEL_TRY(lost.write(detail::gemm_schema(), to_tune));
    const std::vector<detail::WorkloadRow> rows = result.written();
    if (rows.empty()) return fail(ErrorCode::no_solution, "no problem is left to write");
    KERNSEL_ASSIGN(const std::string text, text_of(rows, result.build, options.format));
    if (!output.empty()) return detail::replace_file(output, text);
    fmt::print("{}", text);
    return {};
  }

  Result<std::optional<detail::RocblasUpgrade>> rocblas_upgrade(const Device& device) const {
    if (rocblas.empty() && rocblas_from.empty()) return std::nullopt;
    if (rocblas.empty() || rocblas_from.empty() || like.empty() || format != "tunableop") {
      return fail(ErrorCode::invalid_value,
                  "carrying rocBLAS's winners takes --rocblas, --rocblas-from, --like and --format "
                  "tunableop");
    }
    const auto bind = [&](const std::string& path) -> Result<Selector<GemmProblem>> {
      const LibraryArgument argument{path, device.name(), false, false, library.estimate_unknown};
      KERNSEL_ASSIGN(const OpenedLibrary opened, argument.open());
      const auto* gemms = std::get_if<Library<GemmProblem>>(&opened);
      if (gemms == nullptr || vendor_of(*gemms) != GemmVendor::rocblas)
        return fail(ErrorCode::invalid_value, "{} is not one of rocBLAS's libraries", path);
      return Selector<GemmProblem>(*gemms, device);
    };
    KERNSEL_ASSIGN(const auto old_build, bind(rocblas_from));
    KERNSEL_ASSIGN(const auto new_build, bind(rocblas));
    return detail::RocblasUpgrade{old_build, new_build};
  }

  /// The tuning that is read may have taken days, and some of it may be left out.
  Status check_outputs() const {
    std::vector<std::string> inputs = files.paths;
    inputs.insert(inputs.end(), {library.path, from, like, rocblas, rocblas_from});
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(input, output, missing) ||
          std::filesystem::equivalent(input, listing, missing) ||
          std::filesystem::equivalent(input, lost.path, missing)) {
        return fail(ErrorCode::invalid_value, "{}: the output would replace an input", input);
      }
    }
    return {};
  }

  /// What `--like` and `--git-version` say of the software that the file is for.
  Result<std::optional<detail::TuningBuild>> installation(detail::TuningFormat chosen) const {
    const bool states_version = !git_version.empty() && chosen != detail::TuningFormat::tunableop;
    if (like.empty() && !states_version) return std::nullopt;
    if (states_version) return detail::TuningBuild{git_version};
    KERNSEL_ASSIGN(detail::TuningBuild build, detail::read_tuning_build(like));
    return build;
  }

  Result<std::string> text_of(const std::vector<detail::WorkloadRow>& rows,
                              detail::TuningBuild build, detail::TuningFormat chosen) const {
    if (chosen == detail::TuningFormat::tunableop) {
      const auto is_unknown = [](const auto& validator) { return validator.second == "unknown"; };
      if (build.validators.empty() || (!from.empty() && like.empty()) ||
          std::any_of(build.validators.begin(), build.validators.end(), is_unknown)) {
        note(
            "PyTorch will ignore the file until it has its own Validator lines; give --like a "
            "results file that it wrote");
      }
      return detail::tunableop_results_text(rows, build);
    }
    if (from.empty() || !like.empty()) build.git_version = build.hipblaslt_revision();
    if (!build.git_version) {
      note(
          "the Git version is left empty, as in Debian's hipBLASLt; other builds will ignore the "
          "file "
          "without --git-version, or --like an override file that they wrote");
    }
    return detail::hipblaslt_override_text(rows, build);
  }
};

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportCommand>();
  options->format = "override";
  Command command{
      "export",
      "Write a hipBLASLt override file or TunableOp results, also across an upgrade",
      export_details,
      {{"LIBRARY", &options->library.path, "The hipBLASLt library that the file is for", required},
       {"-d,--device", &options->library.device, "The device, such as mi300x or gfx90a:104"},
       {"--format", &options->format, "What to write", false, {"override", "tunableop"}},
       {"-o,--output", &options->output, "Instead of standard output"},
       {"--from", &options->from, "The library that the files were tuned with, if it is another"},
       {"--rocblas", &options->rocblas, "The rocBLAS library that the file is for"},
       {"--rocblas-from", &options->rocblas_from, "The rocBLAS library that it was tuned with"},
       LibraryArgument::estimate_flag(options->library.estimate_unknown),
       {"--like", &options->like, "A file that the new installation wrote, for its versions"},
       {"--git-version", &options->git_version, "hipBLASLt's, for an override file's first line"},
       {"--extend", &options->extend, "Give untuned problems the winners of nearby tuned ones"},
       {"--within", &options->within, "For --extend: the factor by which each size may differ"},
       {"--closest", &options->closest, "Write the closest solution for a winner that is gone"},
       {"--workspace", &options->workspace, "The bytes that the program has; for PyTorch 76 MiB"},
       {"--list", &options->listing, "Write what became of each problem to this CSV file"}}};
  options->lost.add_arguments(command.arguments, "the problems whose tuning is lost");
  options->files.add_arguments(command.arguments, "FILE", required);
  command.run = [options] { return options->run(); };
  return command;
}

}  // namespace kernsel::tool
