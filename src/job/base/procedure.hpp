#pragma once

#include "runtime/keys.hpp"

#include <optional>

namespace keyfold::job {

/// What a grouping has made of the rows.
struct Census {
  std::int64_t rows = 0; ///< Along the axis; of the first source, if they differ.
  std::optional<std::int64_t> groups{};
  std::int64_t rows_in_no_group = 0;
  std::optional<runtime::DropCounts> left_out{}; ///< If there are keys.
};

inline constexpr std::uint32_t in_no_group = UINT32_MAX;

/// The passes over the input that give some of a job's results. Making one declares those.
class Procedure {
public:
  virtual ~Procedure() = default;

  /// Writes the results. Collective.
  virtual void run() = 0;
  virtual Census census() const = 0;

  /// After `run`, if it has groups: that of each of the `rows`, or `in_no_group`. Collective.
  virtual std::vector<std::uint32_t> label_rows(std::int64_t /*rows*/) { return {}; }
};

} // namespace keyfold::job
