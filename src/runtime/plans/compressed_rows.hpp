#pragma once

#include "runtime/array.hpp"
#include "runtime/device.hpp"

namespace keyfold::runtime {

/// Where the stored entries of a matrix in compressed rows lie. The arrays are vectors of int32 or
/// int64.
struct CompressedRows {
  Array offsets; ///< Of the rows, and then the end of the last.
  Array indices; ///< The column of each entry.
  std::int64_t columns = 0;
  std::int64_t base = 0; ///< What offsets and indices count from.

  std::int64_t rows() const { return offsets.rows() - 1; }
  std::int64_t extent(int axis) const { return axis == 0 ? rows() : columns; }
};

/// Makes a caller's matrix safe for kernels, and keeps its memory from call to call.
class CheckedRows {
public:
  /// The same with base 0, packed arrays and int64 offsets, until the next call. It waits, and
  /// refuses in the caller's numbers offsets that fall or miss the entries, an index that is no
  /// column's, and unless it `allows_repeats` an entry that is stored twice.
  CompressedRows check(const char* call, const CompressedRows& given, bool allows_repeats);

private:
  DeviceBuffer offsets_, indices_;
};

} // namespace keyfold::runtime
