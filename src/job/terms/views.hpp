#pragma once

// Terms that pick or repeat the items of another, of any type.

#include "job/terms/term.hpp"

namespace keyfold::job {

/// So many indices of one axis.
struct Slice {
  std::int64_t start = 0, count = 0, step = 1;
  bool operator==(const Slice&) const = default;
};
using Selection = std::vector<Slice>;

/// All of a shape.
Selection select_all(const Shape& shape);

/// The selected items. `map` keeps the order of the axes, and leaves out only those of one item;
/// the other axes of `rank` get the extent 1.
TermPointer make_slice(const TermPointer& operand, const Selection& selection, const AxisMap& map,
                       int rank);

/// As Outline::on_axes, which covers transposing too.
TermPointer make_broadcast(const TermPointer& operand, const AxisMap& map, const Shape& shape,
                           const hdf5::Dimensions& dimensions);

} // namespace keyfold::job
