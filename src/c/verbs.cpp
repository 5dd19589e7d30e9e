// The verbs. Each operator and type costs many seconds to compile, so the operators here have no
// `finish`: one process and many then share their kernels, and so do the minimum and the maximum.

#include "c/handles.hpp"

namespace keyfold::c {

// In an unnamed namespace, these would have their kernels inlined into a few huge functions.

/// Sum without its `finish`, so that one set of kernels serves with and without MPI.
template <class T>
struct Add {
  static constexpr bool commutative = true;

  KOKKOS_FUNCTION T identity() const { return 0; }
  KOKKOS_FUNCTION T combine(T a, T b) const { return detail::Add::apply(a, b); }
};

/// Min, or with a `sign` of -1 Max. A branch in its place would double every loop.
template <class T>
struct Extreme {
  static constexpr bool commutative = std::is_integral_v<T>;
  T sign;

  KOKKOS_FUNCTION T identity() const { return ranked(detail::highest<T>); }
  KOKKOS_FUNCTION T combine(T a, T b) const {
    const T best = ranked(b) < ranked(a) ? b : a;
    return detail::is_nan(b) ? b : best;
  }
  KOKKOS_FUNCTION T ranked(T value) const {
    if constexpr (std::is_integral_v<T>)
      return value ^ (sign >> 1);
    else
      return value * sign;
  }
};

} // namespace keyfold::c

template <class T>
struct keyfold::detail::Atomically<keyfold::c::Add<T>> : AddAtomically<T> {};

namespace keyfold::c {
namespace {

enum class Verb { reduce, scan, broadcast, reduce_lines };

struct Request {
  const char* call;
  Verb verb;
  int op;
  int flags;
  const keyfold_plan* plan = nullptr;
  bool by_counts = false; ///< the caller gave n and m, and no arrays

  bool has(int flag) const { return (flags & flag) != 0; }
  ReduceOptions reduce_options() const { return {.accumulate = has(KEYFOLD_ACCUMULATE)}; }
};

void check_rows(const Request& request, const char* name, const Argument& rows) {
  const keyfold_plan& plan = *request.plan;
  if (plan.has_keys ? rows.rows() != plan.rows : rows.rows() < plan.rows)
    throw InvalidArgument(detail::concatenate(
        request.call, plan.has_keys ? ": keys has " : ": the segments span ", plan.rows,
        " rows, but ", name, " has ", rows.rows(), " along ", rows.axis_in_words()));
}

/// Kernels see rows by lines, and would name the shapes in that order.
void check_shapes(const Request& request, const Argument& values, const Argument& out) {
  if (request.verb == Verb::reduce_lines) {
    out.require_vector();
    if (out.rows() != values.lines())
      throw InvalidArgument(detail::concatenate(
          request.call, ": out has ", out.rows(), " items, but values of ", values.shape_in_words(),
          " reduces along ", values.axis_in_words(), " to ", values.lines()));
    return;
  }
  const std::int64_t groups =
      std::visit([](const auto& any) { return any.size(); }, request.plan->grouping);
  if (request.verb == Verb::broadcast) {
    check_rows(request, "out", out);
    values.require_shape(groups, out.lines());
  } else {
    check_rows(request, "values", values);
    out.require_shape(request.verb == Verb::scan ? values.rows() : groups, values.lines());
  }
}

void check(const Request& request, const Argument& values, const Argument& out) {
  const auto& [call, verb, op, flags, plan, by_counts] = request;
  const int known = verb == Verb::broadcast ? 0
                    : verb == Verb::scan    ? KEYFOLD_REPRODUCIBLE | KEYFOLD_EXCLUSIVE
                                            : KEYFOLD_REPRODUCIBLE | KEYFOLD_ACCUMULATE;
  require(op == KEYFOLD_SUM || op == KEYFOLD_MIN || op == KEYFOLD_MAX, call, ": op is ",
          Spelled{op}, ", but must be KEYFOLD_SUM, KEYFOLD_MIN or KEYFOLD_MAX");
  require((flags & ~known) == 0, call, ": flags holds ", Spelled{flags & ~known},
          ", but may hold only ", Spelled{known});
  require(verb != Verb::scan || op != KEYFOLD_SUM || values.is_integer() ||
              !request.has(KEYFOLD_REPRODUCIBLE),
          call, ": a running sum of floats cannot be reproducible");
  out.require_fit_for(values.type());

  // Kernels may be given copies, and so cannot tell.
  const bool may_share = verb == Verb::reduce_lines
                             ? !request.has(KEYFOLD_ACCUMULATE)
                             : verb == Verb::scan && out.layout() == values.layout();
  require(may_share || !may_overlap(values.layout(), out.layout()), call, ": out overlaps values");
  check_shapes(request, values, out);
}

/// Calls `run(values, out)` on tables of double or int64.
template <class Run>
void on_tables(const Request& request, const Handle& handle, const keyfold_array& given_values,
               const keyfold_array& given_out, const Run& run) {
  std::optional<Argument> values;
  std::optional<Argument> out;
  handle.place.together([&] {
    const auto [n, m] = given_values.extents;
    require(!request.by_counts || (n >= 0 && m >= 0), request.call, ": n is ", n, " and m is ", m,
            ", but both must be at least 0");
    values.emplace(request.call, "values", given_values, handle.place, handle.values_room);
    out.emplace(request.call, "out", given_out, handle.place, handle.out_room);
    check(request, *values, *out);
    values->load();
    if (request.verb == Verb::broadcast || request.has(KEYFOLD_ACCUMULATE))
      out->load();
  });
  try {
    if (values->is_integer())
      run(values->table<std::int64_t>(), out->table<std::int64_t>());
    else
      run(values->table<double>(), out->table<double>());
  } catch (const InvalidArgument&) {
    handle.place.require_same(
        request.call, request.by_counts ? detail::concatenate("n = ", values->lines())
                                        : detail::concatenate(values->lines(), " lines of values"));
    throw;
  }
  out->store(request.op == KEYFOLD_SUM ? Narrowing::wrap : Narrowing::clamp);
}

template <class T, class Run>
void with_plain_operator(const Request& request, const Run& run) {
  if (request.op == KEYFOLD_SUM)
    run(Add<T>{});
  else
    run(Extreme<T>{static_cast<T>(request.op == KEYFOLD_MAX ? -1 : 1)});
}

template <class T, class Run>
void with_operator(const Request& request, const Run& run) {
  if constexpr (std::is_floating_point_v<T>)
    if (request.op == KEYFOLD_SUM && request.has(KEYFOLD_REPRODUCIBLE))
      return run(Reproducible{Sum{}});
  with_plain_operator<T>(request, run);
}

template <class Plan>
concept Scannable = detail::PlanOn<Plan, Exec>
#ifdef KEYFOLD_C_HAS_MPI
    || mpi::detail::PartOn<Plan, Exec>
#endif
    ;

template <class Plan, class T>
void apply(const Request& request, const Exec& exec, const Plan& plan, const Table<T>& values,
           const Table<T>& out) {
  if (request.verb == Verb::broadcast) {
    broadcast(exec, plan, values, out);
  } else if (request.verb == Verb::reduce) {
    with_operator<T>(request, [&](const auto& op) {
      reduce(exec, plan, values, out, op, request.reduce_options());
    });
  } else if constexpr (Scannable<Plan>) {
    with_plain_operator<T>(request, [&](const auto& op) {
      scan(exec, plan, values, out, op, ScanOptions{.exclusive = request.has(KEYFOLD_EXCLUSIVE)});
    });
  } else {
    throw InvalidArgument(request.call + std::string(": it takes runs or segments, not groups"));
  }
}

int on_plan(Request request, const keyfold_plan* plan, const keyfold_array& given_values,
            const keyfold_array& given_out) {
  return guarded([&] {
    require_planned(request.call, plan);
    request.plan = plan;
    on_tables(request, *plan, given_values, given_out, [&](const auto& values, const auto& out) {
      try {
        std::visit([&](const auto& any) { apply(request, plan->place.exec, any, values, out); },
                   plan->grouping);
      } catch (const InvalidArgument& error) {
        // Only the library knows which rows of the whole input a rank has.
        if (plan->has_keys || plan->base == 0)
          throw;
        throw InvalidArgument(error.what() + std::string(" (counting rows from 0)"));
      }
    });
  });
}

template <class T>
void reduce_lines(const Request& request, const keyfold_context& context, const Table<T>& values,
                  const Table<T>& results) {
  const Place& place = context.place;
  const Table<T> row(results.data(),
                     Kokkos::LayoutStride(1, 1, results.extent(0), results.stride(0)));
  with_operator<T>(request, [&](const auto& op) {
#ifdef KEYFOLD_C_HAS_MPI
    if (place.comm)
      return mpi::reduce_many(*place.comm, place.exec, values, row, op, request.reduce_options(),
                              context.workspace);
#endif
    reduce_many(place.exec, values, row, op, request.reduce_options(), context.workspace);
  });
}

int on_lines(const Request& request, const keyfold_context* context,
             const keyfold_array& given_values, const keyfold_array& given_out) {
  return guarded([&] {
    require_usable(request.call, "context", context);
    on_tables(request, *context, given_values, given_out, [&](const auto& values, const auto& out) {
      reduce_lines(request, *context, values, out);
    });
  });
}

} // namespace
} // namespace keyfold::c

using namespace keyfold::c;

int keyfold_reduce(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op, int flags) {
  return on_plan({"keyfold_reduce", Verb::reduce, op, flags}, plan, values, out);
}

int keyfold_scan(keyfold_plan* plan, keyfold_array values, keyfold_array out, int op, int flags) {
  return on_plan({"keyfold_scan", Verb::scan, op, flags}, plan, values, out);
}

int keyfold_broadcast(keyfold_plan* plan, keyfold_array values, keyfold_array out, int flags) {
  return on_plan({"keyfold_broadcast", Verb::broadcast, KEYFOLD_SUM, flags}, plan, values, out);
}

int keyfold_reduce_lines(keyfold_context* context, keyfold_array values, keyfold_array out, int op,
                         int flags) {
  const bool speaks_fortran = context != nullptr && context->place.speaks_fortran;
  const char* const call = speaks_fortran ? "keyfold_reduce_many" : "keyfold_reduce_lines";
  return on_lines({call, Verb::reduce_lines, op, flags}, context, values, out);
}

int keyfold_reduce_many(keyfold_context* context, const double* values, int64_t n, int64_t m,
                        double* out, int op, int flags) {
  keyfold_array vectors = keyfold_matrix(KEYFOLD_FLOAT64, values, n, m);
  vectors.axis = 1;
  return on_lines({"keyfold_reduce_many", Verb::reduce_lines, op, flags, nullptr, true}, context,
                  vectors, keyfold_vector(KEYFOLD_FLOAT64, out, n));
}
