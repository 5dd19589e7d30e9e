#pragma once

#include "c/place.hpp"
#include "runtime/plans/arrays/mirror.hpp"

#include <keyfold/keyfold.h>

namespace keyfold::c {

using runtime::Scalar;

void require_axis(const char* call, const char* name, std::int32_t axis, bool speaks_fortran);

/// For errors: "axis 0" or "dim 1".
const char* axis_in_words(std::int32_t axis, bool speaks_fortran);

/// One of the caller's arrays, as rows by lines, and the checks that refuse it in the caller's
/// terms.
class Argument {
public:
  /// Checks what can be told from the array alone.
  Argument(const char* call, const char* name, const keyfold_array& array, const Place& place);

  Scalar type() const { return array_.type; }
  detail::Layout layout() const { return array_.layout(); }
  std::int64_t rows() const { return array_.extents[0]; }
  std::int64_t lines() const { return array_.extents[1]; }

  /// For errors: "shape (2, 3)" in the caller's order.
  std::string shape_in_words() const;
  const char* axis_in_words() const { return c::axis_in_words(axis_, speaks_fortran_); }

  void require_vector() const;
  void require_shape(std::int64_t due_rows, std::int64_t due_lines) const;

  /// For an output: it has the `input` type, or the 64-bit type of the same kind.
  void require_type_of(Scalar input) const;
  /// For an output of an operator that gives `integers` or else floats, whatever its values are.
  void require_kind(bool integers, int op) const;
  /// For an output: no two items are one.
  void require_distinct_items() const;

  /// Where kernels find it. What they write reaches the caller with `mirror.store()`.
  runtime::Array reach(runtime::Mirror& mirror, bool is_read) const;

private:
  const char* call_;
  const char* name_;
  std::int32_t axis_;
  bool speaks_fortran_;
  bool is_staged_;
  runtime::Array array_;
};

} // namespace keyfold::c
