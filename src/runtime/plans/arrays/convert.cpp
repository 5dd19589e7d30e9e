#include "runtime/plans/arrays/convert.hpp"

#include "runtime/kernels/exec.hpp"
#include "runtime/reducer.hpp"

#include <keyfold/detail/backend/launch.hpp>

namespace keyfold::runtime {

template <class From, class To>
struct ConvertItems {
  detail::Lines<const From> from;
  detail::Lines<To> to;
  detail::Shape shape;
  std::uint64_t addend;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t row = shape.lines == 1 ? item : item / shape.lines;
    const detail::Position line =
        shape.lines == 1 ? detail::Position{} : shape.position(item % shape.lines);
    const From number = from.at(line).load(row);
    if constexpr (std::is_floating_point_v<To>)
      to.at(line).store(row, static_cast<To>(number));
    else
      to.at(line).store(row, static_cast<To>(static_cast<std::uint64_t>(number) + addend));
  }
};

namespace {

template <class From, class To>
void convert_items(const Array& from, const Array& to, std::int64_t addend) {
  detail::launch_range("keyfold::convert", Exec(), to.extents.items(),
                       ConvertItems<From, To>{lines_of<const From>(from, to), lines_of<To>(to, to),
                                              shape_of(to), static_cast<std::uint64_t>(addend)});
}

template <class Visit>
void with_integer(Scalar type, const Visit& visit) {
  if (type == Scalar::boolean)
    return visit(bool{});
  if (type == Scalar::int32)
    return visit(std::int32_t{});
  detail::require(type == Scalar::int64, "keyfold: these types cannot be converted");
  visit(std::int64_t{});
}

} // namespace

void convert(const Array& from, const Array& to, std::int64_t addend) {
  if (from.type == Scalar::float32 && to.type == Scalar::float64)
    return convert_items<float, double>(from, to, 0);
  with_integer(from.type, [&]<class From>(From) {
    with_integer(to.type, [&]<class To>(To) { convert_items<From, To>(from, to, addend); });
  });
}

Array packed_like(const Array& model, Scalar type, DeviceBuffer& room) {
  Array packed =
      table_of_states(room.reserve(model.extents.items() * size_of(type)), model, model.rows());
  packed.type = type;
  return packed;
}

} // namespace keyfold::runtime
