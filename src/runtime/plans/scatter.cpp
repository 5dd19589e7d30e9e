// Plain sums of floats, and reproducible ones of doubles, go to the kernels of `scatter_reduce`,
// and most other operators to their Reducer's. For the rest, the keys become the labels of a plan
// that lasts for one call.

#include "runtime/plans/scatter.hpp"

#include "runtime/plans/arrays/typed_pass.hpp"
#include "runtime/plans/members.hpp"

#include <keyfold/detail/scatter/dispatch.hpp>

#ifdef KEYFOLD_PLANS_HAVE_MPI
#include "runtime/plans/ranks/joined_states.hpp"
#endif

namespace keyfold::runtime {
namespace {

template <class Key>
struct KeysFromBase : detail::Lines<const Key> {
  std::int64_t base;
};

template <class Keys>
struct WriteLabels {
  detail::DenseLabels<Keys> keys;
  detail::Label* labels;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, detail::Label label) const {
    labels[row] = keys.admits(label) ? label : detail::no_label;
  }
};

template <class T, class Sum, class Keys>
void scatter_sums(const Sum& sum, const detail::DenseKeys<Keys>& keys, const Array& numbers,
                  const Array& sums, bool accumulate, const Workspace& workspace) {
  detail::scatter<true>(Exec(), typed_pass<T, T>(sum, numbers, sums, accumulate), keys, workspace);
}

bool is_sum_of_all_values(const ReduceArguments& arguments) {
  const ReducerRequest& request = arguments.reducer.request;
  return request.op == Op::sum && !request.weighted &&
         request.nan.kind == NanPolicy::Kind::propagate && arguments.values.missing == nullptr;
}

/// Calls `reduce(dense keys)`, and then refuses the first key that is outside the output.
template <class Key, class Reduce>
void with_keys_of_type(const char* call, const ScatterArguments& arguments, std::optional<int> rank,
                       const Reduce& reduce) {
  const auto& [keys, base, drops] = arguments.keys;
  const std::int64_t range = arguments.reduction.out.rows();
  const KeysFromBase<Key> lines{lines_of<const Key>(keys, keys), base};
  if (const auto stray = detail::with_dense_keys(
          Exec(), lines, shape_of(arguments.reduction.values.numbers), range, drops, reduce))
    throw InvalidArgument(detail::concatenate(
        call, ": keys holds ", static_cast<Key>(stray->slot + base), " in row ", stray->row + base,
        rank ? detail::concatenate(" of rank ", *rank) : "",
        ", but out has results only for keys from ", base, " to ", base + range - 1));
}

template <class Reduce>
void with_keys(const char* call, const ScatterArguments& arguments, std::optional<int> rank,
               const Reduce& reduce) {
  if (arguments.keys.keys.type == Scalar::int32)
    with_keys_of_type<std::int32_t>(call, arguments, rank, reduce);
  else
    with_keys_of_type<std::int64_t>(call, arguments, rank, reduce);
}

#ifdef KEYFOLD_PLANS_HAVE_MPI
mpi::detail::TableTerms terms_of(const ScatterArguments& arguments) {
  const ReduceArguments& reduction = arguments.reduction;
  const std::array<std::int64_t, 2> others{static_cast<int>(reduction.out.type),
                                           arguments.keys.base};
  return {reduction.out.extents, reduction.out.axis,
          mpi::detail::fingerprint_of_bytes(others, signature_of(reduction.reducer.request)),
          reduction.accumulate, arguments.keys.drops};
}
#endif

} // namespace

struct ScatterReduction::State {
  detail::Members members{};
  MemberReduction reduction{};
  StateBuffer buffer{};

  /// Makes `members` a plan of the keys.
  template <class Keys>
  void label(const detail::DenseKeys<Keys>& keys, std::int64_t rows) {
    detail::require(keys.range < detail::no_label, "keyfold: out has ", keys.range,
                    " rows, but this operator can scatter to at most ", detail::no_label - 1);
    const Workspace workspace = members.workspace;
    const detail::DenseLabels<Keys> slots{keys};
    auto* const labels =
        detail::reserve<detail::Label>(workspace, detail::Buffer::labels, Exec(), rows);
    detail::visit_rows("keyfold::scatter::labels", Exec(), 0, rows, slots,
                       WriteLabels<Keys>{slots, labels});
    members = detail::Members{.rows = rows,
                              .groups = slots.slots,
                              .labels = detail::Labels{.words = labels, .slots = slots.slots},
                              .workspace = workspace};
    reduction.forget_labels();
  }

  template <class Keys>
  void fold(const detail::DenseKeys<Keys>& keys, const ScatterArguments& given,
            const detail::StateTable& states) {
    const ReduceArguments& arguments = given.reduction;
    const detail::Shape shape = shape_of(arguments.values.numbers);
    const std::int64_t range = arguments.out.rows();
    const std::int64_t spans = detail::scatter_spans(Exec(), shape, range);
    // With labels, a CPU's threads can share out the slots of a table too large to have one each.
    const bool uses_threads = !detail::is_cpu<Exec> || 2 * std::max(spans, shape.lines) >=
                                                           detail::busy_threads(Exec(), shape);
    if (uses_threads &&
        arguments.reducer.kernels->scatter(
            arguments.values, {given.keys, range, keys.strays, spans, members.workspace}, states))
      return;
    label(keys, shape.length);
    reduction.find_states(members, arguments.reducer, arguments.values, states);
  }

  template <class Keys>
  void reduce(const detail::DenseKeys<Keys>& keys, const ScatterArguments& given) {
    const ReduceArguments& arguments = given.reduction;
    const ReducerRequest& request = arguments.reducer.request;
    const Array& numbers = arguments.values.numbers;
    const auto sum_as = [&]<class T>(T /*type*/, const auto& sum) {
      scatter_sums<T>(sum, keys, numbers, arguments.out, arguments.accumulate, members.workspace);
    };
    if (is_sum_of_all_values(arguments) && request.type == arguments.out.type) {
      if (request.type == Scalar::float64 && request.reproducible)
        return sum_as(double{}, Reproducible{Sum{}});
      if (request.type == Scalar::float64)
        return sum_as(double{}, Sum{});
      if (request.type == Scalar::float32 && !request.reproducible)
        return sum_as(float{}, Sum{});
    }
    const detail::StateTable states = buffer.reserve(arguments, arguments.out.rows());
    fold(keys, given, states);
    buffer.finish(arguments, states);
  }

#ifdef KEYFOLD_PLANS_HAVE_MPI
  JoinedStates joined{};

  template <class Keys>
  void find_states(const detail::DenseKeys<Keys>& keys, const ScatterArguments& given,
                   const detail::StateTable& states) {
    const ReduceArguments& arguments = given.reduction;
    const ReducerRequest& request = arguments.reducer.request;
    const Array& numbers = arguments.values.numbers;
    if (is_sum_of_all_values(arguments) && request.type == Scalar::float64 && !request.reproducible)
      return scatter_sums<double>(Sum{}, keys, numbers,
                                  table_of_states(states.data, numbers, arguments.out.rows()),
                                  false, members.workspace);
    fold(keys, given, states);
  }

  void reduce_across(const char* call, const mpi::Communicator& comm,
                     const std::function<ScatterArguments()>& prepare) {
    std::optional<ScatterArguments> given;
    detail::StateTable states;
    const auto own_states = [&] {
      const ReduceArguments& arguments = given->reduction;
      states = buffer.reserve(arguments, arguments.out.rows());
      with_keys(call, *given, comm.rank(),
                [&](const auto& keys) { find_states(keys, *given, states); });
      mpi::detail::RankTable table = joined.contribution(comm, arguments, states);
      table.terms = terms_of(*given);
      return table;
    };
    const auto join = [&](std::span<std::byte> lower, std::span<const std::byte> higher) {
      joined.join(*given->reduction.reducer.kernels, lower, higher);
    };

    // An operator that finds a row must first learn the number of this rank's first.
    const auto needs_first_row = [&] { return finds_a_row(given->reduction.reducer.request.op); };
    const auto first_round = [&] {
      given.emplace(prepare());
      return needs_first_row() ? mpi::detail::RankTable{terms_of(*given), given->keys.keys.rows()}
                               : own_states();
    };
    const mpi::detail::Share rows = mpi::detail::all_reduce(comm, call, first_round, join);
    ReduceArguments& arguments = given->reduction;
    require_room_for(rows.total, arguments.reducer, arguments.out);
    if (needs_first_row()) {
      arguments.values.first_row += rows.first;
      mpi::detail::all_reduce(comm, call, own_states, join);
    }
    joined.write_back(states);
    buffer.finish(arguments, states);
  }
#endif
};

ScatterReduction::ScatterReduction() : state_(std::make_unique<State>()) {}
ScatterReduction::~ScatterReduction() = default;

void ScatterReduction::reduce(const char* call, [[maybe_unused]] const Ranks& ranks,
                              const std::function<ScatterArguments()>& prepare) {
#ifdef KEYFOLD_PLANS_HAVE_MPI
  if (ranks.comm)
    return state_->reduce_across(call, *ranks.comm, prepare);
#endif
  const ScatterArguments given = prepare();
  require_room_for(given.keys.keys.rows(), given.reduction.reducer, given.reduction.out);
  with_keys(call, given, {}, [&](const auto& keys) { state_->reduce(keys, given); });
}

} // namespace keyfold::runtime
