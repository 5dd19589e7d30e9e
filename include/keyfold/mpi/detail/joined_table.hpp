#pragma once

// For results that every rank gets. Each rank reduces its own rows into a dense table of states,
// the tables are joined on the host in the order of the ranks, and each rank finishes all the
// states.

#include <keyfold/detail/scatter/dispatch.hpp>
#include <keyfold/mpi/detail/all_reduce.hpp>
#include <keyfold/mpi/detail/records.hpp>
#include <keyfold/mpi/detail/rows_in_states.hpp>
#include <keyfold/mpi/detail/signature.hpp>

namespace keyfold::mpi::detail {

template <class State>
struct StatesInTable {
  Lines<State> table;

  KOKKOS_FORCEINLINE_FUNCTION State operator()(const Position& line, std::int64_t slot) const {
    return table.at(line).load(slot);
  }
};

/// A state for each result, on its way from this rank's kernels through `all_reduce` to the output.
template <class Exec, class Op>
class JoinedTable {
public:
  using State = typename Op::State;

  /// `grid` must be the same on all ranks, whatever the layouts of their views.
  JoinedTable(const Communicator& comm, const Exec& exec, const Op& op, const ResultGrid& grid,
              const Workspace& workspace)
      : exec_(exec),
        op_(op),
        grid_(grid),
        states_(reserve<State>(workspace, Buffer::sent, exec, grid.items())) {
    const std::size_t bytes = grid.items() * sizeof(State);
    const std::size_t spare = spare_bytes(comm, bytes, sizeof(State));
    spare_ = reserve<std::byte>(workspace, Buffer::received, Kokkos::DefaultHostExecutionSpace(),
                                spare + (is_cpu<Exec> ? 0 : bytes));
    on_host_ = {is_cpu<Exec> ? reinterpret_cast<std::byte*>(states_) : spare_ + spare, bytes};
  }

  /// Where kernels write this rank's states.
  Sink<Lines<State>> sink() const { return {grid_.table_at(states_)}; }

  /// Waits for those kernels.
  RankTable contribution(const TableTerms& terms, std::int64_t rows) const {
    copy_bytes(exec_, on_host_.data(), states_, is_cpu<Exec> ? 0 : on_host_.size(), true);
    return {terms, rows, on_host_, sizeof(State), spare_};
  }

  void join(std::span<std::byte> lower, std::span<const std::byte> higher) const {
    join_each<State>([op = op_](const State& a, const State& b) { return op.combine(a, b); })(
        lower, higher);
  }

  static void shift_rows(std::span<std::byte> states, std::int64_t rows) {
    for (std::size_t i = 0; i < states.size() / sizeof(State); ++i) {
      auto state = record_at<State>(states, i);
      RowsInStates<Op>::shift(state, rows);
      std::memcpy(states.data() + i * sizeof(State), &state, sizeof(State));
    }
  }

  /// Finishes the joined states, and waits.
  template <class Out>
  void write_to(const Sink<Out>& output) const {
    if constexpr (!is_cpu<Exec>)
      copy_bytes(exec_, states_, on_host_.data(), on_host_.size(), false);
    keyfold::detail::put_states(exec_, op_, output, grid_, StatesInTable<State>{sink().out});
    fence(exec_, "keyfold::mpi::results");
  }

private:
  Exec exec_;
  Op op_;
  ResultGrid grid_;
  State* states_;
  std::byte* spare_;
  std::span<std::byte> on_host_;
};

template <class Op, class Out>
TableTerms terms_of(const Op& op, const Sink<Out>& output, const Extents& extents, int axis) {
  return {.extents = extents,
          .axis = axis,
          .operation =
              fingerprint_of_bytes(type_signature<typename Out::Item>(), operator_signature(op)),
          .accumulates = output.accumulate};
}

} // namespace keyfold::mpi::detail
