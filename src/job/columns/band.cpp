#include "job/columns/band.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace keyfold::job {
namespace {

std::vector<int> axes_from_first_thick(const Source& source, const Layout& layout) {
  const Shape& chunk = source.description().chunk;
  const std::vector<int>& axes = layout.row_axes();
  if (chunk.size() != layout.shape().size())
    return {};
  const auto is_thick = [&](int axis) { return chunk[axis] > 1 && layout.shape()[axis] > 1; };
  return {std::ranges::find_if(axes, is_thick), axes.end()};
}

/// Calls `copy(in_inner, in_outer, count)` for each stretch of a box along its last axis, with its
/// places in that box and in one around it.
template <class Copy>
void for_each_stretch(const Box& inner, const Box& outer, Copy copy) {
  const std::int64_t stretch = inner.count.back(), size = hdf5::element_count(inner.count);
  std::int64_t place = 0;
  for (std::size_t a = 0; a < inner.start.size(); ++a)
    place = place * outer.count[a] + inner.start[a] - outer.start[a];
  Shape index(inner.count.size(), 0);
  for (std::int64_t item = 0; item < size; item += stretch) {
    copy(item, place, stretch);
    std::int64_t stride = outer.count.back();
    for (std::size_t a = index.size() - 1; a-- > 0; stride *= outer.count[a]) {
      place += stride;
      if (++index[a] < inner.count[a])
        break;
      place -= std::exchange(index[a], 0) * stride;
    }
  }
}

} // namespace

bool Band::is_needed(const Source& source, const Layout& layout, std::int64_t cache_bytes) {
  const std::vector<int> axes = axes_from_first_thick(source, layout);
  if (source.element().scalar == Scalar::string || axes.size() < 2)
    return false;
  Shape layer = source.description().chunk;
  for (const int axis : std::span(axes).subspan(1))
    layer[axis] *= (layout.shape()[axis] + layer[axis] - 1) / layer[axis];
  double bytes = static_cast<double>(source.description().stored_bytes);
  for (const std::int64_t extent : layer)
    bytes *= static_cast<double>(extent);
  return layer != source.description().chunk && bytes > static_cast<double>(cache_bytes);
}

Band::Band(const Source& source, const Layout& layout, std::int64_t bytes)
    : source_(source), axes_(axes_from_first_thick(source, layout)), bytes_(bytes) {}

bool Band::read(const Box& box, Scalar type, void* items, std::uint8_t* missing) {
  const std::int64_t item_bytes = size_of(type);
  if (hdf5::element_count(box.count) == 0)
    return false;
  if (!holds(box)) {
    const int axis = axes_.front();
    Box band = box;
    for (const int later : std::span(axes_).subspan(1)) {
      band.start[later] = 0;
      band.count[later] = source_.shape()[later];
    }
    band.count[axis] = 1;
    const std::int64_t steps =
        bytes_ / (item_bytes + (missing != nullptr ? 1 : 0)) / hdf5::element_count(band.count);
    if (steps <= box.count[axis])
      return source_.read(box, type, items, missing);
    band.count[axis] = std::min(steps, source_.shape()[axis] - box.start[axis]);
    held_ = std::move(band);
    fill(type, missing != nullptr);
  }

  for_each_stretch(box, *held_, [&](std::int64_t to, std::int64_t from, std::int64_t count) {
    std::memcpy(static_cast<std::byte*>(items) + to * item_bytes, &items_[from * item_bytes],
                count * item_bytes);
    if (missing != nullptr)
      std::copy_n(&marks_[from], count, missing + to);
  });
  return missing != nullptr && any_flaw(missing, hdf5::element_count(box.count));
}

bool Band::holds(const Box& box) const {
  for (std::size_t a = 0; held_ && a < box.start.size(); ++a)
    if (box.start[a] < held_->start[a] ||
        box.start[a] + box.count[a] > held_->start[a] + held_->count[a])
      return false;
  return held_.has_value();
}

// Tile by tile, each of which is one chunk across and, to keep it small, at most one deep.
void Band::fill(Scalar type, bool has_marks) {
  const Box& band = *held_;
  const Shape& chunk = source_.description().chunk;
  const std::int64_t item_bytes = size_of(type);
  items_.resize(hdf5::element_count(band.count) * item_bytes);
  marks_.resize(has_marks ? hdf5::element_count(band.count) : 0);
  const auto end_of = [&](int axis) { return band.start[axis] + band.count[axis]; };
  for (Box tile = band; tile.start[axes_.front()] < end_of(axes_.front());) {
    for (const int axis : axes_)
      tile.count[axis] =
          std::min(chunk[axis] - tile.start[axis] % chunk[axis], end_of(axis) - tile.start[axis]);
    tile_items_.resize(hdf5::element_count(tile.count) * item_bytes);
    tile_marks_.assign(has_marks ? hdf5::element_count(tile.count) : 0, 0);
    source_.read(tile, type, tile_items_.data(), has_marks ? tile_marks_.data() : nullptr);
    for_each_stretch(tile, band, [&](std::int64_t from, std::int64_t to, std::int64_t count) {
      std::memcpy(&items_[to * item_bytes], &tile_items_[from * item_bytes], count * item_bytes);
      if (has_marks)
        std::copy_n(&tile_marks_[from], count, &marks_[to]);
    });
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
      tile.start[*axis] += tile.count[*axis];
      if (tile.start[*axis] < end_of(*axis) || *axis == axes_.front())
        break;
      tile.start[*axis] = 0;
    }
  }
}

} // namespace keyfold::job
