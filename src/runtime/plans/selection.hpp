#pragma once

// Quantiles and distinct counts, by the library's selection on each kind of plan. All of it waits,
// and across ranks it is collective.

#include "runtime/plans/arrays/arguments.hpp"
#include "runtime/plans/ranks/ranks.hpp"

// Declared alone, so that this header needs none of Kokkos.
namespace keyfold {
class Workspace;
namespace detail {
struct Members;
}
namespace mpi::detail {
struct Part;
struct Shares;
} // namespace mpi::detail
} // namespace keyfold

namespace keyfold::runtime {

void select_in(const detail::Grouping& grouping, const SelectArguments& arguments);
void select_in(detail::Members& members, const SelectArguments& arguments);

#ifdef KEYFOLD_PLANS_HAVE_MPI
void select_in(const mpi::detail::Part& part, const SelectArguments& arguments);
void select_in(const mpi::detail::Shares& shares, const SelectArguments& arguments);
#endif

void select_in_lines(const Ranks& ranks, const SelectArguments& arguments,
                     const Workspace& workspace);

} // namespace keyfold::runtime
