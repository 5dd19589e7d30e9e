#include "runtime/plans/lines.hpp"

#include "runtime/kernels/exec.hpp"
#include "runtime/plans/adjacent.hpp"
#include "runtime/plans/plain_doubles.hpp"
#include "runtime/plans/selection.hpp"

#include <keyfold/detail/plan/cuts.hpp>

#ifdef KEYFOLD_PLANS_HAVE_MPI
#include "runtime/plans/ranks/across_ranks.hpp"
#endif

namespace keyfold::runtime {
namespace {

/// Calls `visit` for the numbers, and for each other array that has an item for each of them.
template <class AnyValues, class Visit>
void each_operand(AnyValues& values, const Visit& visit) {
  visit(values.numbers);
  if (values.weights)
    visit(*values.weights);
  if (values.partners)
    visit(*values.partners);
}

bool writes_over_values(const ReduceArguments& arguments) {
  bool overlaps = false;
  detail::Layout out = arguments.out.layout();
  for (int place = 0; place < arguments.reducer.kernels->places(); ++place) {
    each_operand(arguments.values,
                 [&](const Array& operand) { overlaps |= may_overlap(out, operand.layout()); });
    out.address += arguments.out.place_stride * out.item_bytes;
  }
  return overlaps;
}

/// Whether the library's own kernels serve, which read short lines well and write their results.
bool has_loop_for_short_lines(const ReduceArguments& arguments) {
  return arguments.values.numbers.type == Scalar::float64 &&
         !arguments.reducer.request.reproducible &&
         (needs_no_finish(arguments) || is_on_plain_doubles(arguments));
}

/// Whether the lines of each matrix, one after another, are evenly spaced rows.
bool lie_end_to_end(const Values& values) {
  bool all_do = true;
  each_operand(values, [&](const Array& matrix) {
    all_do &= matrix.strides[1 - matrix.axis] == matrix.rows() * matrix.strides[matrix.axis];
  });
  return all_do;
}

Array as_one_line(Array matrix) {
  matrix.extents =
      matrix.extents.with(matrix.axis, matrix.extents.items()).with(1 - matrix.axis, 1);
  return matrix;
}

} // namespace

struct LineReduction::State {
  Workspace workspace{};
  StateBuffer buffer{};

  /// `groups` of so many rows each.
  detail::Grouping every(std::int64_t rows, std::int64_t groups) const {
    return {.cuts = detail::Cuts::every(rows, rows * groups),
            .rows = rows * groups,
            .groups = groups,
            .pieces = rows > 0 ? groups : 0,
            .workspace = workspace};
  }

  /// No result is written until all values have been read.
  void reduce_in_place(const ReduceArguments& arguments) {
    const Array& numbers = arguments.values.numbers;
    const detail::StateTable states = buffer.reserve(arguments, 1);
    arguments.reducer.kernels->reduce(arguments.values, every(numbers.rows(), 1),
                                      table_of_states(states.data, numbers, 1));
    buffer.finish(arguments, states);
  }

  /// Short lines that lie end to end go as runs of one long line, which is read in whole tiles.
  void reduce_matrix(ReduceArguments arguments) {
    Values& values = arguments.values;
    const std::int64_t rows = values.numbers.rows();
    const std::int64_t lines = values.numbers.lines();
    // Kernels take so few rows for one whole line, whatever its cuts are.
    const bool is_tiny = rows * lines <= detail::tuning<Exec>.max_short_line_rows;
    if (is_tiny || rows < 2 || rows > longest_concatenated ||
        finds_a_row(arguments.reducer.request.op) || !lie_end_to_end(values))
      return reduce_adjacent(every(rows, 1), arguments, buffer);
    each_operand(values, [](Array& operand) { operand = as_one_line(operand); });
    Array& out = arguments.out;
    out.strides[out.axis] = out.strides[1 - out.axis];
    out = as_one_line(out);
    reduce_adjacent(every(rows, lines), arguments, buffer);
  }

  /// So many lines at a time that their states are still in a CPU's cache when they are finished.
  void reduce_in_blocks(const ReduceArguments& arguments) {
    const int across = 1 - arguments.out.axis;
    const std::int64_t lines = arguments.out.lines();
    const std::int64_t block =
        detail::divide_up(best_window_size(), arguments.reducer.kernels->places());
    for (std::int64_t first = 0; first < lines; first += block) {
      const auto part_of = [&](const Array& array) {
        return slice(array, across, first, std::min(block, lines - first));
      };
      ReduceArguments part = arguments;
      each_operand(part.values, [&](Array& operand) { operand = part_of(operand); });
      if (part.values.missing != nullptr)
        part.values.missing += first * arguments.values.numbers.strides[across];
      if (part.values.partners && part.values.missing_partners != nullptr)
        part.values.missing_partners += first * part.values.partners->strides[across];
      part.out = part_of(arguments.out);
      reduce_matrix(part);
    }
  }

  static constexpr std::int64_t longest_concatenated = 32;
};

LineReduction::LineReduction() : state_(new State) {}
LineReduction::~LineReduction() = default;

void LineReduction::reduce([[maybe_unused]] const Ranks& ranks, const ReduceArguments& arguments) {
  State& own = *state_;
  const Array& numbers = arguments.values.numbers;
#ifdef KEYFOLD_PLANS_HAVE_MPI
  if (ranks.comm)
    return reduce_split_lines(*ranks.comm, own.every(numbers.rows(), 1), arguments, own.buffer);
#endif
  require_room_for(numbers.rows(), arguments.reducer, arguments.out);
  if (writes_over_values(arguments))
    own.reduce_in_place(arguments);
  else if (numbers.extents.rank == 2 && !has_loop_for_short_lines(arguments))
    own.reduce_in_blocks(arguments);
  else
    reduce_adjacent(own.every(numbers.rows(), 1), arguments, own.buffer);
}

void LineReduction::select(const Ranks& ranks, const SelectArguments& arguments) {
  select_in_lines(ranks, arguments, state_->workspace);
}

} // namespace keyfold::runtime
