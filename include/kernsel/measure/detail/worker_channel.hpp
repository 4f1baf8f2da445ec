#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kernsel/measure/detail/bench.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One message between the tuner and its worker. Both are the same program, so values go as bytes.
class Packet {
 public:
  enum class Kind : std::uint8_t { start, started, ready, order, reading, error, ended };
  static constexpr std::size_t max_bytes = 1U << 16U;

  explicit Packet(Kind kind) : bytes_(1, static_cast<char>(kind)) {}
  explicit Packet(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] Kind kind() const { return static_cast<Kind>(bytes_[0]); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  template <class... Values>
  Packet& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }

  template <class... Values>
  void get(Values&... values) {
    (get_one(values), ...);
  }

 private:
  template <class T>
  void put_one(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      const std::size_t count = std::min(value.size(), max_bytes / 4 / sizeof value[0]);
      put_one(count);
      for (std::size_t i = 0; i < count; ++i) put_one(value[i]);
    }
  }

  template <class T>
  void get_one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (bytes_.size() - read_ < sizeof value) return;
      std::memcpy(&value, bytes_.data() + read_, sizeof value);
      read_ += sizeof value;
    } else {
      std::size_t count = 0;
      get_one(count);
      value.resize(std::min(count, max_bytes));
      for (auto& element : value) get_one(element);
    }
  }

  std::string bytes_;
  std::size_t read_ = 1;
};

/// Calls `visit` with the fields that cross, so that writing and reading cannot disagree.
template <class Order, class Visit>
void visit_order(Order& order, Visit visit) {
  visit(order.step, order.solution, order.count, order.sample, order.flags, order.problem.values);
}

template <class AnyDevice, class AnyVersions, class Visit>
void visit_greeting(AnyDevice& device, AnyVersions& versions, Visit visit) {
  visit(device.architecture, device.cu_count, device.chip_id, device.xcd_count, device.lds_bytes,
        device.wavefront, device.l2_bytes, device.core_khz, device.memory_khz, versions.runtime,
        versions.compiler);
}

/// One end of a socket that keeps messages whole, so a process that dies leaves no half of one.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(socket_); }

  /// A failure shows as the end of the channel at the next `receive`.
  void send(const Packet& packet) const {
    const std::string& bytes = packet.bytes();
    while (::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
  }

  /// Empty when the other end has closed.
  std::optional<Packet> receive() {
    ssize_t size = 0;
    do {
      size = recv(socket_, buffer_.data(), buffer_.size(), 0);
    } while (size < 0 && errno == EINTR);
    if (size <= 0) return std::nullopt;
    return Packet(std::string(buffer_.data(), static_cast<std::size_t>(size)));
  }

  /// Whether `receive` would return within the time. Time during which this process is stopped,
  /// as a suspended job's is, counts as one slice.
  [[nodiscard]] bool wait_for_packet(double seconds) const {
    constexpr double slice = 0.05;
    while (seconds > 0) {
      const auto start = std::chrono::steady_clock::now();
      if (poll_for(POLLIN, static_cast<int>(1000 * std::min(seconds, slice)) + 1)) return true;
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      seconds -= std::min(waited.count(), 2 * slice);
    }
    return false;
  }

  [[nodiscard]] bool wait_for_hang_up(int milliseconds) const { return poll_for(0, milliseconds); }

  /// Ends the channel even where another process has inherited this end.
  void hang_up() const { shutdown(socket_, SHUT_RDWR); }

 private:
  [[nodiscard]] bool poll_for(short events, int milliseconds) const {
    pollfd watched{socket_, events, 0};
    return poll(&watched, 1, milliseconds) > 0;
  }

  int socket_;
  std::vector<char> buffer_ = std::vector<char>(Packet::max_bytes);
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
