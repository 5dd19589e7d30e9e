#pragma once

#include "job/input/value_reader.hpp"
#include "job/sources/sparse_matrix.hpp"
#include "runtime/sparse_table.hpp"

namespace keyfold::job {

/// Takes the stored entries of a sparse matrix to the device, window by window, and checks them.
class EntryReader {
public:
  using Visit = std::function<void(const runtime::SparseEntries&)>;

  /// A place that is stored twice stands for the sum of both, which only a sum can take in turn.
  EntryReader(const SparseMatrix& matrix, std::int64_t window, bool allows_repeats);

  /// For some major lines of a part, counted from its first.
  void read(const SparseMatrix::Part& part, Range lines, const Visit& visit);

private:
  void read_offsets(const SparseMatrix::Part& part, Range lines);

  template <class Index>
  void check_indices(const SparseMatrix::Part& part, std::int64_t first_line, Range entries);

  void refuse_repeats(const SparseMatrix::Part& part, std::int64_t line,
                      std::vector<std::int64_t>& indices);

  const SparseMatrix& matrix_;
  std::int64_t window_;
  bool allows_repeats_;
  StagedColumn values_, indices_;
  std::vector<std::int64_t> offsets_; ///< Within the part.
  runtime::DeviceBuffer offsets_on_device_;
  std::int64_t last_index_ = 0; ///< Of the window before.
  std::int64_t checked_until_ =
      0; ///< The entries before this have been looked through for repeats.
  std::vector<bool> is_seen_;
};

} // namespace keyfold::job
