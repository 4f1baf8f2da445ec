#pragma once

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sys/stat.h>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/id.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Compiled code in a folder that many processes may share: one file for each key, published by
/// renaming. A file holds a heading, the whole key, the code and a checksum, so a damaged file or a
/// clash of names is a miss and never wrong code.
class CodeCache {
 public:
  static constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 30U;

  explicit CodeCache(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::optional<std::string> find(std::string_view key) const {
    const Result<std::string> file = read_file(path_of(key), max_file_bytes);
    const std::string start = heading(key);
    if (!file || file->size() < start.size() + hash_digits || !starts_with(*file, start)) {
      return std::nullopt;
    }
    std::string code = file->substr(start.size(), file->size() - start.size() - hash_digits);
    if (!ends_with(*file, hash_of(code))) return std::nullopt;
    return code;
  }

  Status keep(std::string_view key, const std::string& code) const {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = folder_.find('/', end + 1);
      const std::string part = folder_.substr(0, end);
      // The code in it will be run, so others may not write there.
      if (::mkdir(part.c_str(), 0755) != 0 && errno != EEXIST) return io_failure("create", part);
    }
    return replace_file(path_of(key), heading(key) + code + hash_of(code));
  }

 private:
  static constexpr std::size_t hash_digits = 16;

  static std::string hash_of(std::string_view bytes) {
    return fmt::format("{:016x}", static_cast<std::uint64_t>(id_of(bytes)));
  }

  static std::string heading(std::string_view key) {
    return fmt::format("kernsel code cache 1\n{}\n{}\n", key.size(), key);
  }

  [[nodiscard]] std::string path_of(std::string_view key) const {
    return fmt::format("{}/{}.code", folder_, hash_of(key));
  }

  std::string folder_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
