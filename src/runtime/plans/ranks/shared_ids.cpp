#include "runtime/plans/ranks/shared_ids.hpp"

#include "runtime/plans/arrays/strided_view.hpp"

#include <keyfold/gather_scatter.hpp>

#ifdef KEYFOLD_PLANS_HAVE_MPI
#include <keyfold/mpi/gather_scatter.hpp>
#endif

namespace keyfold::runtime {
namespace {

/// Calls `use(view, operator)` with the types that the arguments name.
template <class T, class Use>
void with_operator(const GatherScatterArguments& arguments, const Use& use) {
  const auto values = view_of<T>(arguments.values);
  if constexpr (std::is_floating_point_v<T>) {
    if (arguments.op == Op::sum && arguments.reproducible)
      return use(values, Reproducible{Sum{}});
    if (arguments.op == Op::mean)
      return arguments.reproducible ? use(values, Reproducible{Mean{}}) : use(values, Mean{});
  }
  if (arguments.op == Op::sum)
    use(values, Sum{});
  else if (arguments.op == Op::product)
    use(values, Product{});
  else if (arguments.op == Op::min)
    use(values, Min{});
  else
    use(values, Max{});
}

template <class Use>
void with_types(const GatherScatterArguments& arguments, const Use& use) {
  KEYFOLD_ASSERT(can_gather_scatter(arguments.op, arguments.values.type));
  if (arguments.values.type == Scalar::int32)
    with_operator<std::int32_t>(arguments, use);
  else if (arguments.values.type == Scalar::int64)
    with_operator<std::int64_t>(arguments, use);
  else if (arguments.values.type == Scalar::float32)
    with_operator<float>(arguments, use);
  else
    with_operator<double>(arguments, use);
}

} // namespace

struct SharedIds::State {
  keyfold::SharedIds<> alone;
#ifdef KEYFOLD_PLANS_HAVE_MPI
  std::optional<mpi::SharedIds<>> across_ranks;
#endif
  std::function<void()> wait; ///< for the pending call

  template <class Use>
  auto with_plan(const Use& use) const {
#ifdef KEYFOLD_PLANS_HAVE_MPI
    if (across_ranks)
      return use(*across_ranks);
#endif
    return use(alone);
  }

  /// If `prepare` throws, the neighbours are told.
  GatherScatterArguments checked(const std::function<GatherScatterArguments()>& prepare) const {
#ifdef KEYFOLD_PLANS_HAVE_MPI
    if (across_ranks) {
      try {
        return prepare();
      } catch (const std::exception&) {
        mpi::detail::Neighbours& neighbours = plan_of(*across_ranks, detail::Internal{}).neighbours;
        neighbours.begin_refusal();
        neighbours.end_refusal();
        throw;
      }
    }
#endif
    return prepare();
  }
};

SharedIds::SharedIds([[maybe_unused]] const Ranks& ranks, const Array& ids,
                     const std::vector<std::int64_t>& drop)
    : state_(std::make_unique<State>()) {
#ifdef KEYFOLD_PLANS_HAVE_MPI
  if (ranks.comm) {
    state_->across_ranks = mpi::find_shared(*ranks.comm, Exec(), keys_of(ids), {.drop = drop});
    return;
  }
#endif
  state_->alone = find_shared(Exec(), keys_of(ids), {.drop = drop});
}

SharedIds::~SharedIds() {
  try {
    wait();                // since messages may still be on their way into the plan's buffers
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): the caller has given up on the results
  }
}

std::int64_t SharedIds::size() const {
  return state_->with_plan([](const auto& plan) { return plan.size(); });
}

std::int64_t SharedIds::rows() const {
  return state_->with_plan([](const auto& plan) { return plan.rows(); });
}

void SharedIds::begin(const char* call, const std::function<GatherScatterArguments()>& prepare) {
  detail::require(!state_->wait, call, ": an earlier call on this plan has yet to be waited for");
  const GatherScatterArguments arguments = state_->checked(prepare);
  with_types(arguments, [&](const auto& values, const auto& op) {
    state_->with_plan([&](const auto& plan) {
      auto pending = begin_gather_scatter(Exec(), plan, values, op, {arguments.values.axis});
      state_->wait = [held = std::make_shared<decltype(pending)>(std::move(pending))] {
        held->wait();
      };
    });
  });
}

bool SharedIds::wait() {
  const std::function<void()> wait = std::exchange(state_->wait, nullptr);
  if (wait)
    wait();
  return static_cast<bool>(wait);
}

} // namespace keyfold::runtime
