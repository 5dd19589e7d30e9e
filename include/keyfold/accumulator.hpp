#pragma once

#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/scatter/mesh.hpp>

namespace keyfold {

/// Tells an Accumulator the type of its values, where the operator's state depends on that:
/// `Accumulator means(exec, mesh, Mean{}, adding<Weighted<double>>)`.
template <class Value>
inline constexpr std::type_identity<Value> adding{};

/// Reduces values into the cells of a mesh from inside the caller's own kernels, in any order:
///
///     Accumulator rho(exec, mesh, Sum{});
///     rho.access().add(charge(p), i, j, k); // in a kernel that has captured `rho`
///     rho.finish(exec);
///
/// The mesh is a view of rank 1 to 4, or a std::tuple of such for fused operators. Only `finish`
/// touches it. Copies share their memory, as Views do.
template <detail::ExecutionSpace Exec, detail::OutputOn<Exec> Mesh, Operator Op,
          class Value = detail::UsualValue<Mesh>>
class Accumulator {
  using View = detail::FirstView<Mesh>;
  using Output = decltype(detail::output_lines<Exec>(
      std::declval<const Mesh&>(), std::declval<const detail::Axes&>(), std::identity{}));
  using Bound = detail::BoundTo<Op, Value, typename Output::Item>;
  using States = detail::MeshStates<Exec, Bound>;
  static constexpr int rank = detail::view_rank<View>;
  using Index = detail::MeshIndex<
      rank, std::is_same_v<typename detail::LayoutLike<Exec, View>::type, Kokkos::LayoutLeft>>;

  static_assert(rank >= 1, "keyfold: an Accumulator's mesh has rank 1 to 4");
  static_assert(detail::Sharing<Bound>::takes_any_order,
                "keyfold: additions come in any order, so the operator must be commutative");

public:
  /// What one thread adds through.
  class Access {
  public:
    /// Adds a value to the cell with these indices, which must be within the mesh.
    template <class T, std::integral... Indices>
    KOKKOS_FORCEINLINE_FUNCTION void add(const T& value, Indices... indices) const {
      static_assert(sizeof...(Indices) == rank, "keyfold: add() takes an index for each axis");
      static_assert(!detail::is_weighted<T> || detail::Lifts<decltype(Bound::op), T>,
                    "keyfold: to add Weighted values with this operator, give the Accumulator "
                    "kf::adding<kf::Weighted<T>>");
      target_.add(index_(indices...), value);
    }

  private:
    friend Accumulator;
    KOKKOS_FORCEINLINE_FUNCTION Access(const typename States::Target& target, const Index& index)
        : target_(target), index_(index) {}

    typename States::Target target_;
    Index index_;
  };

  /// Allocates, and has nothing added yet.
  Accumulator(const Exec& exec, const Mesh& mesh, const Op& op,
              std::type_identity<Value> /*value*/ = {})
      : Accumulator(exec, mesh, op, detail::layout_of<Exec>(detail::first_view(mesh)).extents) {}

  /// For a kernel on the Accumulator's execution space, once in each call of its functor.
  KOKKOS_FORCEINLINE_FUNCTION Access access() const { return {states_.target(), index_}; }

  /// Writes every cell of the mesh, and starts again with nothing added. A cell that got no value
  /// gets the operator's identity. It neither allocates nor waits.
  void finish(const Exec& exec, const FinishOptions& options = {}) const {
    const detail::Region region("keyfold::Accumulator::finish");
    detail::require(!options.accumulate || Bound::resumable,
                    "keyfold::Accumulator::finish: accumulate is true, but this operator's result "
                    "is not enough to go on from");
    detail::put_states(
        exec, states_.op(), detail::Sink<Output>{.out = output_, .accumulate = options.accumulate},
        grid_, detail::TakeMeshStates<States>{states_, grid_.table_at<char>(nullptr).steps});
  }

  /// How much memory it holds, beside the mesh.
  std::size_t bytes() const { return states_.bytes(); }

private:
  friend auto contents_of(const Accumulator& accumulator, detail::Internal /*tag*/) {
    return accumulator.contents();
  }

  detail::MeshContents<States, Output> contents() const {
    detail::Extents extents{rank};
    std::ranges::copy(index_.extents, extents.sizes.begin());
    return {
        {states_, grid_.table_at<char>(nullptr).steps}, output_, grid_, extents, Index::tightest};
  }

  Accumulator(const Exec& exec, const Mesh& mesh, const Op& op, const detail::Extents& extents)
      : mesh_(detail::as_pairs(mesh)),
        output_(detail::distinct_outputs<Exec>("keyfold::Accumulator", "mesh", mesh,
                                               Index::axes_of(extents), extents)),
        grid_{Index::axes_of(extents).shape(extents), false},
        index_(extents),
        states_(exec, detail::bind<Value, typename Output::Item>(op), extents.items()) {}

  decltype(detail::as_pairs(std::declval<const Mesh&>())) mesh_; ///< keeps its memory alive
  Output output_;
  detail::ResultGrid grid_;
  Index index_;
  States states_;
};

template <class Exec, class Mesh, class Op>
Accumulator(Exec, Mesh, Op) -> Accumulator<Exec, Mesh, Op>;
template <class Exec, class Mesh, class Op, class Value>
Accumulator(Exec, Mesh, Op, std::type_identity<Value>) -> Accumulator<Exec, Mesh, Op, Value>;

} // namespace keyfold
