#include "job/columns/block_order.hpp"

#include <algorithm>

namespace keyfold::job {

std::optional<BlockOrder> BlockOrder::for_chunks(const Source& source, const Layout& layout,
                                                 std::int64_t block_bytes) {
  const Shape& shape = layout.shape();
  const Shape& chunk = source.description().chunk;
  const std::vector<int>& axes = layout.row_axes();
  if (chunk.size() != shape.size() || hdf5::element_count(shape) == 0)
    return std::nullopt;

  // Growing the last axes first keeps the stretches that are copied long.
  Shape block = shape;
  for (const int axis : axes)
    block[axis] = std::min(chunk[axis], shape[axis]);
  const std::int64_t most =
      block_bytes / std::max<std::int64_t>(1, source.description().stored_bytes);
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
    block[*axis] =
        std::clamp(block[*axis] * (most / hdf5::element_count(block)), block[*axis], shape[*axis]);

  const auto thick = std::ranges::find_if(axes, [&](int axis) { return block[axis] > 1; });
  const auto is_whole = [&](int axis) { return block[axis] == shape[axis]; };
  if (thick == axes.end() || std::all_of(thick + 1, axes.end(), is_whole))
    return std::nullopt;

  BlockOrder order;
  for (const int axis : axes) {
    // Chunks count from the start of their part.
    const bool is_joined = static_cast<std::size_t>(axis) == source.joined_axis();
    const Shape parts = is_joined ? source.part_starts() : Shape{0, shape[axis]};
    Shape& cuts = order.cuts_.emplace_back();
    for (std::size_t part = 0; part + 1 < parts.size(); ++part)
      for (std::int64_t cut = parts[part]; cut < parts[part + 1]; cut += block[axis])
        cuts.push_back(cut);
    cuts.push_back(shape[axis]);
  }
  return order;
}

Box BlockOrder::next_box(const Layout& layout, const Box& slab, Range rows) const {
  const std::vector<int>& axes = layout.row_axes();
  Box block = slab;
  std::int64_t row = rows.begin;
  // Narrows the rows axis by axis, down to the block that holds the first.
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t rows_per_index = layout.extents(block).rows / block.count[axes[i]];
    const auto end = std::ranges::upper_bound(cuts_[i], row / rows_per_index);
    block.start[axes[i]] = end[-1];
    block.count[axes[i]] = end[0] - end[-1];
    row -= end[-1] * rows_per_index;
  }

  const Layout within(block.count, axes);
  Box box = within.window(block, {row, row + within.fit(row, rows.size())});
  for (const int axis : axes)
    box.start[axis] += block.start[axis];
  return box;
}

} // namespace keyfold::job
