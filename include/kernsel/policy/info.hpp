#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/policy/chain.hpp>
#include <kernsel/policy/info.h>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::array<std::string PolicyInfo::*, KERNSEL_TEXT_COUNT> policy_texts{
    &PolicyInfo::name, &PolicyInfo::plugin_name, &PolicyInfo::plugin_version,
    &PolicyInfo::api_version, &PolicyInfo::source};

inline kernsel_status count_policies(const void* chain, std::size_t* count) {
  *count = static_cast<const PolicyChain*>(chain)->policies().size();
  return KERNSEL_OK;
}

inline kernsel_status copy_policy_info(const void* chain, std::size_t index, std::int64_t* id,
                                       std::int64_t* place, char* const* texts,
                                       std::size_t* const* lengths) {
  const std::vector<Policy>& policies = static_cast<const PolicyChain*>(chain)->policies();
  if (index >= policies.size()) return KERNSEL_BAD_PARAM;
  const PolicyInfo& info = policies[index].info;
  if (id != nullptr) *id = info.id;
  if (place != nullptr) *place = info.place ? static_cast<std::int64_t>(*info.place) : -1;
  const bool filling = std::count(texts, texts + policy_texts.size(), nullptr) == 0;
  for (std::size_t i = 0; i < policy_texts.size(); ++i) {
    const std::string& text = info.*policy_texts[i];
    if (filling && *lengths[i] > 0) texts[i][text.copy(texts[i], *lengths[i] - 1)] = '\0';
    *lengths[i] = text.size() + 1;
  }
  return KERNSEL_OK;
}

KERNSEL_DETAIL_ON_USE
inline Result<PolicyInfo> read_policy_info(const kernsel_handle* handle, std::size_t index) {
  PolicyInfo info;
  std::int64_t place = -1;
  std::array<char*, KERNSEL_TEXT_COUNT> texts{};
  std::array<std::size_t, KERNSEL_TEXT_COUNT> lengths{};
  const auto ask = [&](const char* call) -> Status {
    const kernsel_status status = kernsel_get_heuristic_policy_info(
        handle, index, &info.id, &place, texts[0], &lengths[0], texts[1], &lengths[1], texts[2],
        &lengths[2], texts[3], &lengths[3], texts[4], &lengths[4]);
    if (status == KERNSEL_OK) return {};
    return fail(ErrorCode::plugin, "the {} call for the policy at index {} failed with {}", call,
                index, status_text(status));
  };
  KERNSEL_TRY(ask("size"));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    // One byte more, for a provider whose lengths leave out the NUL.
    (info.*policy_texts[i]).resize(++lengths[i]);
    texts[i] = (info.*policy_texts[i]).data();
  }
  KERNSEL_TRY(ask("fill"));
  for (const auto member : policy_texts) {
    std::string& text = info.*member;
    text.resize(std::min(text.find('\0'), text.size()));
  }
  if (place >= 0) info.place = static_cast<std::size_t>(place);
  return info;
}

}  // namespace detail

/// The handle for the calls in info.h. The chain must outlive it.
[[nodiscard]] inline kernsel_handle handle_of(const PolicyChain& chain) {
  return {&chain, detail::count_policies, detail::copy_policy_info};
}

kernsel_handle handle_of(PolicyChain&&) = delete;

/// One record for each usable policy, in or out of the order.
KERNSEL_DETAIL_ON_USE
inline Result<std::vector<PolicyInfo>> get_loaded_heuristic_policy_infos(
    const kernsel_handle* handle) {
  if (handle == nullptr) return fail(ErrorCode::invalid_value, "the handle is null");
  std::size_t count = 0;
  if (const kernsel_status status = kernsel_get_heuristic_policy_count(handle, &count);
      status != KERNSEL_OK) {
    return fail(ErrorCode::plugin, "counting the policies failed with {}",
                detail::status_text(status));
  }
  std::vector<PolicyInfo> infos;
  for (std::size_t index = 0; index < count; ++index) {
    KERNSEL_ASSIGN(PolicyInfo info, detail::read_policy_info(handle, index));
    infos.push_back(std::move(info));
  }
  return infos;
}

KERNSEL_DETAIL_ON_USE
inline Result<std::vector<PolicyInfo>> get_loaded_heuristic_policy_infos(const PolicyChain& chain) {
  const kernsel_handle handle = handle_of(chain);
  return get_loaded_heuristic_policy_infos(&handle);
}

KERNSEL_DETAIL_END_NAMESPACE
