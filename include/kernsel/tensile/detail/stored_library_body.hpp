#pragma once

#include <kernsel/formats/detail/json_form.hpp>
#include <kernsel/tensile/detail/folder.hpp>
#include <kernsel/tensile/detail/stored_library.hpp>
#include <kernsel/tree/detail/file_format.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Result<StoredLibrary> open_json(const std::string& path) {
  KERNSEL_ASSIGN(const File file, File::open(path, max_json_bytes));
  std::string piece;
  std::uint64_t offset = 0;
  Status read;
  Result<StoredLibrary> stored = parse_library_json(path, [&] {
    piece.resize(std::min<std::uint64_t>(65536, file.size() - offset));
    if (read) read = file.read(offset, piece.data(), piece.size());
    offset += piece.size();
    return read ? std::string_view(piece) : std::string_view();
  });
  KERNSEL_TRY(read);
  return stored;
}

KERNSEL_DETAIL_INLINE Result<StoredLibrary> open_stored_library(const std::string& path,
                                                                UnknownFields unknown_fields) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return open_dat(path, unknown_fields);
  // A kernsel file is known by its first bytes, whatever it is called.
  std::string start(library_magic.size(), '\0');
  const Result<File> file = File::open(path);
  if (file && file->read(0, start.data(), start.size()) && start == library_magic) {
    return open_library_file(path);
  }
  const std::string name = lowercase(path);
  if (ends_with(name, ".dat") || ends_with(name, ".dat.zlib"))
    return open_dat(path, unknown_fields);
  KERNSEL_TRY(file);
  if (!ends_with(name, ".json")) {
    return fail(ErrorCode::bad_file,
                "{}: {} a kernsel library file, and its name ends in neither .json nor .dat", path,
                file->size() == 0 ? "is empty, so it is not" : "is not");
  }
  return open_json(path);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
