#pragma once

#include "runtime/keys.hpp"

namespace keyfold::detail {
struct Grouping;
} // namespace keyfold::detail

namespace keyfold::runtime {

/// Whether keys were seen to rise or fall from one run to the next. A key that comes back after
/// rows that are left out counts as both.
struct KeyTrend {
  bool rises = false;
  bool falls = false;
};

/// How the rows of a window fall into pieces of groups, as flags on the device. The last piece is
/// open if its group goes on in the next window. Each way to cut a window replaces the one before.
class Pieces {
public:
  Pieces();
  ~Pieces();

  /// The groups that end in the window, empty ones too.
  std::int64_t closed() const;
  bool is_open() const;
  const detail::Grouping& grouping() const;

  /// The first row of each closed group and then of the open piece, and the row after each. Not for
  /// lines with cuts of their own. Waits.
  void list_bounds(std::vector<std::int64_t>& starts, std::vector<std::int64_t>& ends) const;

  /// Each line is one piece.
  void cut_whole(std::int64_t rows, bool is_open);

  /// From bounds on the host: `starts` has one more than `lengths`, which are only read if they
  /// leave `gaps`. Waits.
  void cut_segments(std::span<const std::int64_t> starts, std::span<const std::int64_t> lengths,
                    bool gaps, bool is_open);

  /// Runs of equal keys, without the rows that are left out. Unless the input ends here, there is
  /// one more key than `rows`, to tell whether the last run does. Waits.
  void cut_runs(const KeyRows& keys, std::int64_t rows, KeyTrend& trend);

  /// For a scan in which each line has runs of its own. The keys are shaped (outer, rows), with one
  /// more row as above, and serve all inner lines. A row that is left out is a run of its own.
  /// Waits.
  void cut_runs_of_lines(const KeyRows& keys, const WindowShape& shape, KeyTrend& trend);

  /// For a scan in which each line's first rows, counted from `first_row`, are one piece, and each
  /// of its others is a piece of its own. `lengths` are on the device.
  void cut_ragged(const std::int64_t* lengths, std::int64_t first_row, const WindowShape& shape);

  /// After `cut_runs`: the rows that each closed run has in the window, and then those of the open
  /// run, or 0. They are on the host, and may be changed.
  std::span<std::int64_t> run_lengths() const;
  /// The last row of each closed run, on the device.
  const std::int64_t* last_rows() const;

  /// What `cut_runs` has found, as bytes, and the way back from those with no key.
  void save_runs(std::vector<std::byte>& saved) const;
  void restore_runs(std::span<const std::byte> saved);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
