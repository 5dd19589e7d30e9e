#pragma once

#include "job/base/procedure.hpp"
#include "job/context.hpp"

namespace keyfold::job {

/// The procedure of one sparse source of values. It takes the groups from `grouping`, which must
/// run before it; without that, each whole line is a group. Collective.
std::unique_ptr<Procedure> make_sparse_reduction(const Context& context, const Operand& values,
                                                 Procedure* grouping);

} // namespace keyfold::job
