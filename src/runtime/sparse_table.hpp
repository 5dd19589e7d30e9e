#pragma once
// Reduces a compressed sparse matrix, whose zeros count; see detail/groups/compressed.hpp.

#include "runtime/reducer.hpp"

namespace keyfold::runtime {

/// What an index along one axis of a matrix adds to the number of an entry's result.
struct SparseAxis {
  const std::uint32_t* group_of = nullptr; ///< On the device; null if each index is its own group.
  std::int64_t first = 0;                  ///< The first group that has results in the table.
  std::int64_t count = 0;
  std::int64_t step = 0; ///< 0 puts all together.
};

/// Some adjacent stored entries of a matrix, on the device. Their indices must be in range.
struct SparseEntries {
  const std::int64_t* offsets; ///< Of the major lines that they lie in, then the end of the last.
  std::int64_t lines;
  std::int64_t first_line;
  std::int64_t first_entry; ///< As the offsets count.
  Array indices;            ///< A packed vector of int32 or int64.
  Values values;            ///< One line.
};

/// A state for each of some results and operators, on the device.
class SparseTable {
public:
  struct Operator {
    const Reducer* reducer;
    Op op;
  };

  static constexpr std::int64_t most_results = INT32_MAX;

  /// The Reducers, which were made for values of that type, must outlive it.
  SparseTable(const std::vector<Operator>& operators, Scalar type);
  ~SparseTable();

  /// The table is this many arrays, each with an item for every result.
  std::size_t fields() const;
  std::size_t field_bytes(std::size_t field) const;
  const std::byte* field(std::size_t field) const;

  /// Forgets all entries.
  void begin(std::int64_t results);

  void add(const SparseEntries& entries, const SparseAxis& major, const SparseAxis& minor);

  /// Replaces a field by the join of several copies of some of its items, which lie end to end.
  void replace(std::size_t field, const std::byte* copies, std::int64_t count,
               std::int64_t results);

  /// Gives the first `results` their zeros. Result r is of group `(first + r) / step % groups`, and
  /// `group_rows`, on the device, has how many indices each group has.
  void add_zeros(std::int64_t first, std::int64_t results, const std::int64_t* group_rows,
                 std::int64_t groups, std::int64_t step);

  /// Writes the results of an operator from `first` on, as many as `out` has rows.
  void finish(std::size_t field, std::int64_t first, const Array& out) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
