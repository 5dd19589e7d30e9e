#pragma once

// The sparse matrices of Kokkos Kernels: their reductions, and their assembly.

#include <keyfold/keyfold.hpp>
#include <keyfold/sparse/detail/reduce.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <limits>
#include <utility>

namespace keyfold::sparse {

/// A plan whose segments are the rows of a matrix, for use on `matrix.values`. Waits.
template <detail::ExecutionSpace Exec, detail::MatrixOn<Exec> Matrix>
Segments<Exec> rows_of(const Exec& exec, const Matrix& matrix) {
  return matrix.graph.row_map.size() > 0 ? make_segments(exec, matrix.graph.row_map)
                                         : Segments<Exec>();
}

/// As `keyfold::reduce` on the dense matrix, whose zeros count, in time and memory for the stored
/// entries and the results. The plan groups the rows, or with `.axis = 1` the columns. No place may
/// be stored twice, unless the operator is Sum. It may wait.
template <detail::ExecutionSpace Exec, detail::AnyPlanOn<Exec> Plan, detail::MatrixOn<Exec> Matrix,
          detail::OutputOn<Exec> Output, Operator Op>
void reduce(const Exec& exec, const Plan& plan, const Matrix& matrix, const Output& out,
            const Op& op, const ReduceOptions& options = {}, const Workspace& workspace = {}) {
  const char* const call = "keyfold::sparse::reduce";
  const detail::Region region(call);
  const auto input = detail::dense_input<Exec>(call, matrix, options.axis);
  const detail::Grouping rows{.rows = plan.rows(),
                              .allows_more = std::is_same_v<Plan, Segments<Exec>>,
                              .workspace = workspace};
  auto pass = detail::prepare_reduce(input, rows, plan.size(), out, op, options.accumulate);
  pass.shape.length = input.length();
  const Kokkos::View<detail::Label*, typename Exec::memory_space, Kokkos::MemoryUnmanaged> group_of(
      detail::reserve<detail::Label>(workspace, detail::Buffer::arranged, exec, input.length() + 1),
      input.length());
  detail::fill(exec, group_of.data(), input.length(), detail::no_label);
  keyfold::broadcast(exec, plan, Computed{detail::OwnIndex{}, plan.size()}, group_of);
  detail::reduce_entries<Op>(call, exec, matrix, pass, input.axis, group_of.data(), plan.size(),
                             workspace);
}

/// As `keyfold::reduce_many` on the dense matrix, likewise: axis 0 gives a result for each column.
template <detail::ExecutionSpace Exec, detail::MatrixOn<Exec> Matrix, detail::OutputOn<Exec> Output,
          Operator Op>
void reduce_many(const Exec& exec, const Matrix& matrix, const Output& out, const Op& op,
                 const ReduceOptions& options = {}, const Workspace& workspace = {}) {
  const char* const call = "keyfold::sparse::reduce_many";
  const detail::Region region(call);
  const auto input = detail::dense_input<Exec>(call, matrix, options.axis);
  detail::reduce_entries<Op>(call, exec, matrix,
                             detail::prepare_many(input, out, op, options.accumulate).pass,
                             input.axis, nullptr, 1, workspace);
}

struct AssemblyOptions {
  bool repeatable = false; ///< use no method whose rounding varies from call to call
};

/// A matrix, and the plan that takes triplets to its entries. Copies share both.
template <class Matrix, detail::ExecutionSpace Exec = typename Matrix::execution_space>
requires detail::MatrixOn<Matrix, Exec>
class Assembly {
public:
  /// The matrix has one entry, at first 0, for each distinct pair of `rows(i)` and `columns(i)`,
  /// with ascending columns in each row. Triplets with a negative index are left out. Waits.
  template <detail::IndicesOn<Exec> Rows, detail::IndicesOn<Exec> Columns>
  Assembly(const Exec& exec, const Rows& rows, const Columns& columns, std::int64_t row_count,
           std::int64_t column_count, const AssemblyOptions& options = {})
      : entries_(GroupOptions<std::int64_t>{.drop = {detail::left_out},
                                            .repeatable = options.repeatable}) {
    const detail::Region region(call);
    require_size_fits(row_count, column_count);
    entries_.update(exec, number_entries(exec, rows, columns, row_count, column_count));
    build_matrix(exec, row_count, column_count);
  }

  /// It shares its memory with the plan, and so sees each later `fill`.
  const Matrix& matrix() const { return matrix_; }

  /// Sets each entry to the sum of its triplets' values, or to what `op` makes of them. After a
  /// first call, it neither allocates nor waits.
  template <detail::InputOn<Exec> Values, Operator Op = Sum>
  void fill(const Exec& exec, const Values& values, const Op& op = {},
            const ReduceOptions& options = {}) const {
    keyfold::reduce(exec, entries_, values, matrix_.values, op, options);
  }

private:
  static constexpr const char* call = "keyfold::sparse::Assembly";
  using Keys = typename Groups<std::int64_t, Exec>::keys_view;
  using Offset = typename Matrix::non_const_size_type;
  using Ordinal = typename Matrix::non_const_ordinal_type;

  static void require_size_fits(std::int64_t rows, std::int64_t columns) {
    constexpr std::int64_t most = std::numeric_limits<Ordinal>::max();
    detail::require(0 <= rows && rows <= most && 0 <= columns && columns <= most, call,
                    ": the matrix is ", rows, " by ", columns, ", but each must be from 0 to ",
                    most);
    detail::require(columns == 0 || rows <= std::numeric_limits<std::int64_t>::max() / columns,
                    call, ": the matrix is ", rows, " by ", columns,
                    ", but their product must be below 2^63");
  }

  template <class Rows, class Columns>
  static Keys number_entries(const Exec& exec, const Rows& rows, const Columns& columns,
                             std::int64_t row_count, std::int64_t column_count) {
    const auto triplets = static_cast<std::int64_t>(rows.size());
    detail::require(rows.size() == columns.size(), call, ": rows has ", triplets,
                    " items, but columns has ", columns.size());
    auto keys = detail::allocate<Keys>(exec, "keyfold::sparse::keys", rows.size());
    std::int64_t fault = 0;
    detail::launch_reduce(
        "keyfold::sparse::number_entries", exec, triplets,
        detail::NumberEntries<Rows, Columns>{rows, columns, row_count, column_count, keys.data()},
        Kokkos::Min<std::int64_t>(fault));
    if (fault / 2 < triplets)
      throw InvalidArgument(
          detail::concatenate(call, fault % 2 == 0 ? ": rows(" : ": columns(", fault / 2, ") is ",
                              detail::read_on_host(exec, keys.data() + fault / 2),
                              ", but the matrix is ", row_count, " by ", column_count));
    return keys;
  }

  void build_matrix(const Exec& exec, std::int64_t row_count, std::int64_t column_count) {
    const std::int64_t count = entries_.size();
    detail::require(std::in_range<Offset>(count), call, ": there are ", count,
                    " entries, but the matrix's size_type ends at ",
                    std::numeric_limits<Offset>::max());
    const auto row_map = detail::allocate<typename Matrix::row_map_type::non_const_type>(
        exec, "keyfold::sparse::row_map", row_count + 1);
    const auto entries = detail::allocate<typename Matrix::index_type::non_const_type>(
        exec, "keyfold::sparse::entries", count);
    const auto values =
        detail::allocate<typename Matrix::values_type>(exec, "keyfold::sparse::values", count);
    detail::fill(exec, values.data(), count, typename Matrix::non_const_value_type(0));
    detail::launch_range("keyfold::sparse::build_graph", exec, std::max(count, row_count + 1),
                         detail::BuildGraph<Offset, Ordinal>{entries_.keys().data(), count,
                                                             row_count, column_count,
                                                             row_map.data(), entries.data()});
    detail::fence(exec, call);
    matrix_ = Matrix("keyfold::sparse::matrix", static_cast<Ordinal>(row_count),
                     static_cast<Ordinal>(column_count), static_cast<Offset>(count), values,
                     row_map, entries);
  }

  Groups<std::int64_t, Exec> entries_;
  Matrix matrix_;
};

} // namespace keyfold::sparse
