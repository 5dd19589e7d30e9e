#pragma once

// What keyfold/detail/mistakes.hpp is to the calls in one process.

#include <keyfold/detail/mistakes.hpp>
#include <keyfold/mpi/gather_scatter.hpp>
#include <keyfold/mpi/quantiles.hpp>

namespace keyfold::detail {

template <class Exec, mpi::detail::AnySplitPlanOn<Exec> Plan>
void takes_verbs(const Plan& plan, const Exec& exec, Internal tag);
template <class Exec>
void takes_gather_scatter(const mpi::SharedIds<Exec>& plan, const Exec& exec, Internal tag);

struct first_argument_must_be_a_keyfold_mpi_Communicator {
  template <class T>
  static constexpr bool holds = std::is_convertible_v<T, mpi::Communicator>;
};
using WrongCommunicator = WrongArgument<first_argument_must_be_a_keyfold_mpi_Communicator>;

} // namespace keyfold::detail

namespace keyfold::mpi {

template <detail::ExecutionSpace Exec, class Equal = detail::EqualKeys>
void find_runs(const Communicator&, const Exec&, detail::WrongKeys<Exec>, const Equal& = {});
template <detail::ExecutionSpace Exec>
void find_groups(const Communicator&, const Exec&, detail::WrongGroupKeys<Exec>,
                 const GroupOptions<std::int64_t>& = {});
template <detail::ExecutionSpace Exec>
void make_segments(const Communicator&, const Exec&, detail::WrongBounds<Exec>);
template <detail::ExecutionSpace Exec>
void find_shared(const Communicator&, const Exec&, detail::WrongIds<Exec>,
                 const SharedIdOptions<std::int64_t>& = {});
template <detail::ExecutionSpace Exec>
void reduce_by_key(const Communicator&, const Exec&, detail::KeysArgument<Exec>,
                   detail::ValuesArgument<Exec>, detail::OpArgument, const ReduceOptions& = {},
                   const Workspace& = {});
template <detail::ExecutionSpace Exec>
void scan_by_key(const Communicator&, const Exec&, detail::ScanKeysArgument<Exec>,
                 detail::ValuesArgument<Exec>, detail::OutputArgument<Exec>, detail::OpArgument,
                 const ScanOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void group_by(const Communicator&, const Exec&, detail::WrongGroupKeys<Exec>,
              detail::ValuesArgument<Exec>, detail::OpArgument,
              const GroupOptions<std::int64_t>& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys>
void group_by(const Communicator&, const Exec&, const Keys&, detail::ValuesArgument<Exec>,
              detail::OpArgument, const GroupOptions<detail::item_of<Keys>>& = {},
              const Workspace& = {});
template <detail::ExecutionSpace Exec>
void scatter_reduce(const Communicator&, const Exec&, detail::IntegerKeysArgument<Exec>,
                    detail::ValuesArgument<Exec>, detail::OutputArgument<Exec>, detail::OpArgument,
                    const ScatterOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void reduce_many(const Communicator&, const Exec&, detail::ValuesArgument<Exec>,
                 detail::OutputArgument<Exec>, detail::OpArgument, const ReduceOptions& = {},
                 const Workspace& = {});
template <detail::ExecutionSpace Exec>
void reduce_ragged(const Communicator&, const Exec&, detail::ValuesArgument<Exec>,
                   detail::LengthsArgument<Exec>, detail::OutputArgument<Exec>, detail::OpArgument,
                   const ReduceOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void scan_many(const Communicator&, const Exec&, detail::ValuesArgument<Exec>,
               detail::OutputArgument<Exec>, detail::OpArgument, const ScanOptions& = {},
               const Workspace& = {});
template <detail::ExecutionSpace Exec>
void quantiles_many(const Communicator&, const Exec&, detail::ValuesArgument<Exec>,
                    detail::QuantilesArgument<Exec>, const std::vector<double>&,
                    const SelectOptions& = {}, const Workspace& = {});
template <detail::ExecutionSpace Exec>
void count_distinct_many(const Communicator&, const Exec&, detail::ValuesArgument<Exec>,
                         detail::OneOutputArgument<Exec>, const SelectOptions& = {},
                         const Workspace& = {});

template <class = void>
void find_runs(detail::WrongCommunicator, ...);
template <class = void>
void find_groups(detail::WrongCommunicator, ...);
template <class = void>
void make_segments(detail::WrongCommunicator, ...);
template <class = void>
void find_shared(detail::WrongCommunicator, ...);
template <class = void>
void reduce_by_key(detail::WrongCommunicator, ...);
template <class = void>
void scan_by_key(detail::WrongCommunicator, ...);
template <class = void>
void group_by(detail::WrongCommunicator, ...);
template <class = void>
void scatter_reduce(detail::WrongCommunicator, ...);
template <class = void>
void reduce_many(detail::WrongCommunicator, ...);
template <class = void>
void reduce_ragged(detail::WrongCommunicator, ...);
template <class = void>
void scan_many(detail::WrongCommunicator, ...);
template <class = void>
void quantiles_many(detail::WrongCommunicator, ...);
template <class = void>
void count_distinct_many(detail::WrongCommunicator, ...);
template <class = void>
void finish(detail::WrongCommunicator, ...);

} // namespace keyfold::mpi
