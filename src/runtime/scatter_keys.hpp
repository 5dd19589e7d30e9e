#pragma once

#include "runtime/array.hpp"

namespace keyfold {
class Workspace;
}

namespace keyfold::runtime {

/// Keys that are the numbers of their results.
struct ScatterKeys {
  Array keys;            ///< One line of int32 or int64, or on a CPU of uint16.
  std::int64_t base = 0; ///< The key of the output's first row.
  bool drops = false;    ///< Whether a row is left out if the output has none for its key.

  /// For a CPU, so many keys less the base: where they lie if they are that, or else in `buffer`.
  const std::int64_t* slots(std::int64_t first, int count, std::int64_t* buffer) const;
};

/// What `Reducer::scatter` is to do with such keys.
struct ScatterWork {
  const ScatterKeys& keys;
  std::int64_t range;
  std::int64_t* strays; ///< If not null, it is set when a key is outside the range.
  std::int64_t spans;   ///< A CPU cuts a lone line into so many, with a table each.
  const Workspace& workspace;
};

} // namespace keyfold::runtime
