#pragma once

#include <filesystem>
#include <set>

#include <zlib.h>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/core/detail/pages.hpp>
#include <kernsel/tensile/detail/part_reader.hpp>
#include <kernsel/tree/detail/open_tree.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Of one `.dat` file, also after inflating. The largest known has 49 MB.
inline constexpr std::size_t max_dat_bytes = std::size_t{128} << 20U;
/// Of all of a folder's mapping files. The largest known has 69 kB.
inline constexpr std::size_t max_mapping_bytes = std::size_t{2} << 20U;

struct FileContents {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

inline Result<FileContents> inflated(const std::string& file, std::size_t max_bytes) {
  // Real files shrink about 15 times, and no zlib stream more than 1032 times.
  KERNSEL_ASSIGN(std::string compressed, read_file(file, max_bytes / 8));
  const std::size_t room = std::min(1032 * compressed.size(), max_bytes) + 1;
  const std::shared_ptr<char> bytes = memory_to_fill(room);
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) return fail(ErrorCode::io, "{}: zlib did not start", file);
  stream.next_in = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_in = static_cast<uInt>(compressed.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.get());
  stream.avail_out = static_cast<uInt>(room);
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (stream.avail_out == 0) {
    return fail(ErrorCode::bad_file, "{}: inflates to more than the limit of {} bytes", file,
                max_bytes);
  }
  if (status == Z_STREAM_END) return FileContents{{bytes.get(), room - stream.avail_out}, bytes};
  return fail(ErrorCode::bad_file, "{}: its zlib stream is {}", file,
              status == Z_BUF_ERROR ? "cut short" : "damaged");
}

/// The files of a hipBLASLt or rocBLAS library. The main part is a master, or stands for a whole
/// folder and leads to each architecture's master.
class DatFolder : public PartSource {
 public:
  /// `master` is a file's name in `folder`, or empty for all of the folder's masters.
  DatFolder(std::filesystem::path folder, std::string master, UnknownFields unknown_fields)
      : folder_(std::move(folder)), master_(std::move(master)), unknown_fields_(unknown_fields) {}

  Result<PartDocument> read(const std::string& name) override {
    if (name.empty() && master_.empty()) return read_folder();
    std::string file = name.empty() ? folder_ / master_ : folder_ / (name + ".dat");
    KERNSEL_ASSIGN(const FileContents read, contents(file, max_dat_bytes));
    DatPartReader reader(file, vendor_, unknown_fields_);
    Dialect& dialect = reader.dialect();
    dialect.unverified = below_unverified_.count(name) != 0;
    KERNSEL_ASSIGN(PartDocument part,
                   reader.read(read.bytes, name.substr(0, name.rfind('/') + 1), name.empty()));
    vendor_ = dialect.vendor();
    for (const std::string_view below : reader.parts()) {
      if (dialect.unverified) below_unverified_.emplace(below);
    }
    return part;
  }

  std::optional<std::string> part_with(std::int64_t index) override {
    if (!mapping_) read_mapping();
    const auto after = mapping_->upper_bound(index);
    return after == mapping_->begin() ? std::nullopt : std::optional(std::prev(after)->second);
  }

 private:
  static bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

  static std::string_view stem(std::string_view file) { return file.substr(0, file.rfind(".dat")); }

  /// Like hipBLASLt, prefers a sound `.zlib` beside the file. Sets `file` to the one that it read.
  static Result<FileContents> contents(std::string& file, std::size_t max_bytes) {
    const std::string compressed = ends_with(file, ".zlib") ? file : file + ".zlib";
    if (exists(compressed)) {
      Result<FileContents> read = inflated(compressed, max_bytes);
      if (read || compressed == file || !exists(file)) {
        file = compressed;
        return read;
      }
    }
    KERNSEL_ASSIGN(const File plain, File::open(file, max_bytes));
    KERNSEL_ASSIGN(const auto mapped, plain.map());
    return FileContents{{mapped.get(), plain.size()}, mapped};
  }

  /// Part names by architecture. A release may keep each architecture in a folder of its own.
  [[nodiscard]] std::map<std::string, std::string> masters() const {
    std::map<std::string, std::string> found;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(folder_, error), end;
         !error && entry != end; entry.increment(error)) {
      if (entry.depth() > 0) entry.disable_recursion_pending();
      const std::string file = entry->path().filename();
      if (!ends_with(file, ".dat") && !ends_with(file, ".dat.zlib")) continue;
      for (const std::string_view start : {"TensileLibrary_lazy_gfx", "TensileLibrary_gfx"}) {
        if (!starts_with(file, start)) continue;
        const std::string name(stem(entry->path().lexically_relative(folder_).native()));
        std::string& known = found[std::string(stem(file).substr(start.size() - 3))];
        // A file in the folder itself comes before one in a subfolder.
        if (known.empty() || std::pair(name.size(), name) < std::pair(known.size(), known))
          known = name;
      }
    }
    return found;
  }

  /// Only hipBLASLt has a mapping file. Without one, the first sound master shows the vendor.
  void find_vendor(const std::map<std::string, std::string>& names) {
    if (exists(folder_ / "TensileLiteLibrary_lazy_Mapping.dat")) vendor_ = GemmVendor::hipblaslt;
    for (auto master = names.begin(); master != names.end() && vendor_ == GemmVendor::none;
         ++master) {
      (void)read(master->second);
    }
    if (vendor_ == GemmVendor::none) vendor_ = GemmVendor::hipblaslt;
  }

  [[nodiscard]] Result<PartDocument> read_folder() {
    PartDocument main{folder_, {}};
    Arena& arena = *main.document.arena;
    std::vector<Value> rows;
    const std::map<std::string, std::string> names = masters();
    find_vendor(names);
    rows.reserve(names.size());
    for (const auto& [architecture, name] : names) {
      rows.push_back(
          arena.map({{"device", stored(DeviceCondition{architecture}, arena)},
                     {"node", arena.map({{"type", "lazy"}, {"part", arena.text(name)}})}}));
    }
    if (rows.empty()) {
      return fail(ErrorCode::bad_file,
                  "{}: the folder has no TensileLibrary_lazy_<architecture>.dat", main.file);
    }
    Reader in(main.file, arena);
    const Value hardware = arena.map({{"type", "hardware"}, {"rows", arena.list(rows)}});
    main.document.value = arena.map({{"solutions", SolutionPacker(in).finish()},
                                     {"root", vendor_root(vendor_, hardware, arena)}});
    return main;
  }

  /// The mapping only spares reading parts, so without a sound one they are all read instead.
  void read_mapping() {
    mapping_.emplace();
    std::size_t bytes_left = max_mapping_bytes;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
         entry.increment(error)) {
      // Older releases have one mapping for all architectures, and newer ones have one for each.
      const std::string name = entry->path().filename();
      const std::string_view start = "TensileLiteLibrary_lazy_";
      if (!starts_with(name, start) || !ends_with(stem(name), "_Mapping")) continue;
      const std::string_view architecture =
          split(std::string_view(name).substr(start.size()), '_')[0];
      const bool is_for_another = starts_with(architecture, "gfx") && !master_.empty() &&
                                  !ends_with(stem(master_), architecture);
      if (!is_for_another && !add_mapping(entry->path(), bytes_left)) return mapping_->clear();
    }
  }

  bool add_mapping(std::string file, std::size_t& bytes_left) {
    const Result<FileContents> read = contents(file, bytes_left);
    if (!read) return false;
    bytes_left -= read->bytes.size();
    Arena arena;
    Reader in(file, arena);
    for (const auto& [first, name] :
         DatParser(in, arena, read->bytes).file([](Value) {}).members()) {
      if (const auto index = parse_integer(first)) mapping_->emplace(*index, name.text());
    }
    return in.ok();
  }

  std::filesystem::path folder_;
  std::string master_;
  UnknownFields unknown_fields_;
  GemmVendor vendor_ = GemmVendor::none;
  std::set<std::string> below_unverified_;  // Parts whose master has a rule that is in doubt.
  std::optional<std::map<std::int64_t, std::string>> mapping_;
};

inline StoredLibrary open_dat(const std::string& path, UnknownFields unknown_fields) {
  const std::filesystem::path given(path);
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(given, ignored);
  // Parts are read later, perhaps after the working directory has changed.
  const std::filesystem::path absolute = std::filesystem::absolute(given, ignored);
  return {{path, schema_of<GemmProblem>(), false, ""},
          is_folder ? std::make_unique<DatFolder>(absolute, "", unknown_fields)
                    : std::make_unique<DatFolder>(absolute.parent_path(), given.filename(),
                                                  unknown_fields)};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
