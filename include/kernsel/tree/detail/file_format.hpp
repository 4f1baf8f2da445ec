#pragma once

#include <kernsel/core/detail/file.hpp>
#include <kernsel/core/detail/pages.hpp>
#include <kernsel/tree/detail/open_tree.hpp>
#include <kernsel/tree/detail/stored_form.hpp>

// A library file is a header, the parts, and a directory of the parts. Each of those has its own
// checksum, so that opening reads only what a query reaches. docs/formats.md has the layout.

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

inline constexpr std::string_view library_magic{"KERNSEL\0", 8};
inline constexpr std::uint64_t max_part_bytes = std::uint64_t{128} << 20U;

struct FileHeader {
  char magic[8];
  std::uint64_t version;
  std::uint64_t directory_start;
  std::uint64_t directory_size;
  std::uint64_t directory_checksum;
};

/// Each step is one-to-one in the word that it takes, so no change to a single word goes unseen.
inline std::int64_t checksum(std::string_view bytes) {
  const auto step = [](std::uint64_t state, std::uint64_t word) {
    const std::uint64_t product = (state ^ word) * 0x9E3779B97F4A7C15U;
    return product << 29U | product >> 35U;
  };
  const auto word_at = [&](std::size_t start, std::size_t size = 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + start, size);
    return word;
  };
  std::array<std::uint64_t, 4> lanes{1, 2, 3, 4};
  std::size_t i = 0;
  for (; i + 32 <= bytes.size(); i += 32) {
    lanes = {step(lanes[0], word_at(i)), step(lanes[1], word_at(i + 8)),
             step(lanes[2], word_at(i + 16)), step(lanes[3], word_at(i + 24))};
  }
  std::uint64_t sum = bytes.size();
  for (const std::uint64_t lane : lanes) sum = step(sum, lane);
  for (; i < bytes.size(); i += 8) {
    sum = step(sum, word_at(i, std::min<std::size_t>(8, bytes.size() - i)));
  }
  return static_cast<std::int64_t>(sum);
}

class LibraryFile : public PartSource {
 public:
  /// `owner` keeps `bytes` alive, if they need it.
  LibraryFile(std::string name, std::string_view bytes, std::shared_ptr<const void> owner)
      : name_(std::move(name)), bytes_(bytes), owner_(std::move(owner)), size_(bytes.size()) {}
  LibraryFile(std::string name, File file)
      : name_(std::move(name)), file_(std::move(file)), size_(file_->size()) {}

  static Result<StoredLibrary> open(std::unique_ptr<LibraryFile> file) {
    KERNSEL_ASSIGN(LibraryFacts facts, file->read_directory());
    return StoredLibrary{std::move(facts), std::move(file)};
  }

  Result<PartDocument> read(const std::string& name) override {
    const std::string place = name.empty() ? name_ : name_ + ": part " + name;
    const auto found = parts_.find(name);
    if (found == parts_.end()) return fail(ErrorCode::bad_file, "{}: is missing", place);
    const Value entry = found->second;
    KERNSEL_ASSIGN(
        Document document,
        decode(place, static_cast<std::uint64_t>(entry["start"].integer()),
               static_cast<std::uint64_t>(entry["size"].integer()), entry["checksum"].integer()));
    return PartDocument{place, std::move(document)};
  }

  std::optional<std::string> part_with(std::int64_t index) override {
    std::optional<std::string> found;
    for (const auto& [name, entry] : parts_) {
      if (index < entry["first_index"].integer() || index >= entry["end_index"].integer()) continue;
      if (found) return std::nullopt;
      found = name;
    }
    return found;
  }

 private:
  Result<std::string_view> fetch(std::uint64_t start, std::size_t size, Arena& arena) const {
    if (!file_ && reinterpret_cast<std::uintptr_t>(bytes_.data() + start) % 8 == 0) {
      arena.keep(owner_);
      return bytes_.substr(start, size);
    }
    if (!file_) return arena.text(bytes_.substr(start, size));
    const std::shared_ptr<char> bytes = memory_to_fill(size);
    commit_pages(bytes.get(), size);
    arena.keep(bytes);
    KERNSEL_TRY(file_->read(start, bytes.get(), size));
    return std::string_view(bytes.get(), size);
  }

  Result<Document> decode(const std::string& place, std::uint64_t start, std::uint64_t size,
                          std::int64_t expected_checksum) const {
    if (start > size_ || size > size_ - start) {
      return fail(ErrorCode::bad_file, "{}: is cut short or damaged", place);
    }
    if (size > max_part_bytes) {
      return fail(ErrorCode::bad_file, "{}: has {} bytes, and the limit is {}", place, size,
                  max_part_bytes);
    }
    Document document;
    KERNSEL_ASSIGN(const std::string_view bytes, fetch(start, size, *document.arena));
    if (checksum(bytes) != expected_checksum) {
      return fail(ErrorCode::bad_file, "{}: is damaged: its checksum does not match", place);
    }
    const std::optional<Value> value = Decoder(bytes, *document.arena).decode();
    if (!value)
      return fail(ErrorCode::bad_file,
                  "{}: is malformed, or past the limits of nesting or of values", place);
    document.value = *value;
    return document;
  }

  Result<LibraryFacts> read_directory() {
    Arena arena;
    Reader in(name_, arena);
    FileHeader header{};
    KERNSEL_ASSIGN(const std::string_view start,
                   fetch(0, std::min<std::uint64_t>(size_, sizeof header), arena));
    std::copy(start.begin(), start.end(), reinterpret_cast<char*>(&header));
    if (start.empty()) in.reject("is empty");
    if (!starts_with(start, library_magic)) in.reject("is not a kernsel library file");
    if (start.size() < sizeof header) in.reject("is cut short");
    check_version(in, static_cast<std::int64_t>(header.version));
    KERNSEL_TRY(in.status());
    KERNSEL_ASSIGN(directory_, decode(name_, header.directory_start, header.directory_size,
                                      static_cast<std::int64_t>(header.directory_checksum)));
    LibraryFacts facts = load_facts(in, directory_.value, name_);
    list_parts(in);
    KERNSEL_TRY(in.status());
    return facts;
  }

  void list_parts(Reader& in) {
    const Span<Member> parts = directory_.value["parts"].members();
    if (!in.claim(parts.size(), Reader::part_cost)) return;
    std::uint64_t bytes_left = size_;
    for (const auto& [name, entry] : parts) {
      const auto size = static_cast<std::uint64_t>(entry["size"].integer());
      if (size > bytes_left) return in.reject("its parts add up to more than the file");
      bytes_left -= size;
      parts_.emplace(name, entry);
    }
  }

  std::string name_;
  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
  std::optional<File> file_;
  std::uint64_t size_;
  Document directory_;
  std::map<std::string_view, Value> parts_;
};

inline Result<StoredLibrary> open_library_file(const std::string& path) {
  KERNSEL_ASSIGN(File file, File::open(path));
  return LibraryFile::open(std::make_unique<LibraryFile>(path, std::move(file)));
}

inline Result<std::string> library_bytes(const Tree& tree, const Device* device) {
  std::string bytes(sizeof(FileHeader), '\0');
  Arena arena;
  std::vector<Member> parts;
  const auto append = [&](const std::string& name, const Part& part, Saver& out, Value root) {
    const std::size_t start = bytes.size();
    encode(out.arena.map({{"solutions", part.table->packed()}, {"root", root}}), bytes);
    pad_to_word(bytes);
    const Span<Solution> solutions = part.solutions;
    parts.push_back(
        {name, arena.map({{"start", start},
                          {"size", bytes.size() - start},
                          {"checksum", checksum(std::string_view(bytes).substr(start))},
                          {"first_index", solutions.empty() ? 0 : solutions.front().index},
                          {"end_index", solutions.empty() ? 0 : solutions.back().index + 1}})});
  };
  KERNSEL_TRY(save_parts(tree, SavedAs::packed, device, append));
  for (const auto& [name, entry] : parts) {
    if (static_cast<std::uint64_t>(entry["size"].integer()) <= max_part_bytes) continue;
    return fail(ErrorCode::invalid_value, "a part would have {} bytes, and the limit is {}",
                entry["size"].integer(), max_part_bytes);
  }

  std::vector<Member> directory = stored_facts(tree, device, arena);
  directory.push_back({"parts", arena.map(parts)});
  FileHeader header{{}, library_format_version, bytes.size(), 0, 0};
  library_magic.copy(header.magic, sizeof header.magic);
  encode(arena.map(directory), bytes);
  const std::string_view encoded = std::string_view(bytes).substr(header.directory_start);
  header.directory_size = encoded.size();
  header.directory_checksum = static_cast<std::uint64_t>(checksum(encoded));
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
