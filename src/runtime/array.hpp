#pragma once

// Arrays whose type and shape are known only at run time.

#include <keyfold/detail/arguments/layout.hpp>
#include <keyfold/detail/base/scalar.hpp>

#include <optional>

namespace keyfold::runtime {

using detail::Scalar;

/// Numbers in the memory where kernels run, which it does not own. Their rows run along `axis`.
struct Array {
  void* data = nullptr;
  Scalar type = Scalar::float64;
  detail::Extents extents{};
  std::array<std::int64_t, detail::max_rank> strides{}; ///< In items; 0 repeats an item.
  int axis = 0;
  /// Of results that have several places each, such as a top three: from one place to the next.
  std::int64_t place_stride = 1;

  std::int64_t rows() const { return extents[axis]; }
  std::int64_t lines() const { return extents.with(axis, 1).items(); }

  detail::Layout layout() const {
    return {extents, strides, reinterpret_cast<std::uintptr_t>(data), size_of(type)};
  }
};

/// The shape of a row-major array whose middle axis is the one that is reduced.
struct WindowShape {
  std::int64_t outer = 1;
  std::int64_t rows = 0;
  std::int64_t inner = 1;

  std::int64_t lines() const { return outer * inner; }
  std::int64_t size() const { return rows * lines(); }
  WindowShape with_rows(std::int64_t count) const { return {outer, count, inner}; }
};

inline Array row_major(const void* data, Scalar type, const WindowShape& shape) {
  return {const_cast<void*>(data),
          type,
          {3, {shape.outer, shape.rows, shape.inner, 1}},
          {shape.rows * shape.inner, shape.inner, 1, 0},
          1};
}

/// What an operator reads.
struct Values {
  Array numbers;
  /// Not 0 for the numbers that are left out, with the same strides. Null if none is.
  const std::uint8_t* missing = nullptr;
  /// Real numbers with the same extents, for the operators that were made to take weights.
  std::optional<Array> weights{};
  std::int64_t first_row = 0; ///< The index that `argmin` and `argmax` give for row 0.
  /// Real numbers with the same extents, and their own mask, for the operators that take pairs.
  std::optional<Array> partners{};
  const std::uint8_t* missing_partners = nullptr;
};

} // namespace keyfold::runtime
