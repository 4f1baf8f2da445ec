#pragma once

#include <cstdint>
#include <string>

#include <hsa/hsa.h>

namespace made_up {

/// Where the GPU's address 0 is. Only what is mapped for the GPU can be reached through it.
inline char* aperture = nullptr;
inline std::uint64_t aperture_bytes = 0;

template <class T = char>
T* at(std::uint64_t address) {
  const auto start = address < aperture_bytes ? reinterpret_cast<std::uint64_t>(aperture) : 0;
  return reinterpret_cast<T*>(start + address);
}

template <class T = char>
T* at(const void* address) {
  return at<T>(reinterpret_cast<std::uint64_t>(address));
}

/// Does on the host what a few kernels would, and nothing for the rest.
void stand_in_for(const std::string& kernel, const hsa_kernel_dispatch_packet_t& packet);

}  // namespace made_up
