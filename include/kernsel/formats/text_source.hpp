#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Where text comes from: a file, gzipped or not; standard input, named `-`; or memory.
struct TextSource {
  TextSource(std::string path) : name(std::move(path)) {}
  TextSource(const char* path) : name(path) {}

  /// The text must outlive the reading. `name` stands for it in messages.
  static TextSource memory(std::string_view text, std::string name = "text") {
    TextSource source(std::move(name));
    source.text = text;
    return source;
  }

  std::string name;
  std::optional<std::string_view> text;
};

KERNSEL_DETAIL_END_NAMESPACE
