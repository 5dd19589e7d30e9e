// The reduction of a sparse matrix.

#include "c/prepared_call.hpp"
#include "c/status.hpp"

namespace keyfold::c {
namespace {

Argument index_vector(const char* call, const char* name, const keyfold_array& given,
                      const Place& place) {
  const Argument vector(call, name, given, place);
  require(is_integer(vector.type()), call, ": ", name, " must be int32 or int64, not floats");
  vector.require_vector();
  return vector;
}

void reduce_sparse(const char* call, keyfold_context* context, keyfold_plan* plan,
                   const keyfold_sparse& matrix, const keyfold_array& given_out,
                   const GivenOperation& given) {
  require_usable(call, "context", context);
  if (plan != nullptr)
    require_planned(call, plan);
  const Place& place = context->place;
  const int ranks = std::max(place.ranks.size(), plan != nullptr ? plan->place.ranks.size() : 1);
  require(ranks == 1, call, ": it works in one process, but KEYFOLD_MPI_COMM has ", ranks,
          " ranks");
  const Argument offsets = index_vector(call, "offsets", matrix.offsets, place);
  const Argument indices = index_vector(call, "indices", matrix.indices, place);
  require(offsets.rows() > 0, call, ": offsets is empty, but needs one more than there are rows");
  require(matrix.columns >= 0 && matrix.columns < std::int64_t{1} << 59, call, ": columns is ",
          matrix.columns, ", but must be at least 0 and below 2^59");
  require_axis(call, "matrix", matrix.axis, place.speaks_fortran);
  const std::array extents{offsets.rows() - 1, matrix.columns};
  const std::int64_t lines = extents[1 - matrix.axis];

  const auto check_shapes = [&](const Argument& values, const Argument& out, std::int64_t places) {
    values.require_shape(indices.rows(), 1);
    require(!may_overlap(offsets.layout(), out.layout()) &&
                !may_overlap(indices.layout(), out.layout()),
            call, ": out overlaps offsets or indices");
    if (plan == nullptr)
      return out.require_shape(lines, places);
    check_rows(call, *plan, "the matrix", extents[matrix.axis],
               axis_in_words(matrix.axis, place.speaks_fortran));
    out.require_shape(plan->erased->size(), lines_for_places(call, lines, places));
  };
  PreparedCall prepared = prepare({call, false, Overlap::none}, *context, matrix.values, given_out,
                                  given, check_shapes);
  if (plan == nullptr)
    prepared.turn_results();
  context->sparse.reduce(
      call, {{offsets.reach(context->offsets, true), indices.reach(context->keys, true),
              matrix.columns, prepared.operation.base},
             matrix.axis,
             plan != nullptr ? plan->erased.get() : nullptr,
             prepared.to_reduce()});
  deliver(*context);
}

} // namespace
} // namespace keyfold::c

int keyfold_reduce_sparse(keyfold_context* context, keyfold_plan* plan, keyfold_sparse matrix,
                          keyfold_array out, int op, int flags, const keyfold_option* options,
                          int option_count) {
  using namespace keyfold::c;
  return guarded([&] {
    reduce_sparse("keyfold_reduce_sparse", context, plan, matrix, out,
                  {op, flags, options, option_count, InputKind::sparse});
  });
}
