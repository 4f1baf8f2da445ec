#pragma once

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <dirent.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/policy/chain.hpp>
#include <kernsel/policy/detail/plugin_library.hpp>
#include <kernsel/policy/plugin_search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The folder of the file that this code was loaded from. The kernel's map gives an absolute path,
/// where dladdr may give one that is relative to a working directory since changed.
inline Result<std::string> own_folder() {
  // Whoever starts a privileged program can choose its folder, with a hard link.
  if (getauxval(AT_SECURE) != 0) {
    return fail(ErrorCode::plugin, "a privileged process takes absolute paths only");
  }
  std::string path;
  if (std::FILE* maps = std::fopen("/proc/self/maps", "re")) {
    const auto here = reinterpret_cast<std::uintptr_t>(&own_folder);
    char* line = nullptr;
    for (std::size_t capacity = 0; path.empty() && getline(&line, &capacity, maps) > 0;) {
      std::uintptr_t first = 0;
      std::uintptr_t last = 0;
      if (std::sscanf(line, "%" SCNxPTR "-%" SCNxPTR, &first, &last) == 2 && first <= here &&
          here < last && std::strchr(line, '/') != nullptr) {
        path = std::strchr(line, '/');
      }
    }
    std::free(line);
    std::fclose(maps);
  }
  if (path.empty()) return fail(ErrorCode::io, "the program's own folder is unknown");
  return path.substr(0, path.rfind('/'));
}

inline Failure last_system_failure() {
  return fail(Error(errno == ENOENT ? ErrorCode::not_found : ErrorCode::io, std::strerror(errno)));
}

inline bool is_regular_file(const std::string& path) {
  struct stat facts {};
  return stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode);
}

KERNSEL_DETAIL_ON_USE
inline Result<std::vector<std::string>> plugin_files(std::string path) {
  if (path.empty()) return fail(ErrorCode::invalid_value, "the path is empty");
  if (path.front() != '/') {
    KERNSEL_ASSIGN(const std::string folder, own_folder());
    path = folder + "/" + path;
  }
  if (is_regular_file(path)) return std::vector{path};
  DIR* const folder = opendir(path.c_str());
  if (folder == nullptr) return fail(last_system_failure().value().at(path));
  std::vector<std::string> files;
  while (const dirent* entry = readdir(folder)) {
    if (ends_with(entry->d_name, ".so")) files.push_back(path + "/" + entry->d_name);
  }
  closedir(folder);
  std::sort(files.begin(), files.end());
  return files;
}

KERNSEL_DETAIL_ON_USE
inline Result<std::string> real_file(const std::string& path) {
  char* const resolved = realpath(path.c_str(), nullptr);
  if (resolved == nullptr) return last_system_failure();
  std::string real = resolved;
  std::free(resolved);
  if (!is_regular_file(real)) return fail(ErrorCode::io, "it is not a regular file");
  return real;
}

/// Appends the policies of every good plugin to `policies`, and returns the other plugins.
KERNSEL_DETAIL_ON_USE
inline std::vector<RejectedPlugin> load_plugins(const PluginSearch& search,
                                                std::vector<Policy>& policies,
                                                const Logger& logger) {
  std::vector<std::string> paths = search.paths;
  if (!search.only_paths) {
    paths.insert(paths.begin(), search.standard_paths.begin(), search.standard_paths.end());
  }
  std::vector<RejectedPlugin> rejected;
  std::vector<std::string> seen;
  std::size_t loaded = 0;
  const auto load = [&](const std::string& file) -> Status {
    KERNSEL_ASSIGN(const std::string real, real_file(file));
    if (std::find(seen.begin(), seen.end(), real) != seen.end()) return {};
    seen.push_back(real);
    KERNSEL_ASSIGN(const std::vector<Policy> added, PluginLibrary<>::load(real, policies, logger));
    policies.insert(policies.end(), added.begin(), added.end());
    ++loaded;
    return {};
  };
  const auto reject = [&](const std::string& path, const Error& error) {
    rejected.push_back({path, std::string(error.message())});
    log(logger, Severity::warning, fmt::format("plugin {} is rejected: {}", path, error.message()));
  };
  for (const std::string& path : paths) {
    const Result<std::vector<std::string>> files = plugin_files(path);
    if (!files) {
      if (path != default_plugin_folder) reject(path, files.error());
      continue;
    }
    for (const std::string& file : *files) {
      if (const Status added = load(file); !added) reject(file, added.error());
    }
  }
  if (!rejected.empty()) {
    log(logger, Severity::warning,
        fmt::format("{} of {} plugins were rejected", rejected.size(), rejected.size() + loaded));
  }
  return rejected;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
