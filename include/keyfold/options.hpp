#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace keyfold {

struct ReduceOptions {
  int axis = 0;            ///< the axis to reduce; negative counts from the last
  bool accumulate = false; ///< combine into what the output holds, which comes first
};

struct ScanOptions {
  int axis = 0;
  bool exclusive = false; ///< leave each row out of its own result
};

struct BroadcastOptions {
  int axis = 0;
};

template <class Key>
struct GroupOptions {
  int axis = 0; ///< of the values of `group_by`
  std::optional<std::int64_t>
      dense{};             ///< one group for each key from 0 to below this, and no other
  std::vector<Key> drop{}; ///< the rows with these keys are in no group
  bool repeatable = false; ///< use no method whose rounding varies from call to call
};

} // namespace keyfold
