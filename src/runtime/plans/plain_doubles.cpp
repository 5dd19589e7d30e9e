#include "runtime/plans/plain_doubles.hpp"

#include "runtime/plans/arrays/typed_pass.hpp"

#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/operators.hpp>

namespace keyfold::runtime {
namespace {

template <class Unbound>
void reduce_by(const Unbound& op, const detail::Grouping& grouping,
               const ReduceArguments& arguments) {
  auto pass =
      typed_pass<double, double>(op, arguments.values.numbers, arguments.out, arguments.accumulate);
  pass.cuts = grouping.cuts;
  pass.output.group_of_piece = grouping.group_of_piece;
  pass.shape.length = grouping.rows;
  detail::reduce_groups(Exec(), pass, grouping);
}

} // namespace

void reduce_plain_doubles(const detail::Grouping& grouping, const ReduceArguments& arguments) {
  if (arguments.reducer.request.op == Op::min)
    reduce_by(Min{}, grouping, arguments);
  else if (arguments.reducer.request.op == Op::max)
    reduce_by(Max{}, grouping, arguments);
  else
    reduce_by(Reproducible{Sum{}}, grouping, arguments);
}

} // namespace keyfold::runtime
