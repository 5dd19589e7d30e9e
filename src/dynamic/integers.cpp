// Kernels see all integers as int64, and learn at run time whether the bits are unsigned.

#include "dynamic/by_type.hpp"
#include "dynamic/families.hpp"

namespace keyfold::dynamic {
namespace {

using Bits = std::int64_t;

/// In 128 bits, which no sum of 2^63 values can leave.
struct ExactSum {
  struct State {
    std::uint64_t low;
    std::int64_t high;
  };
  static constexpr bool commutative = true;

  std::int64_t sign_mask; ///< All ones for signed values, or else 0.

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return {0, 0}; }
  KOKKOS_FORCEINLINE_FUNCTION State lift(Bits bits) const {
    return {static_cast<std::uint64_t>(bits), (bits >> 63) & sign_mask};
  }
  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& a, const State& b) const {
    const std::uint64_t low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low ? 1 : 0)};
  }
};

/// Its own inverse. It makes the order that is wanted the ascending order of int64.
struct Reorder {
  Bits flipped;
  KOKKOS_FORCEINLINE_FUNCTION Bits operator()(Bits bits) const { return bits ^ flipped; }
};

struct AsDouble {
  bool is_signed;
  KOKKOS_FORCEINLINE_FUNCTION double operator()(Bits bits) const {
    return is_signed || bits >= 0 ? static_cast<double>(bits)
                                  : static_cast<double>(static_cast<std::uint64_t>(bits));
  }
};

template <class Integer>
std::unique_ptr<Reducer> make_sum() {
  const ExactSum sum{std::is_signed_v<Integer> ? -1 : 0};
  return assemble<Bits, Scans::yes>(sum, AsIs{}, [sum](const ExactSum::State& state) {
    if (state.high != sum.lift(static_cast<Bits>(state.low)).high)
      throw Overflow(std::string("integer overflow: a sum does not fit in ") +
                     (std::is_signed_v<Integer> ? "int64" : "uint64"));
    return static_cast<Integer>(state.low);
  });
}

template <class Integer>
std::unique_ptr<Reducer> make(Op op, const ReducerOptions& options) {
  constexpr bool is_signed = std::is_signed_v<Integer>;
  if (op == Op::sum)
    return make_sum<Integer>();
  if (op == Op::product)
    return assemble<Bits, Scans::yes, Where::host>(Product{}, AsIs{},
                                                   [](Bits bits) { return Integer(bits); });
  if (!is_extremum(op))
    return make_common<Bits, Integer>(op, options, AsDouble{is_signed});

  const Reorder order{
      (is_signed ? 0 : detail::lowest<Bits>)^(op == Op::min || op == Op::argmin ? 0 : -1)};
  if (!selects_a_value(op))
    return assemble<Bits>(ArgMin{}, order);
  return assemble<Bits, Scans::yes>(Min{}, order,
                                    [order](Bits bits) { return Integer(order(bits)); });
}

} // namespace

std::unique_ptr<Reducer> make_integer_reducer(Op op, bool is_signed,
                                              const ReducerOptions& options) {
  return is_signed ? make<std::int64_t>(op, options) : make<std::uint64_t>(op, options);
}

} // namespace keyfold::dynamic
