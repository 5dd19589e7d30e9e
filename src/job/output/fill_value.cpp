#include "job/output/fill_value.hpp"

namespace keyfold::job {

std::optional<std::int64_t> choose_fill_value(runtime::Op op, const hdf5::Description& values) {
  const hdf5::Scalar type = values.element.scalar;
  if (!selects_a_value(op) || !values.can_be_missing || !(is_signed(type) || is_unsigned(type)))
    return std::nullopt;
  if (!values.fill_values.empty())
    return values.fill_values.front(); // No true result can equal it.

  // The limit that a true result is least likely to be.
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - 8 * size_of(type));
  const std::uint64_t largest = is_signed(type) ? all_ones / 2 : all_ones;
  return static_cast<std::int64_t>(
      is_signed(type) && op != runtime::Op::min && op != runtime::Op::bottom ? ~largest : largest);
}

} // namespace keyfold::job
