#pragma once
// Reduces a CrsMatrix as if it were dense; see detail/groups/compressed.hpp.

#include <keyfold/detail/groups/compressed.hpp>
#include <keyfold/detail/tables/reduce.hpp>
#include <keyfold/detail/tables/unfinished.hpp>
#include <keyfold/operators.hpp>
#include <keyfold/sparse/detail/graph.hpp>

namespace keyfold::sparse::detail {

/// Whether an operator gives the same wherever the zeros stand among the stored entries.
template <class Op>
inline constexpr bool takes_zeros_anywhere =
    Commutative<Op> || OneOf<Op, Sum, Product, Min, Max, All, Any, NonZero, Count, Mean, Var, Std>;

template <int Size>
inline constexpr bool takes_zeros_anywhere<Top<Size>> = true;

template <int Size>
inline constexpr bool takes_zeros_anywhere<Bottom<Size>> = true;

template <template <class...> class Wrapper, class... Ops>
requires GenericOperator<Wrapper<Ops...>>
inline constexpr bool takes_zeros_anywhere<Wrapper<Ops...>> = (takes_zeros_anywhere<Ops> && ...);

/// Stands for the matrix in the checks of a call's arguments, which never read it.
template <class Value>
struct Zeros {
  KOKKOS_FUNCTION Value operator()(std::int64_t /*row*/, std::int64_t /*column*/) const {
    return Value(0);
  }
};

template <class Exec, class Matrix>
auto dense_input(const char* call, const Matrix& matrix, int axis) {
  const Computed dense{Zeros<typename Matrix::non_const_value_type>{}, matrix.numRows(),
                       matrix.numCols()};
  return Input<Exec, std::remove_const_t<decltype(dense)>>(call, dense, axis);
}

struct OwnIndex {
  KOKKOS_FUNCTION Label operator()(std::int64_t index) const { return static_cast<Label>(index); }
};

template <class Pass>
struct PutWithZeros {
  Pass pass;
  const typename Pass::State* states;
  const std::int64_t* stored;     ///< for each result; null if zeros change nothing
  const std::int64_t* group_rows; ///< null if one group has all rows

  KOKKOS_FUNCTION void operator()(std::int64_t result) const {
    const std::int64_t group = result / pass.shape.lines;
    const std::int64_t rows = group_rows != nullptr ? group_rows[group] : pass.shape.length;
    const auto zero = pass.op.lift(typename decltype(pass.op)::Value(0), 0);
    pass.output.at({result % pass.shape.lines, 0, 0})
        .put(
            pass.op, group,
            repeated(pass.op, states[result], zero, stored != nullptr ? rows - stored[result] : 0));
  }
};

/// Reduces items by their labels, to a state for each.
template <class Exec, class Op, class Items>
const typename Op::State* fold_by_label(const Exec& exec, const Op& op, const Items& items,
                                        Members members, Buffer buffer) {
  using State = typename Op::State;
  auto* const states = reserve<State>(members.workspace, buffer, exec, members.groups);
  const Pass<Unfinished<Op>, Items, Sink<Lines<State>>> pass{
      {op}, items, {{states, 1, {}}}, {members.rows, 1, 1, 1}, false, {}};
  reduce_members<false>(exec, pass, members);
  return states;
}

/// `pass` has been prepared as for a dense matrix. `group_of` has the group of each index along the
/// axis, and is null if there is just one.
template <class Op, class Exec, class Matrix, class Pass>
void reduce_entries(const char* call, const Exec& exec, const Matrix& matrix, const Pass& pass,
                    int axis, const Label* group_of, std::int64_t groups,
                    const Workspace& workspace) {
  static_assert(
      takes_zeros_anywhere<Op>,
      "keyfold: ArgMin, ArgMax, ArgTop, ArgBottom, First, Last and operators that are not "
      "commutative cannot reduce a sparse matrix, since its zeros have no order");
  using Value = typename Matrix::non_const_value_type;
  const std::int64_t lines = pass.shape.lines;
  const std::int64_t rows = pass.shape.length;
  const auto entries = static_cast<std::int64_t>(matrix.nnz());
  require(lines == 0 || groups < no_label / lines, call, ": out has ", groups, " by ", lines,
          " results, but must have fewer than 2^32");
  const AxisOfResults reduced{group_of, 0, group_of ? groups : rows, Label(group_of ? lines : 0)};
  const AxisOfResults kept{nullptr, 0, lines, 1};
  auto* const labels = reserve<Label>(workspace, Buffer::labels, exec, entries);
  label_entries(
      exec,
      LabelEntries<typename Matrix::non_const_size_type, typename Matrix::non_const_ordinal_type>{
          matrix.graph.row_map.data(), matrix.numRows(), 0, 0, entries, matrix.graph.entries.data(),
          axis == 0 ? reduced : kept, axis == 0 ? kept : reduced, labels});

  const auto by = [&](const Label* words, std::int64_t count, std::int64_t slots) {
    return Members{.rows = count,
                   .groups = slots,
                   .labels = Labels{words, Label(slots)},
                   .workspace = workspace};
  };
  const Members by_result = by(labels, entries, groups * lines);
  const auto count = keyfold::detail::bind<Label>(Count{});
  constexpr bool counts_zeros = !std::is_same_v<Op, Sum>;
  PutWithZeros<Pass> put{pass,
                         fold_by_label(exec, pass.op,
                                       Lines<const Value>{matrix.values.data(), 1, {}}, by_result,
                                       Buffer::results),
                         nullptr, nullptr};
  if constexpr (counts_zeros) {
    const ComputedLines<OwnIndex, 1> any{{}, 0, Axes::none, Axes::none, Axes::none};
    put.stored = fold_by_label(exec, count, any, by_result, Buffer::answers);
    if (group_of != nullptr)
      put.group_rows = fold_by_label(exec, count, any, by(group_of, rows, groups), Buffer::bounds);
  }
  launch_range("keyfold::sparse::results", exec, groups * lines, put);
}

} // namespace keyfold::sparse::detail
