#include "timing_files.hpp"

#include <climits>
#include <filesystem>

#include <zlib.h>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/formats/detail/timing_words.hpp>

#include "output.hpp"
#include "problem_files.hpp"

namespace kernsel::tool {
namespace {

Result<std::vector<TextSource>> files_at(const std::string& path) {
  std::error_code fault;
  if (!std::filesystem::is_directory(path, fault)) return std::vector<TextSource>{path};
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path, fault)) {
    const std::string extension = detail::lowercase(entry.path().extension().string());
    if (detail::is_among(extension, ".csv .tsv .json .log .txt .out .gz"))
      names.push_back(entry.path());
  }
  if (names.empty()) return fail(ErrorCode::io, "{} holds no file of timings", path);
  std::sort(names.begin(), names.end());
  return std::vector<TextSource>(names.begin(), names.end());
}

}  // namespace

const char* const timing_files_help =
    "Timings are told apart by their content and may be gzipped; a folder's files are pooled:\n"
    "  tables with a row for each run or a column for each kernel; results of Google Benchmark\n"
    "  and nvbench; Kernel Tuner's caches; what hipblaslt-bench and Inductor print; and the "
    "winners\n"
    "  in aiter's tables, vLLM's configurations, TunableOp results and override files.\n"
    "What each column is taken for is said on standard error, and flags say otherwise.\n";

Status save_table(const std::string& path, const std::string& csv) {
  if (!detail::ends_with(path, ".gz")) return detail::replace_file(path, csv);
  if (csv.size() > INT_MAX) {
    return fail(ErrorCode::invalid_value, "{}: a table past 2 GiB cannot be gzipped here", path);
  }
  constexpr int gzip_window = MAX_WBITS + 16;
  z_stream stream{};
  int code = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, MAX_MEM_LEVEL,
                          Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, csv.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(csv.data()));
  stream.avail_in = static_cast<uInt>(csv.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (code == Z_OK) code = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (code != Z_STREAM_END) return fail(ErrorCode::io, "{}: cannot gzip: {}", path, zError(code));
  return detail::replace_file(path, packed);
}

std::vector<Argument> TimingFiles::arguments() {
  return {{"--kind", &columns.kinds, "The columns that are categories, not sizes"},
          {"--size", &columns.sizes, "Columns that are sizes, whatever they look like"},
          {"--knob", &columns.knobs, "The columns that are settings of the kernel"},
          {"--ignore", &columns.ignored, "Columns to leave out"},
          {"--solution-column", &columns.solution, "The column that names the kernel"},
          {"--time-column", &columns.times, "The column of times, or one for each kernel"},
          {"--unit",
           &unit,
           "Of the times; a rate is better when larger",
           false,
           {detail::time_unit_names.begin(), detail::time_unit_names.end()}},
          {"--where", &where, "Read only the rows with COLUMN=VALUE"},
          {"--type", &type, "The element type of GEMMs whose file names none"}};
}

bool TimingFiles::has_flags() const {
  return !columns.kinds.empty() || !columns.sizes.empty() || !columns.knobs.empty() ||
         !columns.ignored.empty() || !columns.solution.empty() || !columns.times.empty() ||
         !unit.empty() || !where.empty() || !type.empty();
}

Result<TimingTable> TimingFiles::read(const std::string& path,
                                      const std::optional<Schema>& schema) const {
  KERNSEL_ASSIGN(const WorkloadOptions gemms, ProblemFiles{{}, "", type}.options());
  TimingOptions options = columns;
  options.schema = schema;
  options.logger = gemms.logger;
  for (std::size_t i = 0; i < detail::time_unit_names.size(); ++i) {
    if (unit == detail::time_unit_names[i]) options.unit = static_cast<TimeUnit>(i);
  }
  for (const std::string& condition : where) {
    const std::size_t sign = condition.find('=');
    if (sign == std::string::npos) {
      return fail(ErrorCode::invalid_value, "--where takes COLUMN=VALUE, not '{}'", condition);
    }
    options.where.emplace_back(condition.substr(0, sign), condition.substr(sign + 1));
  }
  KERNSEL_ASSIGN(const std::vector<TextSource> sources, files_at(path));
  return read_timings(sources, options, gemms);
}

}  // namespace kernsel::tool
