#include "runtime/plans/arrays/mirror.hpp"

#include <algorithm>

namespace keyfold::runtime {

Array Mirror::attach(const Array& array, bool is_staged) {
  copy_ = nullptr;
  if (!is_staged || array.extents.items() == 0)
    return array;
  given_ = array;
  Array staged = array;
  staged.data = copy_ = room_.reserve(array.layout().width());
  return staged;
}

void Mirror::load() const {
  if (copy_ != nullptr)
    copy_to_device(copy_, given_.data, given_.layout().width());
}

void Mirror::store() {
  if (copy_ == nullptr)
    return;
  const auto& [extents, strides, address, item_bytes] = given_.layout();
  const std::int64_t width = given_.layout().width();
  if (width == extents.items() * item_bytes)
    return copy_to_host(given_.data, copy_, width);

  with_gaps_.resize(width);
  copy_to_host(with_gaps_.data(), copy_, width);
  std::array<std::int64_t, detail::max_rank> index{};
  for (std::int64_t left = extents.items(); left > 0; --left) {
    std::int64_t at = 0;
    for (int axis = 0; axis < extents.rank; ++axis)
      at += index[axis] * strides[axis] * item_bytes;
    std::copy_n(&with_gaps_[at], item_bytes, static_cast<std::byte*>(given_.data) + at);
    for (int axis = extents.rank - 1; axis >= 0 && ++index[axis] == extents[axis]; --axis)
      index[axis] = 0;
  }
}

} // namespace keyfold::runtime
