#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace keyfold {

struct ReduceOptions {
  int axis = 0;            ///< the axis to reduce; negative counts from the last
  bool accumulate = false; ///< combine into what the output holds, which comes first
};

/// What a key outside the range of the results does.
enum class Outside : std::uint8_t {
  error, ///< The call waits, and throws InvalidArgument. The output is then unspecified.
  drop   ///< Its row is left out.
};

struct ScatterOptions {
  int axis = 0;
  bool accumulate = false;
  Outside outside = Outside::error;
};

struct FinishOptions {
  bool accumulate = false; ///< combine into what the mesh holds
};

struct ScanOptions {
  int axis = 0;
  bool exclusive = false; ///< leave each row out of its own result
};

/// For quantiles and counts of distinct values.
struct SelectOptions {
  int axis = 0;
  bool skip_nan = false;
};

struct BroadcastOptions {
  int axis = 0;
};

template <class Key>
struct GroupOptions {
  /// The axis of the values of `group_by` or a `GroupTable`.
  int axis = 0;
  /// One group for each key from 0 to below this, and no other. For one column of integers.
  std::optional<std::int64_t> dense{};
  /// The rows with these keys are in no group. For several columns, `Key` is a std::tuple.
  std::vector<Key> drop{};
  /// Use no method whose rounding varies from call to call.
  bool repeatable = false;
};

} // namespace keyfold
