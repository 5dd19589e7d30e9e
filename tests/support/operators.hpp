#pragma once

// Operators as users write them, each with values on which its results are exact.

#include "support/views.hpp"

#include <ostream>

namespace support {

/// x -> scale * x + shift, modulo 2^32.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;

  bool operator==(const Affine&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Affine& map) {
    return out << map.scale << "x+" << map.shift;
  }
};

/// Not commutative, and with no optional step.
struct Compose {
  KOKKOS_FUNCTION Affine identity() const { return {1, 0}; }
  KOKKOS_FUNCTION Affine combine(Affine f, Affine g) const {
    return {g.scale * f.scale, g.scale * f.shift + g.shift};
  }
};

/// So many maps that each add 1, and so compose to a count.
inline auto shifts(Index count) { return to_view(std::vector<Affine>(count, {1, 1})); }

struct AffineCase {
  using Value = Affine;
  using Result = Affine;
  static Compose op() { return {}; }
  static Affine draw(Random& random) {
    return {static_cast<std::uint32_t>(2 * random.between(0, 1 << 30) + 1),
            static_cast<std::uint32_t>(random.between(0, 1 << 30))};
  }
};

/// Whole numbers so small that no order of adding them rounds.
template <class T>
struct SumCase {
  using Value = T;
  using Result = T;
  static keyfold::Sum op() { return {}; }
  static T draw(Random& random) { return static_cast<T>(random.between(-9, 9)); }
};

/// Few distinct values, so that there are ties. The result shows the row that the operator is told.
struct ArgMaxCase {
  using Value = std::int16_t;
  using Result = std::int64_t;
  static keyfold::ArgMax op() { return {}; }
  static Value draw(Random& random) { return static_cast<Value>(random.between(-300, 300)); }
};

template <class Case>
std::vector<typename Case::Value> draw_values(Random& random, Index count) {
  std::vector<typename Case::Value> values(count);
  for (auto& value : values)
    value = Case::draw(random);
  return values;
}

template <class Case>
auto bound_op() {
  return keyfold::detail::bind<typename Case::Value, typename Case::Result>(Case::op());
}

} // namespace support
