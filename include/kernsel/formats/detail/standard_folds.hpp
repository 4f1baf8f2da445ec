#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// SHA-256 (FIPS 180-4), as eight words that sort as its hexadecimal digits do. It guards nothing.
/// The `fold` column is defined by it, so any other hash would move problems to other folds.
inline std::array<std::uint32_t, 8> sha256(std::string message) {
  // The standard's constants are the first bits after the point of the roots of primes.
  static const auto constants = [] {
    std::array<std::array<std::uint32_t, 64>, 2> roots{};
    const auto bits = [](double x) { return static_cast<std::uint32_t>(std::fmod(x, 1) * 0x1p32); };
    for (std::size_t found = 0, number = 2; found < 64; ++number) {
      std::size_t divisor = 2;
      while (number % divisor != 0) ++divisor;
      if (divisor != number) continue;
      roots[0][found] = bits(std::sqrt(static_cast<double>(number)));
      roots[1][found++] = bits(std::cbrt(static_cast<double>(number)));
    }
    return roots;
  }();
  const auto turn = [](std::uint32_t x, unsigned by) { return (x >> by) | (x << (32 - by)); };

  const std::uint64_t length = message.size() * 8;
  message += '\x80';
  message.append((120 - message.size() % 64) % 64, '\0');
  for (int shift = 56; shift >= 0; shift -= 8) message += static_cast<char>(length >> shift);

  std::array<std::uint32_t, 8> hash{};
  std::copy_n(constants[0].begin(), hash.size(), hash.begin());
  for (std::size_t block = 0; block < message.size(); block += 64) {
    std::array<std::uint32_t, 64> w{};
    for (std::size_t i = 0; i < 64; ++i) {
      w[i / 4] = (w[i / 4] << 8U) | static_cast<unsigned char>(message[block + i]);
    }
    for (std::size_t i = 16; i < 64; ++i) {
      w[i] = w[i - 16] + (turn(w[i - 15], 7) ^ turn(w[i - 15], 18) ^ (w[i - 15] >> 3U)) + w[i - 7] +
             (turn(w[i - 2], 17) ^ turn(w[i - 2], 19) ^ (w[i - 2] >> 10U));
    }
    std::array<std::uint32_t, 8> state = hash;
    for (std::size_t i = 0; i < 64; ++i) {
      const auto [a, b, c, d, e, f, g, h] = state;
      const std::uint32_t t1 = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) +
                               constants[1][i] + w[i];
      const std::uint32_t t2 =
          (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      state = {t1 + t2, a, b, c, d + t1, e, f, g};
    }
    for (std::size_t i = 0; i < hash.size(); ++i) hash[i] += state[i];
  }
  return hash;
}

/// The `fold` column of a timing table: problems are sorted by the SHA-256 of their comma-joined
/// values, and dealt in turn into five folds.
inline std::vector<std::uint32_t> standard_folds(const std::vector<AnyProblem>& problems) {
  std::vector<std::pair<std::array<std::uint32_t, 8>, std::size_t>> order;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    std::vector<std::string> values;
    for (const std::int64_t value : problems[i].values) values.push_back(std::to_string(value));
    order.emplace_back(sha256(join(values, ",")), i);
  }
  std::sort(order.begin(), order.end());
  std::vector<std::uint32_t> folds(problems.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    folds[order[i].second] = static_cast<std::uint32_t>(i % 5);
  }
  return folds;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
