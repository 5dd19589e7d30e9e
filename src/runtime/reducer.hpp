#pragma once

#include "runtime/operators.hpp"

#include <cstddef>
#include <functional>
#include <span>
#include <utility>

// Declared alone, so that the clients of this layer need no Kokkos header.
namespace keyfold::detail {
struct Grouping;
struct LabelledRows;
struct RowTile;
struct StateJoin;
struct StateTable;
} // namespace keyfold::detail

namespace keyfold::runtime {

struct ScatterWork;

/// detail::BoundaryCarries without its type: a tail for each line, or null. A tail is a state and
/// then a bool, which tells whether a group has ended among its rows.
struct BoundaryTails {
  const void* incoming = nullptr;
  void* head = nullptr;
  void* tail = nullptr;
};

/// The kernels of one operator on one type of value, both chosen at run time. A partial result is a
/// state: plain bytes, which stay on the device until they are finished. Lines are numbered by
/// their indices, with the last axis innermost. Nothing here waits but `check`.
class Reducer {
public:
  struct Sizes {
    std::size_t state_bytes;
    std::size_t state_alignment;
    std::size_t tail_bytes;
  };

  virtual ~Reducer() = default;

  const Sizes& sizes() const { return sizes_; }

  /// bool, or the widest type of the results' kind. Outputs may also have the type of half its
  /// size.
  Scalar result_type() const { return result_type_; }

  /// How many items each result has.
  int places() const { return places_; }

  /// Whether each state is its own result in this type, so that `reduce` can write to an output.
  virtual bool states_are(Scalar type) const = 0;

  /// Writes a state for each group and line to `states`, whose strides count states, or with
  /// `accumulate` combines them into what it holds. `order`, if given, has the row of the values
  /// for each row of the grouping.
  virtual void reduce(const Values& values, const detail::Grouping& grouping, const Array& states,
                      bool accumulate = false, const BoundaryTails& boundary = {},
                      const std::int64_t* order = nullptr) const = 0;

  /// Writes a running result for each value. Without an `out`, it only finds `boundary.tail`.
  virtual void scan(const Values& values, const detail::Grouping& grouping, const Array* out,
                    bool exclusive, const BoundaryTails& boundary = {}) const = 0;

  /// Combines each row into the states of its label, in the order of the rows.
  void accumulate(const Values& values, detail::LabelledRows& batch,
                  const detail::StateTable& table) const;

  /// Writes a state for each dense key and line to a table that holds nothing else, in one pass. It
  /// returns false, and has done nothing, if the operator or the values have no such kernel.
  virtual bool scatter(const Values& /*values*/, const ScatterWork& /*work*/,
                       const detail::StateTable& /*states*/) const {
    return false;
  }

  /// What a CPU's threads do for `accumulate` with each tile of rows. Empty for a GPU.
  using TileFold = std::function<void(const detail::RowTile&)>;
  virtual TileFold tile_fold(const Values& values) const = 0;

  virtual void join(const detail::StateJoin& join) const = 0;

  /// Writes the results of the slots from the first on. The states of a slot are `line_bytes`
  /// apart. With `accumulate`, what `out` holds comes first.
  virtual void finish(const detail::StateTable& states, std::size_t line_bytes, const Array& out,
                      bool accumulate = false) const = 0;

  /// Throws Overflow if a result so far did not fit its type. It may wait.
  virtual void check() const = 0;

  /// For the collectives that join the carries of ranks, on the host: a tail of no rows for each
  /// line, and `lower` followed by `higher`, line by line.
  virtual void clear_tails(std::span<std::byte> tails) const = 0;
  virtual void join_tails(std::span<std::byte> lower, std::span<const std::byte> higher) const = 0;

protected:
  Reducer(const Sizes& sizes, Scalar result_type, int places = 1)
      : sizes_(sizes), result_type_(result_type), places_(places) {}

private:
  Sizes sizes_;
  Scalar result_type_;
  int places_;
};

/// The values that go into one field of a table's records.
struct FieldInput {
  const Reducer* reducer;
  Values values;
  std::size_t offset = 0; ///< Of the field's states in a record.
};

/// Reducer::accumulate for several fields at once.
void accumulate(std::span<const FieldInput> fields, detail::LabelledRows& batch,
                const detail::StateTable& records);

/// An integer sum does not fit in 64 bits.
struct Overflow : Error {
  using Error::Error;
};

/// For values of any type but string. Integer sums are exact, and integer products wrap.
inline std::unique_ptr<Reducer> make_reducer(Op op, Scalar type,
                                             const ReducerOptions& options = {}) {
  using detail::require;
  require(type != Scalar::string, "strings cannot be values");
  require(!options.weighted || takes_weights(op), name_of(op), " takes no weights");
  require(!options.period || (is_statistic(op) && !is_complex(type) && !options.reproducible),
          "only mean, var and std of real values take a period, and not reproducibly");
  require(!options.weighted || options.ddof == 0 || op == Op::sum || op == Op::mean, "ddof is ",
          options.ddof, ", but must be 0 for weighted values");
  require(!needs_all_values(op), name_of(op), " has no state of a fixed size");
  require(!takes_pairs(op) || !is_complex(type), name_of(op), " takes real numbers");
  return row_of(op).make({options, op, type});
}

/// The bytes of a Reducer's results of that shape, and those results in row-major order.
inline std::size_t bytes_of_results(const Reducer& reducer, const WindowShape& shape) {
  return shape.size() * reducer.places() * size_of(reducer.result_type());
}

inline Array results_at(const void* data, const Reducer& reducer, const WindowShape& shape) {
  Array results = row_major(data, reducer.result_type(), shape);
  for (std::int64_t& stride : results.strides)
    stride *= reducer.places();
  return results;
}

/// Counts rows, and reads no values: of its Values it uses only the extents.
std::unique_ptr<Reducer> make_row_counter();

/// An array for `Reducer::reduce` that is shaped like `values` with so many rows, and whose states
/// lie as those of a StateTable.
inline Array table_of_states(void* data, const Array& values, std::int64_t rows) {
  Array states{data, values.type, values.extents.with(values.axis, rows), {}, values.axis};
  std::int64_t stride = 1;
  for (int axis = values.extents.rank - 1; axis >= 0; --axis)
    if (axis != values.axis)
      states.strides[axis] = std::exchange(stride, stride * values.extents[axis]);
  states.strides[values.axis] = stride;
  return states;
}

} // namespace keyfold::runtime
