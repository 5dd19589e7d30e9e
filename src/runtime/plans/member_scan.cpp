// The rows are copied into the plan's sorted order, scanned there as runs, and their results copied
// back. So no operator needs kernels of its own for groups, and the output may be the input.

#include "runtime/plans/member_scan.hpp"

#include "runtime/kernels/exec.hpp"
#include "runtime/plans/arrays/convert.hpp"

#include <keyfold/detail/tables/scan.hpp>

namespace keyfold::runtime {

/// Copies between the rows of an array and their places in a packed one.
template <class Item, class Packed>
struct MoveRows {
  Item* items;
  LineIndices indices;
  Packed* packed;
  detail::Shape shape; ///< of the packed array
  const std::int64_t* order;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t place = shape.lines == 1 ? task : task / shape.lines;
    const detail::Position line = shape.position(task - place * shape.lines);
    Item& item = items[indices.first(line) + order[place] * indices.stride];
    if constexpr (std::is_const_v<Item>)
      packed[task] = item;
    else
      item = static_cast<Item>(packed[task]);
  }
};

struct TwoWords {
  std::uint64_t words[2];
};

struct ListGroupsInOrder {
  detail::Labels labels;
  const std::int64_t* order;
  std::int64_t* groups;

  KOKKOS_FUNCTION void operator()(std::int64_t place) const {
    groups[place] = labels.load(order[place]);
  }
};

namespace {

template <class Item, class Packed>
void move_rows(const Array& array, const Array& packed, const detail::Order& order) {
  detail::launch_range("keyfold::scan::move", Exec(), packed.extents.items(),
                       MoveRows<Item, Packed>{static_cast<Item*>(array.data),
                                              {array, array},
                                              static_cast<Packed*>(packed.data),
                                              shape_of(packed),
                                              order.rows});
}

/// Items are only moved, so their size is all that matters.
template <class Visit>
void with_bits_of(Scalar type, const Visit& visit) {
  if (size_of(type) == 1)
    return visit(std::uint8_t{});
  if (size_of(type) == 2)
    return visit(std::uint16_t{});
  if (size_of(type) == 4)
    return visit(std::uint32_t{});
  if (size_of(type) == 8)
    return visit(std::uint64_t{});
  visit(TwoWords{});
}

Array gather_rows(const Array& array, const detail::Order& order, DeviceBuffer& room) {
  const Array packed =
      packed_like(slice(array, array.axis, 0, order.grouping.rows), array.type, room);
  with_bits_of(array.type,
               [&]<class Bits>(Bits) { move_rows<const Bits, Bits>(array, packed, order); });
  return packed;
}

void put_rows_back(const Array& packed, const detail::Order& order, const Array& array) {
  if (packed.type != array.type)
    return move_rows<float, double>(array, packed, order);
  with_bits_of(array.type, [&]<class Bits>(Bits) { move_rows<Bits, Bits>(array, packed, order); });
}

} // namespace

void MemberScan::scan(detail::Members& members, const ScanArguments& arguments,
                      const detail::StateTable& earlier) {
  const Reducer& reducer = *arguments.reducer.kernels;
  const Array& out = arguments.out;
  if (out.extents.items() == 0)
    return;
  members.needs_order = true;
  const detail::Order& order = detail::order_of(Exec(), members);
  const Values values = in_order(arguments.values, order);

  // Floats are not rounded to the output's type until they have met the lower ranks' states.
  const bool goes_on = earlier.data != nullptr;
  const Scalar type = goes_on && out.type == Scalar::float32 ? reducer.result_type() : out.type;
  const Array results = packed_like(values.numbers, type, results_);
  reducer.scan(values, order.grouping, &results, arguments.exclusive);
  if (goes_on)
    take_in(earlier, members, order, reducer, results);
  if (order.grouping.rows < members.rows)
    fill_with_identity(reducer, out);
  put_rows_back(results, order, out);
}

Values MemberScan::in_order(const Values& values, const detail::Order& order) {
  Values sorted{gather_rows(values.numbers, order, numbers_)};
  if (values.weights)
    sorted.weights = gather_rows(*values.weights, order, weights_);
  if (values.missing != nullptr) {
    Array mask = values.numbers;
    mask.data = const_cast<std::uint8_t*>(values.missing);
    mask.type = Scalar::uint8;
    sorted.missing = static_cast<const std::uint8_t*>(gather_rows(mask, order, missing_).data);
  }
  return sorted;
}

// The operators that scan are commutative, so what came earlier may be combined last.
void MemberScan::take_in(const detail::StateTable& earlier, const detail::Members& members,
                         const detail::Order& order, const Reducer& reducer, const Array& results) {
  const std::int64_t rows = results.rows();
  auto* const groups =
      reinterpret_cast<std::int64_t*>(groups_.reserve(rows * sizeof(std::int64_t)));
  detail::launch_range("keyfold::scan::groups", Exec(), rows,
                       ListGroupsInOrder{detail::labels_of(Exec(), members), order.rows, groups});
  const detail::StateTable of_rows{states_.reserve(rows * earlier.stride), earlier.stride};
  reducer.join({.from = earlier,
                .to = of_rows,
                .targets = rows,
                .lines = results.lines(),
                .source_slots = groups});
  reducer.finish(of_rows, reducer.sizes().state_bytes, results, true);
}

void MemberScan::fill_with_identity(const Reducer& reducer, const Array& out) {
  const detail::StateTable identity{states_.reserve(reducer.sizes().state_bytes), 0};
  reducer.join({.to = identity, .targets = 1, .copies = 0});
  reducer.finish(identity, 0, out);
}

} // namespace keyfold::runtime
