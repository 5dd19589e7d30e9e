// Kernels see all integers as int64, and learn at run time whether the bits are unsigned.

#include "runtime/device.hpp"
#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

/// In 128 bits, which no sum of 2^63 values can leave.
struct ExactSum {
  struct State {
    std::uint64_t low;
    std::int64_t high;
  };
  static constexpr bool commutative = true;
  std::int64_t sign_mask; ///< All ones for signed values, or else 0.

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return {0, 0}; }
  KOKKOS_FORCEINLINE_FUNCTION State lift(std::int64_t bits, std::int64_t /*row*/ = 0) const {
    return {static_cast<std::uint64_t>(bits), (bits >> 63) & sign_mask};
  }
  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& a, const State& b) const {
    const std::uint64_t low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low ? 1 : 0)};
  }
};

struct FinishExactSum {
  ExactSum sum;
  std::int64_t* overflowed;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(const ExactSum::State& state) const {
    const auto bits = static_cast<std::int64_t>(state.low);
    if (state.high != sum.lift(bits).high)
      *overflowed = 1;
    return bits;
  }
  KOKKOS_FORCEINLINE_FUNCTION ExactSum::State resume(std::int64_t held) const {
    return sum.lift(held);
  }
};

class IntegerSum final
    : public TypedReducer<OnItems<ExactSum, std::int64_t, AsIs, Kernels::tuned>,
                          AnyLines<std::int64_t>, FinishExactSum, Kernels::tuned> {
public:
  /// `memory` holds the flag that `finish` sets.
  IntegerSum(const FinishExactSum& finish, DeviceBuffer memory, const ReducerRequest& request)
      : TypedReducer({finish.sum, {}}, finish, request, {widened(request.type)}),
        memory_(std::move(memory)),
        overflowed_(finish.overflowed) {}

  void check() const override {
    if (detail::read_on_host(Exec(), overflowed_) != 0)
      throw Overflow("integer overflow: a sum does not fit in " + to_string(result_type()));
  }

private:
  DeviceBuffer memory_;
  const std::int64_t* overflowed_;
};

using Wrapping = detail::BoundTo<Sum, std::int64_t>;

/// In 64 bits, which is two to four times as fast.
class WrappingSum final
    : public TypedReducer<OnItems<Wrapping, std::int64_t, AsIs, Kernels::tuned>,
                          AnyLines<std::int64_t>, ValueFinish<Wrapping>, Kernels::tuned> {
public:
  explicit WrappingSum(const ReducerRequest& request)
      : TypedReducer({}, {}, request, {widened(request.type)}) {}

  bool states_are(Scalar type) const override { return is_held_as<std::int64_t>(type); }
};

std::unique_ptr<Reducer> make_integer_sum(const ReducerRequest& request) {
  if (request.wraps)
    return std::make_unique<WrappingSum>(request);
  constexpr std::int64_t no = 0;
  DeviceBuffer memory;
  const FinishExactSum finish{{is_unsigned(request.type) ? 0 : -1},
                              reinterpret_cast<std::int64_t*>(memory.reserve(sizeof no))};
  copy_to_device(finish.overflowed, &no, sizeof no);
  return std::make_unique<IntegerSum>(finish, std::move(memory), request);
}

} // namespace keyfold::runtime
