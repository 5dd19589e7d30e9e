#pragma once

#include "runtime/plans/arrays/arguments.hpp"
#include "runtime/plans/ranks/ranks.hpp"

#include <keyfold/options.hpp>

namespace keyfold::runtime {

/// One of the library's plans, chosen at run time, and the verbs on it. Across ranks, `update` and
/// the verbs are collective.
class Plan {
public:
  enum class Kind : std::uint8_t { runs, groups, segments };

  /// A plan of no rows, ready for `update`. The options are for groups.
  static std::unique_ptr<Plan> make(Kind kind, const Ranks& ranks,
                                    const GroupOptions<std::int64_t>& options = {});
  virtual ~Plan() = default;

  /// Plans again from a vector of int64 keys, or for segments of offsets.
  virtual void update(const Array& keys) = 0;

  /// The groups that belong to this rank.
  virtual std::int64_t size() const = 0;

  /// The rows that this rank's values must have, or for segments may exceed. Segments across ranks
  /// give 0, since they learn from the values how the rows are split.
  virtual std::int64_t rows() const = 0;

  /// The int64 key of each of those groups, until the next `update`. Null for segments.
  virtual const std::int64_t* keys() const = 0;

  virtual void reduce(const ReduceArguments& arguments) = 0;

  virtual void select(const SelectArguments& arguments) = 0;

  /// In the order of the rows. Those that a plan of groups has dropped get the result of no values.
  virtual void scan(const ScanArguments& arguments) = 0;

  /// For items of 4 or 8 bytes. `out` has the type of `values`, or one that `convert` gives.
  virtual void broadcast(const Array& values, const Array& out) = 0;
};

} // namespace keyfold::runtime
