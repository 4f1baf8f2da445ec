#pragma once

#include <kernsel/gemm/problem.hpp>
#include <kernsel/tensile/unknown_fields.hpp>
#include <kernsel/tree/selector.hpp>

#include "command.hpp"

namespace kernsel::tool {

/// A library of GEMMs, or of problems that only its file describes.
using OpenedLibrary = std::variant<Library<GemmProblem>, Library<AnyProblem>>;

/// A command's library, and how to ask it.
struct LibraryArgument {
  std::string path;
  std::string device;
  bool borrow = false;
  bool no_top_up = false;
  bool estimate_unknown = false;
  std::string clocks;
  std::optional<std::int64_t> l2_bytes;
  std::optional<std::int64_t> lds_bytes;

  /// Adds LIBRARY, `--device` and `--estimate-unknown`.
  void add_arguments(std::vector<Argument>& arguments);
  [[nodiscard]] static Argument estimate_flag(bool& value) {
    return {"--estimate-unknown", &value,
            "Pass over unknown fields in AMD's files, and mark the answers as estimates"};
  }
  /// Adds `--borrow`, `--no-top-up`, and the flags for what a device's name does not say.
  void add_select_flags(std::vector<Argument>& arguments);

  /// Reads no part of the library.
  [[nodiscard]] Result<Schema> schema() const;
  [[nodiscard]] Result<OpenedLibrary> open() const;
  /// Empty without `--device`.
  [[nodiscard]] Result<std::optional<Device>> named() const;

  /// For `--device`, or else for the only device that the library names.
  template <class Problem>
  [[nodiscard]] Result<Selector<Problem>> selector(const Library<Problem>& library) const {
    KERNSEL_ASSIGN(Device chosen,
                   choose(device.empty() ? library.devices() : std::vector<Device>()));
    KERNSEL_TRY(complete(chosen));
    if constexpr (std::is_same_v<Problem, GemmProblem>) note_hipblaslt_first(library, chosen);
    return Selector<Problem>(library, std::move(chosen), options());
  }

 private:
  [[nodiscard]] Result<Device> choose(const std::vector<Device>& candidates) const;
  Status complete(Device& chosen) const;
  static void note_hipblaslt_first(const Library<GemmProblem>& library, const Device& chosen);
  [[nodiscard]] UnknownFields unknown_fields() const {
    return estimate_unknown ? UnknownFields::estimate : UnknownFields::refuse;
  }
  [[nodiscard]] SelectOptions options() const;
};

/// For `--help`.
extern const char* const library_help;

}  // namespace kernsel::tool
