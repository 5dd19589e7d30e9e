#include "views/common.hpp"

#include <cstring>

namespace keyfold::hdf5::detail {
namespace {

Kind kind_of(Scalar scalar) {
  return is_signed(scalar)     ? Kind::signed_integer
         : is_unsigned(scalar) ? Kind::unsigned_integer
         : is_float(scalar)    ? Kind::real
         : is_complex(scalar)  ? Kind::complex
                               : Kind::boolean;
}

bool is_row_major(const Layout& layout) {
  std::int64_t stride = 1;
  for (int axis = layout.extents.rank - 1; axis >= 0; stride *= layout.extents[axis--])
    if (layout.extents[axis] > 1 && layout.strides[axis] != stride)
      return false;
  return true;
}

} // namespace

Scalar scalar_of(const Array& array) {
  for (int number = 0; number < static_cast<int>(Scalar::string); ++number)
    if (const auto scalar = static_cast<Scalar>(number);
        kind_of(scalar) == array.kind && size_of(scalar) == array.layout.item_bytes)
      return scalar;
  throw InvalidArgument(concatenate("keyfold::hdf5: numbers of ", array.layout.item_bytes,
                                    " bytes can be neither read nor written"));
}

Shape shape_of(const Extents& extents) {
  return {extents.sizes.begin(), extents.sizes.begin() + extents.rank};
}

RowMajor::RowMajor(const Array& array) : array_(array) {
  const Layout& layout = array.layout;
  if (array.copy && layout.extents.items() > 0)
    mirror_.resize(layout.width());
  if (!is_row_major(layout))
    rows_.resize(layout.extents.items() * layout.item_bytes);
}

void RowMajor::fetch() {
  if (!mirror_.empty())
    array_.copy(mirror_.data(), own(), mirror_.size(), true);
  repack(true);
}

void RowMajor::store() {
  repack(false);
  if (!mirror_.empty())
    array_.copy(own(), mirror_.data(), mirror_.size(), false);
}

std::byte* RowMajor::own() const {
  return reinterpret_cast<std::byte*>(array_.layout.address); // NOLINT(performance-no-int-to-ptr)
}

void RowMajor::repack(bool to_rows) {
  const auto& [extents, strides, address, bytes] = array_.layout;
  std::array<std::int64_t, keyfold::detail::max_rank> index{};
  std::byte* item = on_host();
  for (std::size_t at = 0; at < rows_.size(); at += bytes) {
    std::memcpy(to_rows ? &rows_[at] : item, to_rows ? item : &rows_[at], bytes);
    int axis = extents.rank - 1;
    for (; axis >= 0 && ++index[axis] == extents[axis]; index[axis--] = 0)
      item -= (extents[axis] - 1) * strides[axis] * bytes;
    if (axis >= 0)
      item += strides[axis] * bytes;
  }
}

} // namespace keyfold::hdf5::detail
