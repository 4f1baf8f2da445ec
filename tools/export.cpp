#include <cstdio>
#include <filesystem>
#include <memory>

#include <kernsel/core/detail/file.hpp>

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
    "Every problem that is left out is listed on standard error, with the reason.\n"
    "hipBLASLt and PyTorch ignore a file that states other versions than their own. --like copies\n"
    "them from any file that the new installation wrote.\n\n"
    "Examples:\n"
    "  kernsel export new/library old.txt --device mi300x --from old/library --like new.txt -o "
    "out.txt\n"
    "  kernsel export library results.csv untuned.csv --device mi300x --extend --format tunableop";

template <class... Args>
void note(fmt::format_string<Args...> text, const Args&... args) {
  say(printable(fmt::vformat(text, fmt::make_format_args(args...))));
}

void list_fates(const std::vector<detail::ExportedRow>& rows, detail::TuningFormat format) {
  std::map<Fate, std::size_t> counts;
  std::map<std::string, const detail::WorkloadRow*> by_key;
  for (const detail::ExportedRow& one : rows) {
    ++counts[one.fate];
    const GemmProblem& gemm = one.row.request.problem;
    if (one.fate == Fate::left_out) {
      note("left out {} (line {}): {}", gemm_text(gemm), one.row.line, one.note);
    } else if (format == detail::TuningFormat::hipblaslt_override) {
      const detail::WorkloadRow* rival =
          by_key.try_emplace(detail::override_key(gemm), &one.row).first->second;
      if (rival->winner.index == one.row.winner.index) continue;
      note("hipBLASLt cannot tell {} from {}, and may give each the other's solution",
           gemm_text(gemm), gemm_text(rival->request.problem));
    }
  }
  note("{} kept, {} carried, {} extended, {} picked by the library, {} left out",
       counts[Fate::kept], counts[Fate::carried], counts[Fate::extended], counts[Fate::picked],
       counts[Fate::left_out]);
}

std::string fates_csv(const std::vector<detail::ExportedRow>& rows) {
  constexpr std::array<std::string_view, 5> names{"kept", "carried", "extended", "picked",
                                                  "left_out"};
  detail::TableWriter writer;
  writer.row("problem", "line", "fate", "old_index", "new_index", "note");
  for (const detail::ExportedRow& one : rows) {
    writer.cell(gemm_text(one.row.request.problem)).cell(one.row.line);
    writer.cell(names[static_cast<std::size_t>(one.fate)]);
    for (const auto& index :
         {one.old_index, one.fate == Fate::left_out ? std::nullopt : one.row.winner.index}) {
      index ? writer.cell(*index) : writer.cell("");
    }
    writer.row(one.note);
  }
  return writer.take();
}

struct ExportCommand {
  LibraryArgument library;
  ProblemFiles files;
  std::string format;
  std::string from;
  std::string like;
  std::string git_version;
  std::string output;
  std::string listing;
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
    KERNSEL_ASSIGN(const auto target, library.selector(*gemms));
    detail::ExportOptions options;
    KERNSEL_ASSIGN(options.reading, files.options());
    options.format = format == "tunableop" ? detail::TuningFormat::tunableop
                                           : detail::TuningFormat::hipblaslt_override;
    if (extend) options.extend_within = within;
    if (!from.empty()) {
      const LibraryArgument old{from, target.device().name()};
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
    const std::vector<detail::WorkloadRow> rows = result.written();
    if (rows.empty()) return fail(ErrorCode::no_solution, "no problem is left to write");
    KERNSEL_ASSIGN(const std::string text, text_of(rows, result.build, options.format));
    if (!output.empty()) return detail::replace_file(output, text);
    fmt::print("{}", text);
    return {};
  }

  /// The tuning that is read may have taken days, and some of it may be left out.
  Status check_outputs() const {
    std::vector<std::string> inputs = files.paths;
    inputs.insert(inputs.end(), {library.path, from, like});
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(input, output, missing) ||
          std::filesystem::equivalent(input, listing, missing)) {
        return fail(ErrorCode::invalid_value, "{}: the output would replace an input", input);
      }
    }
    return {};
  }

  Result<std::string> text_of(const std::vector<detail::WorkloadRow>& rows,
                              detail::TuningBuild build, detail::TuningFormat chosen) const {
    if (!like.empty()) {
      KERNSEL_ASSIGN(build, detail::read_tuning_build(like));
    }
    const bool stale = !from.empty() && like.empty();
    if (chosen == detail::TuningFormat::tunableop) {
      if (stale || build.validators.empty()) {
        note(
            "{}, and PyTorch will ignore the file until they are its own; give --like a results "
            "file that it wrote",
            build.validators.empty() ? "there are no Validator lines"
                                     : "the Validator lines are the old ones");
      }
      return detail::tunableop_results_text(rows, build);
    }
    if (stale) build.git_version.reset();
    if (!git_version.empty()) build.git_version = git_version;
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
       {"--like", &options->like, "A file that the new installation wrote, for its versions"},
       {"--git-version", &options->git_version, "hipBLASLt's, for an override file's first line"},
       {"--extend", &options->extend, "Give untuned problems the winners of nearby tuned ones"},
       {"--within", &options->within, "For --extend: the factor by which each size may differ"},
       {"--list", &options->listing, "Write what became of each problem to this CSV file"}}};
  options->files.add_arguments(command.arguments, "FILE", required);
  command.run = [options] { return options->run(); };
  return command;
}

}  // namespace kernsel::tool
