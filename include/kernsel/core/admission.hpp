#pragma once

#include <array>
#include <string>

#include <kernsel/core/device.hpp>
#include <kernsel/core/request.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How a solution's work-groups get their work. The numbers are TensileLite's stream-K modes.
enum class StreamK : std::uint8_t { off = 0, static_grid = 3, dynamic_queue = 4, hybrid = 5 };

/// What a solution asks of the caller and the device to run one problem.
struct Needs {
  std::uint64_t workspace = 0;   ///< Bytes.
  std::uint64_t work_items = 0;  ///< Work-group size times work-group count; 0 if unknown.
  std::uint32_t alignment = 1;   ///< Bytes that must divide every pointer.
  std::uint32_t lds_bytes = 0;
  Notes notes = Notes::none;
  StreamK stream_k = StreamK::off;
  std::uint8_t queue_count = 8;  ///< Work queues compiled into a dynamic kernel, one for each XCD.
};

/// Why a solution is not admitted.
enum class Refusal : std::uint8_t {
  none,
  device,
  problem,
  notes,
  alignment,
  lds,
  launch_limits,
  workspace,
  dynamic_queue,
  filtered,  ///< By the caller's filter, an engine or a policy.
};

namespace detail {

inline bool schedules_dynamically(const Limits& limits) {
  return limits.scheduling == Scheduling::dynamic || limits.scheduling == Scheduling::automatic;
}

inline bool uses_dynamic_queue(StreamK mode, const Limits& limits) {
  if (mode != StreamK::hybrid) return mode == StreamK::dynamic_queue;
  return schedules_dynamically(limits) ||
         (limits.scheduling == Scheduling::standard && limits.cu_budget > 0);
}

inline Notes excluded_notes(const Limits& limits) {
  return limits.deterministic_only ? limits.excluded | Notes::nondeterministic : limits.excluded;
}

inline std::string note_list(Notes notes) {
  std::string text;
  for (std::size_t bit = 0; bit < note_names.size(); ++bit) {
    if ((static_cast<unsigned>(notes) >> bit & 1U) == 0) continue;
    text.append(text.empty() ? "" : ", ").append(note_names[bit]);
  }
  return text;
}

/// A refusal in words, with the numbers that `admit` compared.
[[nodiscard]] inline std::string refusal_text(Refusal refusal, const Needs& needs,
                                              const Limits& limits, const Device& device) {
  switch (refusal) {
    case Refusal::none:
      return "is admitted";
    case Refusal::device:
      return fmt::format("is not for the device '{}'", device.name());
    case Refusal::problem:
      return "does not apply to this problem";
    case Refusal::notes:
      if (const Notes barred = needs.notes & excluded_notes(limits); barred != Notes::none) {
        return fmt::format("has an excluded note: {}", note_list(barred));
      }
      return fmt::format("lacks a required note: {}", note_list(limits.required));
    case Refusal::alignment:
      return fmt::format("needs pointers aligned to {} bytes, and they are aligned to {}",
                         needs.alignment, limits.alignment);
    case Refusal::lds:
      return fmt::format("needs {} bytes of LDS, and the limit is {}", needs.lds_bytes,
                         limits.lds_bytes != 0 && needs.lds_bytes > limits.lds_bytes
                             ? limits.lds_bytes
                             : device.lds_bytes);
    case Refusal::launch_limits:
      return fmt::format("would launch {} work-items, and the limit is 4294967295",
                         needs.work_items);
    case Refusal::workspace:
      return fmt::format("needs {} bytes of workspace, which exceeds limit {}", needs.workspace,
                         limits.workspace);
    case Refusal::dynamic_queue:
      return fmt::format(
          "has {} dynamic work queues, one for each XCD, and the device has {} XCDs",
          needs.queue_count,
          device.xcd_count == 0 ? "an unknown number of" : std::to_string(device.xcd_count));
    case Refusal::filtered:
      break;
  }
  return "is filtered out by the caller";
}

}  // namespace detail

/// The part of admission that every solution goes through once it applies to the device and the
/// problem, whether it comes from a library, an engine or a pin.
[[nodiscard]] inline Refusal admit(const Needs& needs, const Limits& limits, const Device& device) {
  if ((needs.notes & limits.required) != limits.required ||
      (needs.notes & detail::excluded_notes(limits)) != Notes::none) {
    return Refusal::notes;
  }
  if (needs.alignment > limits.alignment) return Refusal::alignment;
  for (const std::uint32_t ceiling : {limits.lds_bytes, device.lds_bytes}) {
    if (ceiling != 0 && needs.lds_bytes > ceiling) return Refusal::lds;
  }
  if (needs.stream_k == StreamK::off && needs.work_items > 0xFFFFFFFFU) {
    return Refusal::launch_limits;
  }
  if (needs.workspace > limits.workspace) return Refusal::workspace;
  if (detail::uses_dynamic_queue(needs.stream_k, limits)) {
    const std::uint32_t xcds = device.xcd_count;
    if (xcds == 0 || (xcds & (xcds - 1)) != 0 || xcds != needs.queue_count) {
      return Refusal::dynamic_queue;
    }
  }
  return Refusal::none;
}

KERNSEL_DETAIL_END_NAMESPACE
