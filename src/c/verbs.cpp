// The verbs. Each checks its arguments on all ranks together, hands them to the run-time layer, and
// waits for its results.

#include "c/prepared_call.hpp"
#include "c/status.hpp"

namespace keyfold::c {
namespace {

/// Runs a verb. If the ranks have different numbers of lines, says so as the caller would.
template <class Run>
void run_on_lines(const char* call, const Place& place, std::int64_t lines, bool by_counts,
                  const Run& run) {
  try {
    run();
  } catch (const InvalidArgument&) {
    place.ranks.require_same(call, by_counts ? detail::concatenate("n = ", lines)
                                             : detail::concatenate(lines, " lines of values"));
    throw;
  }
}

template <class Run>
void run_on_plan(const char* call, const keyfold_plan& plan, std::int64_t lines, const Run& run) {
  run_on_lines(call, plan.place, lines, false, [&] {
    try {
      run();
    } catch (const InvalidArgument& error) {
      // Only the library knows which rows of the whole input a rank has.
      if (plan.has_keys() || plan.base == 0)
        throw;
      throw InvalidArgument(error.what() + std::string(" (counting rows from 0)"));
    }
  });
}

int reduce(const char* call, keyfold_plan* plan, const keyfold_array& given_values,
           const keyfold_array& given_out, const GivenOperation& given) {
  return guarded([&] {
    require_planned(call, plan);
    PreparedCall prepared;
    plan->place.ranks.together([&] {
      prepared = prepare({call, false, Overlap::none}, *plan, given_values, given_out, given,
                         [&](const Argument& values, const Argument& out, std::int64_t places) {
                           check_rows(call, *plan, "values", values.rows(), values.axis_in_words());
                           out.require_shape(plan->erased->size(),
                                             lines_for_places(call, values.lines(), places));
                         });
    });
    run_on_plan(call, *plan, prepared.first_places.lines(), [&] {
      if (prepared.reducer != nullptr)
        plan->erased->reduce(prepared.to_reduce());
      else
        plan->erased->select(prepared.to_select());
    });
    deliver(*plan, prepared);
  });
}

int scan(const char* call, keyfold_plan* plan, const keyfold_array& given_values,
         const keyfold_array& given_out, const GivenOperation& given) {
  return guarded([&] {
    require_planned(call, plan);
    PreparedCall prepared;
    plan->place.ranks.together([&] {
      prepared = prepare({call, true, Overlap::same_items}, *plan, given_values, given_out, given,
                         [&](const Argument& values, const Argument& out, std::int64_t /*places*/) {
                           check_rows(call, *plan, "values", values.rows(), values.axis_in_words());
                           out.require_shape(values.rows(), values.lines());
                         });
    });
    run_on_plan(call, *plan, prepared.out.lines(), [&] {
      plan->erased->scan(
          {*prepared.reducer, prepared.values, prepared.out, prepared.operation.exclusive});
    });
    deliver(*plan, prepared);
  });
}

int broadcast(const char* call, keyfold_plan* plan, const keyfold_array& given_values,
              const keyfold_array& given_out, int flags) {
  return guarded([&] {
    require_planned(call, plan);
    runtime::Array from;
    runtime::Array to;
    plan->place.ranks.together([&] {
      const Argument values(call, "values", given_values, plan->place);
      const Argument out(call, "out", given_out, plan->place);
      require_flags(call, flags, 0);
      out.require_type_of(values.type());
      out.require_distinct_items();
      require(!may_overlap(values.layout(), out.layout()), call, ": out overlaps values");
      check_rows(call, *plan, "out", out.rows(), out.axis_in_words());
      values.require_shape(plan->erased->size(), out.lines());
      from = values.reach(plan->values, true);
      to = out.reach(plan->out, true); // since rows in no group keep what they hold
    });
    run_on_plan(call, *plan, to.lines(), [&] { plan->erased->broadcast(from, to); });
    deliver(*plan);
  });
}

/// A caller who went `by_counts` gave n and m, and no arrays.
int reduce_lines(const char* call, keyfold_context* context, const keyfold_array& given_values,
                 const keyfold_array& given_out, const GivenOperation& given, bool by_counts) {
  if (context != nullptr && context->place.speaks_fortran)
    call = "keyfold_reduce_many";
  const auto check_shapes = [call](const Argument& values, const Argument& out,
                                   std::int64_t places) {
    if (places == 1)
      out.require_vector();
    else
      out.require_shape(values.lines(), places);
    if (out.rows() != values.lines())
      throw InvalidArgument(detail::concatenate(
          call, ": out has ", out.rows(), " items, but values of ", values.shape_in_words(),
          " reduces along ", values.axis_in_words(), " to ", values.lines()));
  };
  return guarded([&] {
    require_usable(call, "context", context);
    PreparedCall prepared;
    context->place.ranks.together([&] {
      const auto [n, m] = given_values.extents;
      require(!by_counts || (n >= 0 && m >= 0), call, ": n is ", n, " and m is ", m,
              ", but both must be at least 0");
      prepared = prepare({call, false, Overlap::any}, *context, given_values, given_out, given,
                         check_shapes);
    });
    prepared.turn_results();
    run_on_lines(call, context->place, prepared.first_places.lines(), by_counts, [&] {
      if (prepared.reducer != nullptr)
        context->lines.reduce(context->place.ranks, prepared.to_reduce());
      else
        context->lines.select(context->place.ranks, prepared.to_select());
    });
    deliver(*context, prepared);
  });
}

int scatter_reduce(const char* call, keyfold_context* context, const keyfold_array& given_keys,
                   const keyfold_array& given_values, const keyfold_array& given_out,
                   const GivenOperation& given) {
  return guarded([&] {
    require_usable(call, "context", context);
    PreparedCall prepared;
    context->scatter.reduce(call, context->place.ranks, [&] {
      const Argument keys(call, "keys", given_keys, context->place);
      require(is_integer(keys.type()), call, ": keys must be int32 or int64, not floats");
      keys.require_vector();
      prepared =
          prepare({call, false, Overlap::none}, *context, given_values, given_out, given,
                  [&](const Argument& values, const Argument& out, std::int64_t places) {
                    if (keys.rows() != values.rows())
                      throw InvalidArgument(detail::concatenate(
                          call, ": keys has ", keys.rows(), " rows, but values has ", values.rows(),
                          " along ", values.axis_in_words()));
                    out.require_shape(out.rows(), lines_for_places(call, values.lines(), places));
                    require(!may_overlap(keys.layout(), out.layout()), call, ": out overlaps keys");
                  });
      return runtime::ScatterArguments{{keys.reach(context->keys, true), prepared.operation.base,
                                        (given.flags & KEYFOLD_DROP_OUTSIDE) != 0},
                                       prepared.to_reduce()};
    });
    deliver(*context, prepared);
  });
}

} // namespace
} // namespace keyfold::c

using namespace keyfold::c;

int keyfold_reduce(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op, int flags) {
  return reduce("keyfold_reduce", plan, values, out, {op, flags});
}

int keyfold_reduce_with(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op,
                        int flags, const keyfold_option* options, int option_count) {
  return reduce("keyfold_reduce", plan, values, out, {op, flags, options, option_count});
}

int keyfold_scan(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op, int flags) {
  return scan("keyfold_scan", plan, values, out, {op, flags});
}

int keyfold_scan_with(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op,
                      int flags, const keyfold_option* options, int option_count) {
  return scan("keyfold_scan", plan, values, out, {op, flags, options, option_count});
}

int keyfold_reduce_lines(keyfold_context* context, keyfold_array values, keyfold_array out, int op,
                         int flags) {
  return keyfold_reduce_lines_with(context, values, out, op, flags, nullptr, 0);
}

int keyfold_reduce_lines_with(keyfold_context* context, keyfold_array values, keyfold_array out,
                              int op, int flags, const keyfold_option* options, int option_count) {
  return reduce_lines("keyfold_reduce_lines", context, values, out,
                      {op, flags, options, option_count}, false);
}

int keyfold_reduce_many(keyfold_context* context, const double* values, int64_t n, int64_t m,
                        double* out, int op, int flags) {
  keyfold_array vectors = keyfold_matrix(KEYFOLD_FLOAT64, values, n, m);
  vectors.axis = 1;
  return reduce_lines("keyfold_reduce_many", context, vectors,
                      keyfold_vector(KEYFOLD_FLOAT64, out, n), {op, flags}, true);
}

int keyfold_broadcast(keyfold_plan* plan, keyfold_array values, keyfold_array out, int flags) {
  return broadcast("keyfold_broadcast", plan, values, out, flags);
}

int keyfold_scatter_reduce(keyfold_context* context, keyfold_array keys, keyfold_array values,
                           keyfold_array out, int op, int flags, const keyfold_option* options,
                           int option_count) {
  return scatter_reduce("keyfold_scatter_reduce", context, keys, values, out,
                        {op, flags, options, option_count, InputKind::dense_keys});
}
