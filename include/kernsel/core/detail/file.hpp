#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Failure io_failure(std::string_view action, std::string_view path) {
  const std::string cause = std::generic_category().message(errno);
  return fail(ErrorCode::io, "{}: cannot {}: {}", path, action, cause);
}

/// An open regular file. Do not keep one mapped: someone who overwrote it would crash the process.
class File {
 public:
  static Result<File> open(const std::string& path, std::uint64_t max_bytes = ~std::uint64_t{0}) {
    File file(path, ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status {};
    if (file.descriptor_ < 0 || ::fstat(file.descriptor_, &status) != 0) {
      return io_failure("open", path);
    }
    if (!S_ISREG(status.st_mode)) return fail(ErrorCode::io, "{}: is not a regular file", path);
    file.size_ = static_cast<std::uint64_t>(status.st_size);
    if (file.size_ > max_bytes) {
      return fail(ErrorCode::bad_file, "{}: has {} bytes, and the limit is {}", path, file.size_,
                  max_bytes);
    }
    return file;
  }

  File(File&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        size_(other.size_) {}
  File& operator=(File&&) = delete;
  ~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// For a parse that is over in moments, where a copy of the file would cost as much again.
  [[nodiscard]] Result<std::shared_ptr<const char>> map() const {
    if (size_ == 0) return std::shared_ptr<const char>();
    void* const start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (start == MAP_FAILED) return io_failure("read", path_);
    return std::shared_ptr<const char>(
        static_cast<const char*>(start),
        [start, size = size_](const char*) { ::munmap(start, size); });
  }

  Status read(std::uint64_t offset, char* bytes, std::size_t count) const {
    for (std::size_t done = 0; done < count;) {
      const ssize_t got =
          ::pread(descriptor_, bytes + done, count - done, static_cast<off_t>(offset + done));
      if (got == 0) return fail(ErrorCode::bad_file, "{}: is cut short", path_);
      if (got < 0 && errno != EINTR) return io_failure("read", path_);
      if (got > 0) done += static_cast<std::size_t>(got);
    }
    return {};
  }

 private:
  File(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

inline Result<std::string> read_file(const std::string& path, std::uint64_t max_bytes) {
  KERNSEL_ASSIGN(const File file, File::open(path, max_bytes));
  std::string bytes(file.size(), '\0');
  KERNSEL_TRY(file.read(0, bytes.data(), bytes.size()));
  return bytes;
}

/// Readers see the old contents or the new, never a mixture, and a failure keeps the old.
inline Status replace_file(const std::string& path, std::string_view bytes) {
  struct stat status {};
  // Renaming over a pipe or a device such as /dev/stdout would replace the device itself.
  const bool in_place = ::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  static std::atomic<unsigned> serial{0};
  const std::string written =
      in_place ? path : fmt::format("{}.{}-{}.tmp", path, ::getpid(), serial++);
  std::FILE* file = std::fopen(written.c_str(), "wbe");
  if (file == nullptr) return io_failure("write", path);
  bool good = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
              std::fflush(file) == 0 && (in_place || ::fsync(::fileno(file)) == 0);
  good = std::fclose(file) == 0 && good;
  if (good && (in_place || std::rename(written.c_str(), path.c_str()) == 0)) return {};
  Failure failure = io_failure("write", path);
  if (!in_place) std::remove(written.c_str());
  return failure;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
