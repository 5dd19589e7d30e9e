#pragma once

// Ill-conditioned data, with the same bits on every platform: no function of libm makes any of it.

#include "support/random.hpp"

#include <bit>
#include <cstdint>
#include <vector>

namespace support {

/// A random sign and significand. The exponent is clamped to those of doubles, subnormals included.
inline double with_exponent(Random& random, Index exponent) {
  const std::uint64_t field = std::clamp<Index>(exponent + 1023, 0, 2046);
  const std::uint64_t fraction = random.between(0, (Index{1} << 52) - 1);
  const std::uint64_t sign = random.between(0, 1);
  return std::bit_cast<double>(sign << 63 | field << 52 | fraction);
}

template <class T>
void shuffle(Random& random, std::vector<T>& items) {
  for (Index i = std::ssize(items) - 1; i > 0; --i)
    std::swap(items[i], items[random.between(0, i)]);
}

/// Finite values with exponents up to `reach` either way. They span a narrow or a wide range, may
/// cancel, crowd round one number or have few bits, which makes for ties.
inline std::vector<double> hard_values(Random& random, Index count, Index reach = 1080) {
  const Index top = random.one_in(4) ? random.among({-reach + 60, Index{0}, Index{19}, reach})
                                     : random.between(-reach, reach);
  const Index range = random.among({0, 3, 25, 70, 130, 2200});
  const bool cancels = random.one_in(3);
  const bool sparse = random.one_in(8);
  const std::uint64_t crowded = random.one_in(3) ? (std::uint64_t{1} << random.between(0, 30)) : 0;
  const std::uint64_t kept = ~std::uint64_t{0} << (random.one_in(4) ? random.between(40, 52) : 0);
  const auto centre = std::bit_cast<std::uint64_t>(with_exponent(random, top));

  std::vector<double> values;
  while (std::ssize(values) < count) {
    const double x = with_exponent(random, std::max(top - random.between(0, range), -reach));
    if (crowded != 0)
      values.push_back(std::bit_cast<double>(centre ^ random.between(0, crowded - 1)));
    else if (cancels && values.size() % 2 == 1 && !random.one_in(20))
      values.push_back(-values.back());
    else if (sparse && !random.one_in(50))
      values.push_back(random.one_in(2) ? 0.0 : -0.0);
    else
      values.push_back(std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & kept));
  }
  shuffle(random, values);
  return values;
}

/// Stretches of hard values, each of its own kind, with a few infinities and NaNs among them.
inline std::vector<double> mixed_values(Random& random, Index count, Index reach = 1080) {
  std::vector<double> values;
  while (std::ssize(values) < count) {
    const Index length = 1 + random.between(0, Index{1} << random.between(2, 16));
    const auto more = hard_values(random, std::min(length, count - std::ssize(values)), reach);
    values.insert(values.end(), more.begin(), more.end());
    if (random.one_in(8))
      values.back() = random.among<double>({INFINITY, -INFINITY, NAN});
  }
  return values;
}

template <class T>
std::vector<std::uint64_t> bit_patterns(const std::vector<T>& items) {
  std::vector<std::uint64_t> patterns;
  for (const T& item : items) {
    if constexpr (sizeof(T) == 16) {
      patterns.push_back(std::bit_cast<std::uint64_t>(item.real()));
      patterns.push_back(std::bit_cast<std::uint64_t>(item.imag()));
    } else {
      using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      patterns.push_back(std::bit_cast<Bits>(item));
    }
  }
  return patterns;
}

} // namespace support
