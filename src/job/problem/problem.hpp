#pragma once

#include "job/base/layout.hpp"
#include "job/base/options.hpp"
#include "job/base/ranks.hpp"
#include "job/columns/block_order.hpp"
#include "job/problem/alignment.hpp"

namespace keyfold::job {

/// A source with a number for each value or row: the weights, or the partners of --with.
struct Companion {
  Source source;
  bool per_row = false; ///< Shaped like the reduced axes, and not like the values.
};

/// A source, seen as rows and columns.
struct Operand {
  Source source;
  Layout layout;
  std::optional<BlockOrder> order{}; ///< Of its rows and its companions', if not row-major.
  std::int64_t band_bytes = 0;       ///< The room for a Band, if it is read through one.
  // Only values have these three.
  std::optional<Companion> weights{};
  std::optional<Companion> partners{};
  std::optional<double> period{};
  bool counts_rows = false; ///< It stands for no values, and its count is that of the rows.

  /// Whether its part files hold different lines, and not different rows. A window that spanned
  /// such lines would open their files again and again.
  bool has_parts_of_lines() const {
    return source.part_starts().size() > 2 &&
           !layout.is_row_axis(static_cast<int>(source.joined_axis()));
  }
};

/// A job's sources, opened and known to fit each other.
struct Problem {
  std::vector<Operand> values;
  std::vector<Operand> keys;  ///< The columns of --by, or the one of --runs.
  bool keys_per_line = false; ///< Each line along the axis has keys of its own.
  std::optional<Source> offsets, starts, ends, lengths, ragged;

  std::vector<Operand>
      conditions; ///< Of --where: truth values, laid out like the keys or as one line.
  /// Where adjacent rows make a group and some are left out, counts the others.
  std::optional<Operand> row_counter;

  std::unique_ptr<Catalog> catalog;
  std::vector<std::string> parts;      ///< The inputs, in the order in which they are joined.
  std::vector<std::string> files_read; ///< Those, and all that they lead to.
  std::vector<std::string> warnings;

  /// The sparse values come after the others.
  std::size_t dense_count = 0;
  std::span<const Operand> dense_values() const { return std::span(values).first(dense_count); }
  std::span<const Operand> sparse_values() const { return std::span(values).subspan(dense_count); }
  bool has_sparse_values() const { return dense_count < values.size(); }
};

/// Collective, and throws on all ranks or on none. `threads` decode chunks.
Problem describe(const Options& options, int threads, std::int64_t cache_bytes, Meter& meter);

} // namespace keyfold::job
