#pragma once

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

} // namespace keyfold
