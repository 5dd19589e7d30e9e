#pragma once

// The library's verbs across ranks, on states that are bytes. All are collective.

#include "runtime/plans/member_scan.hpp"
#include "runtime/plans/members.hpp"

#include <keyfold/mpi/detail/shares.hpp>

namespace keyfold::runtime {

void reduce_part(const mpi::detail::Part& part, const ReduceArguments& arguments,
                 StateBuffer& buffer);

void scan_part(const mpi::detail::Part& part, const ScanArguments& arguments);

void reduce_shares(mpi::detail::Shares& shares, const ReduceArguments& arguments,
                   MemberReduction& local, StateBuffer& buffer);

void scan_shares(mpi::detail::Shares& shares, const ScanArguments& arguments,
                 MemberReduction& local, MemberScan& scans, StateBuffer& buffer);

/// `whole` makes one group of this rank's rows.
void reduce_split_lines(const mpi::Communicator& comm, const detail::Grouping& whole,
                        const ReduceArguments& arguments, StateBuffer& buffer);

} // namespace keyfold::runtime
