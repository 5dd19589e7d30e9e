#pragma once

// The overloads that make a call with an argument of the wrong type fail in plain words. None can
// be called. detail/arguments/rules.hpp says how they work.

#include <keyfold/accumulator.hpp>
#include <keyfold/detail/arguments/rules.hpp>
#include <keyfold/gather_scatter.hpp>
#include <keyfold/group_by.hpp>
#include <keyfold/operators.hpp>
#include <keyfold/quantiles.hpp>
#include <keyfold/segments.hpp>

namespace keyfold {
namespace detail {

// mpi/detail/mistakes.hpp declares the functions by which these know the plans across ranks.
template <class Plan, class Exec>
concept PlanAcrossRanks = requires(const Plan plan, const Exec exec) {
  takes_verbs(plan, exec, Internal{});
};
template <class Plan, class Exec>
concept PlanOfSharedIds = std::is_same_v<Plan, SharedIds<Exec>> ||
    requires(const Plan plan, const Exec exec) {
  takes_gather_scatter(plan, exec, Internal{});
};

template <class T>
inline constexpr bool comes_from_paired = false;
template <class Xs, class Ys, int Rank>
inline constexpr bool comes_from_paired<Computed<ReadPaired<Xs, Ys>, Rank>> = true;

template <class Exec>
struct keys_must_be_a_View_that_exec_can_read_or_a_Computed_or_a_tuple_of_those {
  template <class T>
  static constexpr bool holds = InputOrColumnsOn<T, Exec>;
};
template <class Exec>
struct keys_must_be_integers_in_one_View_of_rank_1_that_exec_can_read_or_a_Computed {
  template <class T>
  static constexpr bool holds = IntegerKeysOn<T, Exec>;
};
template <class Exec>
struct values_must_be_a_View_of_rank_1_to_4_that_exec_can_write {
  template <class T>
  static constexpr bool holds = InPlaceOn<T, Exec>;
};
template <class Exec>
struct out_must_be_one_View_that_exec_can_write {
  template <class T>
  static constexpr bool holds = WritableOn<T, Exec>;
};
template <class Exec>
struct out_must_be_a_View_of_floats_with_a_last_axis_for_the_fractions {
  template <class T>
  static constexpr bool holds = QuantilesOn<T, Exec>;
};
template <class Exec>
struct lengths_must_be_a_View_of_integers_that_exec_can_read {
  template <class T>
  static constexpr bool holds = IntegersOn<T, Exec>;
};
template <class Exec>
struct starts_and_lengths_must_be_integers_in_Views_of_rank_1_that_exec_can_read {
  template <class T>
  static constexpr bool holds = IndicesOn<T, Exec>;
};
template <class Exec>
struct count_must_be_a_View_of_rank_0_of_32_or_64_bit_integers_that_exec_can_write {
  template <class T>
  static constexpr bool holds = CountOn<T, Exec>;
};
template <class Exec>
struct plan_must_come_from_find_runs_find_groups_or_make_segments_in_the_memory_of_exec {
  template <class T>
  static constexpr bool holds = AnyPlanOn<T, Exec> || PlanAcrossRanks<T, Exec>;
};
template <class Exec>
struct plan_must_come_from_find_shared_on_this_execution_space {
  template <class T>
  static constexpr bool holds = PlanOfSharedIds<T, Exec>;
};
struct op_must_be_a_keyfold_operator_or_have_const_identity_and_combine {
  template <class T>
  static constexpr bool holds = Operator<T>;
};
struct first_argument_must_be_an_execution_space_instance {
  template <class T>
  static constexpr bool holds = ExecutionSpace<T>;
};
struct operands_must_be_Views {
  template <class T>
  static constexpr bool holds = AnyView<T>;
};
struct values_must_be_a_View_or_come_from_paired {
  template <class T>
  static constexpr bool holds = AnyView<T> || comes_from_paired<T>;
};

template <class Exec>
using ScanKeysArgument =
    Checked<keys_must_be_a_View_that_exec_can_read_or_a_Computed_or_a_tuple_of_those, Exec>;
template <class Exec>
using IntegerKeysArgument =
    Checked<keys_must_be_integers_in_one_View_of_rank_1_that_exec_can_read_or_a_Computed, Exec>;
template <class Exec>
using InPlaceArgument = Checked<values_must_be_a_View_of_rank_1_to_4_that_exec_can_write, Exec>;
template <class Exec>
using OneOutputArgument = Checked<out_must_be_one_View_that_exec_can_write, Exec>;
template <class Exec>
using QuantilesArgument =
    Checked<out_must_be_a_View_of_floats_with_a_last_axis_for_the_fractions, Exec>;
template <class Exec>
using LengthsArgument = Checked<lengths_must_be_a_View_of_integers_that_exec_can_read, Exec>;
template <class Exec>
using IndicesArgument =
    Checked<starts_and_lengths_must_be_integers_in_Views_of_rank_1_that_exec_can_read, Exec>;
template <class Exec>
using CountArgument =
    Checked<count_must_be_a_View_of_rank_0_of_32_or_64_bit_integers_that_exec_can_write, Exec>;
template <class Exec>
using PlanArgument =
    Checked<plan_must_come_from_find_runs_find_groups_or_make_segments_in_the_memory_of_exec, Exec>;
template <class Exec>
using SharedArgument = Checked<plan_must_come_from_find_shared_on_this_execution_space, Exec>;
using OpArgument = Argument<op_must_be_a_keyfold_operator_or_have_const_identity_and_combine>;
using WrongExec = WrongArgument<first_argument_must_be_an_execution_space_instance>;
template <class Exec>
using WrongIds =
    Wrong<keys_must_be_integers_in_one_View_of_rank_1_that_exec_can_read_or_a_Computed, Exec>;

// A class whose arguments are deduced has no overload to add, so it gets a deduction guide that
// passes through one of these.

template <class Op>
struct WrongOperator {
  static_assert(Operator<Op>,
                "keyfold: op must be a keyfold operator, or have const identity and combine");
  using Instead = Sum;
};

template <class Exec, class Mesh, class Op>
struct WrongAccumulator : WrongOperator<Op> {
  static_assert(ExecutionSpace<Exec>,
                "keyfold: an Accumulator's first argument must be an execution space instance");
  static_assert(!ExecutionSpace<Exec> || OutputOn<Mesh, Exec>,
                "keyfold: mesh must be a View that exec can write, or a tuple of those");
};

} // namespace detail

// clang-format off
template <class... Ops> requires(!(Operator<Ops> && ...))
Fused(Ops...) -> Fused<typename detail::WrongOperator<Ops>::Instead...>;
template <class Op> requires(!Operator<Op>)
SkipNan(Op) -> SkipNan<typename detail::WrongOperator<Op>::Instead>;
template <class Op> requires(!Operator<Op>)
ReplaceNan(Op, double) -> ReplaceNan<typename detail::WrongOperator<Op>::Instead>;
template <class Op> requires(!Operator<Op>)
Reproducible(Op) -> Reproducible<typename detail::WrongOperator<Op>::Instead>;
template <class Exec, class Mesh, class Op, class... Value>
requires(!(detail::ExecutionSpace<Exec> && detail::OutputOn<Mesh, Exec> && Operator<Op>))
Accumulator(Exec, Mesh, Op, Value...)
    -> Accumulator<Kokkos::DefaultExecutionSpace, Kokkos::View<double*>,
                   typename detail::WrongAccumulator<Exec, Mesh, Op>::Instead>;
// clang-format on

template <detail::ExecutionSpace Exec, class Equal = detail::EqualKeys>
void find_runs(const Exec&, detail::WrongKeys<Exec>, const Equal& = {});
template <detail::ExecutionSpace Exec>
void find_groups(const Exec&, detail::WrongGroupKeys<Exec>, const GroupOptions<std::int64_t>& = {});
template <detail::ExecutionSpace Exec>
void make_segments(const Exec&, detail::WrongBounds<Exec>);
template <detail::ExecutionSpace Exec>
void make_segments(const Exec&, detail::IndicesArgument<Exec>, detail::IndicesArgument<Exec>);
template <detail::ExecutionSpace Exec>
void find_shared(const Exec&, detail::WrongIds<Exec>, const SharedIdOptions<std::int64_t>& = {});
template <detail::ExecutionSpace Exec>
void reduce(const Exec&, detail::PlanArgument<Exec>, detail::ValuesArgument<Exec>,
            detail::OutputArgument<Exec>, detail::OpArgument, const ReduceOptions& = {});
template <detail::ExecutionSpace Exec>
void scan(const Exec&, detail::PlanArgument<Exec>, detail::ValuesArgument<Exec>,
          detail::OutputArgument<Exec>, detail::OpArgument, const ScanOptions& = {});
template <detail::ExecutionSpace Exec>
void broadcast(const Exec&, detail::PlanArgument<Exec>, detail::ValuesArgument<Exec>,
               detail::OneOutputArgument<Exec>, const BroadcastOptions& = {});
template <detail::ExecutionSpace Exec>
void quantiles(const Exec&, detail::PlanArgument<Exec>, detail::ValuesArgument<Exec>,
               detail::QuantilesArgument<Exec>, const std::vector<double>&,
               const SelectOptions& = {});
template <detail::ExecutionSpace Exec>
void count_distinct(const Exec&, detail::PlanArgument<Exec>, detail::ValuesArgument<Exec>,
                    detail::OneOutputArgument<Exec>, const SelectOptions& = {});
template <detail::ExecutionSpace Exec>
void gather_scatter(const Exec&, detail::SharedArgument<Exec>, detail::InPlaceArgument<Exec>,
                    detail::OpArgument, const GatherScatterOptions& = {});
template <detail::ExecutionSpace Exec>
void begin_gather_scatter(const Exec&, detail::SharedArgument<Exec>, detail::InPlaceArgument<Exec>,
                          detail::OpArgument, const GatherScatterOptions& = {});
template <detail::ExecutionSpace Exec>
void reduce_by_key(const Exec&, detail::KeysArgument<Exec>, detail::ValuesArgument<Exec>,
                   detail::OpArgument, const ReduceOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void reduce_by_key_into(const Exec&, detail::KeysArgument<Exec>, detail::ValuesArgument<Exec>,
                        detail::OutputArgument<Exec>, detail::OutputArgument<Exec>,
                        detail::CountArgument<Exec>, detail::OpArgument, const ReduceOptions& = {},
                        const Workspace& = {});
template <detail::ExecutionSpace Exec>
void scan_by_key(const Exec&, detail::ScanKeysArgument<Exec>, detail::ValuesArgument<Exec>,
                 detail::OutputArgument<Exec>, detail::OpArgument, const ScanOptions& = {},
                 const Workspace& = {});
template <detail::ExecutionSpace Exec>
void group_by(const Exec&, detail::WrongGroupKeys<Exec>, detail::ValuesArgument<Exec>,
              detail::OpArgument, const GroupOptions<std::int64_t>& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys>
void group_by(const Exec&, const Keys&, detail::ValuesArgument<Exec>, detail::OpArgument,
              const GroupOptions<detail::item_of<Keys>>& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void scatter_reduce(const Exec&, detail::IntegerKeysArgument<Exec>, detail::ValuesArgument<Exec>,
                    detail::OutputArgument<Exec>, detail::OpArgument, const ScatterOptions& = {},
                    const Workspace& = {});
template <detail::ExecutionSpace Exec>
void reduce_many(const Exec&, detail::ValuesArgument<Exec>, detail::OutputArgument<Exec>,
                 detail::OpArgument, const ReduceOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void reduce_ragged(const Exec&, detail::ValuesArgument<Exec>, detail::LengthsArgument<Exec>,
                   detail::OutputArgument<Exec>, detail::OpArgument, const ReduceOptions& = {},
                   const Workspace& = {});
template <detail::ExecutionSpace Exec>
void scan_many(const Exec&, detail::ValuesArgument<Exec>, detail::OutputArgument<Exec>,
               detail::OpArgument, const ScanOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void quantiles_many(const Exec&, detail::ValuesArgument<Exec>, detail::QuantilesArgument<Exec>,
                    const std::vector<double>&, const SelectOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void count_distinct_many(const Exec&, detail::ValuesArgument<Exec>, detail::OneOutputArgument<Exec>,
                         const SelectOptions& = {}, const Workspace& = {});

template <class = void>
void weighted(detail::Argument<detail::values_must_be_a_View_or_come_from_paired>,
              detail::Argument<detail::operands_must_be_Views>, std::optional<int> = {});
template <class = void>
void paired(detail::Argument<detail::operands_must_be_Views>,
            detail::Argument<detail::operands_must_be_Views>);

// Calls that do not start with an execution space. As templates with an ellipsis, these lose to any
// function of the same name that the caller has.

template <class = void>
void find_runs(detail::WrongExec, ...);
template <class = void>
void find_groups(detail::WrongExec, ...);
template <class = void>
void make_segments(detail::WrongExec, ...);
template <class = void>
void find_shared(detail::WrongExec, ...);
template <class = void>
void reduce(detail::WrongExec, ...);
template <class = void>
void scan(detail::WrongExec, ...);
template <class = void>
void broadcast(detail::WrongExec, ...);
template <class = void>
void quantiles(detail::WrongExec, ...);
template <class = void>
void count_distinct(detail::WrongExec, ...);
template <class = void>
void gather_scatter(detail::WrongExec, ...);
template <class = void>
void begin_gather_scatter(detail::WrongExec, ...);
template <class = void>
void reduce_by_key(detail::WrongExec, ...);
template <class = void>
void reduce_by_key_into(detail::WrongExec, ...);
template <class = void>
void scan_by_key(detail::WrongExec, ...);
template <class = void>
void group_by(detail::WrongExec, ...);
template <class = void>
void scatter_reduce(detail::WrongExec, ...);
template <class = void>
void reduce_many(detail::WrongExec, ...);
template <class = void>
void reduce_ragged(detail::WrongExec, ...);
template <class = void>
void scan_many(detail::WrongExec, ...);
template <class = void>
void quantiles_many(detail::WrongExec, ...);
template <class = void>
void count_distinct_many(detail::WrongExec, ...);

} // namespace keyfold
