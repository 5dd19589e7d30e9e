#pragma once

// Where an Accumulator keeps its states, and how a thread adds to them.

#include <keyfold/detail/arguments/views.hpp>
#include <keyfold/detail/scatter/cells.hpp>
#include <keyfold/detail/tables/result_grid.hpp>

namespace keyfold::detail {

/// Numbers the cells of a mesh with no gaps, with its first axis or its last the tightest.
template <int Rank, bool FirstIsTightest>
struct MeshIndex {
  static constexpr int tightest = FirstIsTightest ? 0 : Rank - 1;
  std::int64_t extents[Rank];

  explicit MeshIndex(const Extents& given) : extents{} {
    for (int axis = 0; axis < Rank; ++axis)
      extents[axis] = given[axis];
  }

  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(Index... index) const {
    const std::int64_t indices[] = {static_cast<std::int64_t>(index)...};
    std::int64_t cell = 0;
    for (int place = 0; place < Rank; ++place) {
      const int axis = FirstIsTightest ? Rank - 1 - place : place;
      KEYFOLD_ASSERT(0 <= indices[axis] && indices[axis] < extents[axis]);
      cell = cell * extents[axis] + indices[axis];
    }
    return cell;
  }

  /// The axes of the mesh as lines, in the order of the cells.
  static Axes axes_of(const Extents& given) {
    Layout order{.extents = given};
    for (int axis = 0; axis < Rank; ++axis)
      order.strides[axis] = FirstIsTightest ? axis + 1 : Rank - axis;
    return {order, tightest};
  }
};

/// The states of a mesh: a copy for each of a CPU's threads, or one array of cells for all.
template <class Exec, class Op>
class MeshStates {
public:
  using State = typename Op::State;
  using Cell = typename SharedCells<Op>::Cell;
  static constexpr bool may_copy = !tuning<Exec>.team_tiles;
  static constexpr bool may_share = !may_copy || !is_serial<Exec>;
  /// Threads share cells if their copies would take more memory than this.
  static constexpr std::int64_t max_copy_bytes = std::int64_t{1} << 30;

  /// One thread's way to them.
  struct Target {
    SharedCells<Op> shared;
    Cell* cells;
    State* copy;

    /// The operator is bound anew, to lift this very type of value.
    template <class Value>
    KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t cell, const Value& value) const {
      using Lifting = Bound<decltype(Op::op), Value>;
      const Lifting op{shared.op.op};
      if constexpr (!may_copy)
        add_as_warp<Exec>(shared, cells + cell, op.lift(value, 0));
      else if (!may_share || copy != nullptr) [[likely]]
        Batching<Lifting>::add(op, copy[cell], value, 0);
      else if constexpr (may_share)
        add_to_cell(shared, cells + cell, op.lift(value, 0));
    }

    /// Inlined, its loop would keep a compiler from unrolling the caller's.
    [[gnu::cold]] KEYFOLD_OUT_OF_LINE static void add_to_cell(SharedCells<Op> shared, Cell* cell,
                                                              State state) {
      shared.add(cell, state, 0);
    }
  };

  MeshStates(const Exec& exec, const Op& op, std::int64_t count)
      : shared_{op, count},
        token_(exec),
        // A multiple of this many states is one of cache lines, which threads must not share.
        copy_stride_(divide_up(count, CoreTuning::cache_line) * CoreTuning::cache_line) {
    const char* const label = "keyfold::accumulator";
    const std::int64_t threads = may_copy ? token_.size() : 0;
    if (may_copy && (threads - 1) * copy_stride_ * std::int64_t{sizeof(State)} <= max_copy_bytes) {
      copy_count_ = threads;
      copies_ = allocate<Items<State>>(exec, label, threads * copy_stride_);
      if constexpr (may_copy)
        fill(exec, copies_.data(), copies_.size(), op.identity());
    } else {
      cells_ = allocate<Items<Cell>>(exec, label, shared_.room_for(count));
      clear_bytes(exec, cells_.data(), cells_.size() * sizeof(Cell));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION const Op& op() const { return shared_.op; }
  std::size_t bytes() const {
    return copies_.size() * sizeof(State) + cells_.size() * sizeof(Cell);
  }

  KOKKOS_FORCEINLINE_FUNCTION Target target() const {
    Target own{shared_, cells_.data(), copies_.data()};
    if constexpr (may_copy && may_share) {
      const int thread = token_.acquire(); // a CPU's global token is the number of its thread
      token_.release(thread);
      own.copy = copy_count_ > 0 ? own.copy + thread * copy_stride_ : nullptr;
    }
    return own;
  }

  /// The state of a cell, which it leaves empty.
  KOKKOS_FORCEINLINE_FUNCTION State take(std::int64_t cell) const {
    if constexpr (may_share)
      if (copy_count_ == 0)
        return shared_.take(cells_.data() + cell);
    State state = op().identity();
    for (std::int64_t copy = 0; copy < (may_share ? copy_count_ : 1); ++copy) {
      State& own = copies_.data()[copy * copy_stride_ + cell];
      state = copy == 0 ? own : op().combine(state, own);
      own = op().identity();
    }
    return state;
  }

private:
  template <class T>
  using Items = Kokkos::View<T*, typename Exec::memory_space>;
  struct NoToken {
    explicit NoToken(const Exec& /*exec*/) {}
    static int size() { return 1; }
  };
  using Token = std::conditional_t<
      may_copy && may_share,
      Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>,
      NoToken>;

  SharedCells<Op> shared_;
  Token token_;
  std::int64_t copy_stride_;
  std::int64_t copy_count_ = 0;
  Items<State> copies_;
  Items<Cell> cells_;
};

template <class States>
struct TakeMeshStates {
  States states;
  Position steps;

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const Position& line, std::int64_t slot) const {
    return states.take(line.inner * steps.inner + line.middle * steps.middle +
                       line.outer * steps.outer + slot);
  }
};

/// All that it takes to finish an Accumulator.
template <class States, class Output>
struct MeshContents {
  TakeMeshStates<States> take;
  Output output;
  ResultGrid grid;
  Extents extents;
  int tightest_axis;
};

/// Views that device code can hold, which a std::tuple of them is not.
template <AnyView View, class... Others>
auto as_pairs(const View& view, const Others&... others) {
  if constexpr (sizeof...(Others) == 0)
    return view;
  else
    return Pair<View, decltype(as_pairs(others...))>{view, as_pairs(others...)};
}
template <class... Views>
auto as_pairs(const std::tuple<Views...>& views) {
  return std::apply([](const auto&... each) { return as_pairs(each...); }, views);
}

template <class Mesh>
using FirstView = std::remove_cvref_t<decltype(first_view(std::declval<const Mesh&>()))>;

/// What is added to a mesh unless its Accumulator is told otherwise. A double holds any float.
template <class Mesh, class Item = item_of<FirstView<Mesh>>>
using UsualValue = std::conditional_t<Floating<Item>, double, Item>;

} // namespace keyfold::detail
