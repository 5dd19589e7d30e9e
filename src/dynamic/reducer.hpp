#pragma once

#include "dynamic/stage.hpp"

#include <keyfold/error.hpp>

namespace keyfold::dynamic {

/// Where some rows of a window go: row `rows[i]` to the states at `records[i] + offset`, which
/// are one for each column.
struct Targets {
  std::span<const std::uint32_t> rows; ///< They ascend.
  std::byte* const* records = nullptr;
  std::size_t offset = 0;
};

/// An operator on one type of value, both chosen at run time.
///
/// A partial result is a state. States are plain bytes in host memory, aligned to the largest
/// power of two up to 16 that divides their size, and may travel between ranks.
class Reducer {
public:
  virtual ~Reducer() = default;

  virtual std::size_t state_bytes() const = 0;
  virtual Type result_type() const = 0;

  /// States shaped (outer, pieces, inner). They live in the stage, for the step given to its
  /// `then`, or after a `wait` until the next fold or scan.
  virtual std::byte* fold(Stage& stage) const = 0;

  /// The same, but with a running state for each value. Rows in no piece get the identity.
  virtual std::byte* scan(Stage& stage, bool exclusive) const = 0;

  /// Combines the stage's values into states that lie anywhere, in row order, on the host.
  virtual void scatter(Stage& stage, const Targets& targets) const = 0;

  /// Sets states to the identity.
  virtual void clear(std::byte* states, std::int64_t count) const = 0;

  /// Combines one row of `inner` earlier states into each of `rows` rows of later ones.
  virtual void prepend(const std::byte* earlier, std::byte* later, std::int64_t rows,
                       std::int64_t inner) const = 0;

  /// Combines each state with one of the stage's values, which follow each other from `first`.
  virtual void append(std::byte* states, std::int64_t count, Stage& stage,
                      std::int64_t first) const = 0;

  /// Returns the results of `states`, which are either the states themselves or put in `room`.
  /// Throws Overflow.
  virtual const void* finish(const std::byte* states, std::int64_t count, void* room) const = 0;
};

/// An integer sum does not fit in 64 bits.
struct Overflow : Error {
  using Error::Error;
};

struct ReducerOptions {
  std::int64_t ddof = 0;
  /// The float min or max of no values is NaN and not infinite. Slower, and not for scans.
  bool empty_is_nan = false;
  /// For sums and statistics: read the stage's weighted values.
  bool weighted = false;
  /// For statistics of real values: the length of the box. It needs `weighted`, be the weights 1.
  std::optional<double> period{};
  /// For sums and statistics that round: the same bits in any order. Not for scans.
  bool reproducible = false;
};

/// Integer sums are exact, and integer products wrap.
std::unique_ptr<Reducer> make_reducer(Op op, Type type, const ReducerOptions& options = {});

} // namespace keyfold::dynamic
