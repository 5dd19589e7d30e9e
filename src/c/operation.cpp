#include "c/operation.hpp"

#include "c/option_list.hpp"
#include "runtime/plans/sparse.hpp"

namespace keyfold::c {
namespace {

using runtime::NanPolicy;
using runtime::Op;

NanPolicy read_nan_policy(const char* call, int flags, const OptionList& options, Scalar type) {
  const bool skips = (flags & KEYFOLD_SKIP_NAN) != 0;
  const auto replacement = options.real(KEYFOLD_REPLACE_NAN);
  require(!skips || !replacement, call, ": NaN cannot be both skipped and replaced");
  if (replacement)
    return {NanPolicy::Kind::replace,
            type == Scalar::float32 ? static_cast<float>(*replacement) : *replacement};
  return {skips ? NanPolicy::Kind::skip : NanPolicy::Kind::propagate};
}

int read_places(const char* call, const OptionList& options) {
  const std::int64_t places = options.one(KEYFOLD_PLACES).value_or(1);
  require(places >= 1 && places <= runtime::most_places, call, ": option KEYFOLD_PLACES is ",
          places, ", but must be from 1 to ", runtime::most_places);
  return static_cast<int>(places);
}

std::vector<double> read_fractions(const char* call, const OptionList& options, Op op) {
  std::vector<double> fractions = options.all_reals(KEYFOLD_FRACTION);
  for (const double fraction : fractions)
    require(fraction >= 0 && fraction <= 1, call, ": option KEYFOLD_FRACTION is ", fraction,
            ", but must be from 0 to 1");
  if (fractions.empty() && op == Op::quantile)
    fractions.push_back(0.5);
  return fractions;
}

/// What only some verbs take.
void check_source(const char* call, const GivenOperation& given, Op op, const OptionList& options) {
  require(given.input != InputKind::dense_keys || !needs_all_values(op), call, ": ",
          Spelled{given.op}, " needs a plan; see keyfold_find_groups");
  if (given.input != InputKind::sparse)
    return;
  require(takes_sparse_values(op), call, ": ", Spelled{given.op}, " takes no sparse matrix");
  for (const int name : {KEYFOLD_WEIGHTS, KEYFOLD_PERIOD})
    require(!options.one(name), call, ": a sparse matrix takes no ", Spelled{name});
}

/// The options that only some operators take.
void check_options(const char* call, const GivenOperation& given, const Operation& operation) {
  const runtime::ReducerRequest& request = operation.request;
  const Op op = request.op;
  const auto allow = [&](bool is_given, int name, bool is_allowed) {
    require(!is_given || is_allowed, call, ": ", Spelled{given.op}, " takes no ", Spelled{name});
  };
  allow(request.weighted, KEYFOLD_WEIGHTS, takes_weights(op));
  allow(request.ddof != 0, KEYFOLD_DDOF, takes_ddof(op));
  allow(request.period.has_value(), KEYFOLD_PERIOD, is_statistic(op));
  allow(operation.base != 0, KEYFOLD_BASE, finds_a_row(op) || given.input != InputKind::plain);
  allow(operation.accumulate, KEYFOLD_ACCUMULATE, can_accumulate(op));
  allow(request.places != 1, KEYFOLD_PLACES, has_places(op));
  allow(!operation.fractions.empty(), KEYFOLD_FRACTION, op == Op::quantile);
  allow(operation.partners != nullptr, KEYFOLD_WITH, takes_pairs(op));
  require(operation.partners != nullptr || !takes_pairs(op), call, ": ", Spelled{given.op},
          " needs a second operand, as option KEYFOLD_WITH");
  require(!request.weighted || request.ddof == 0, call, ": ddof is ", request.ddof,
          ", but must be 0 for weighted values");
  const double period = request.period.value_or(1);
  require(period > 0 && std::isfinite(period), call, ": the period is ", period,
          ", but must be finite and above 0");
}

/// Only operators that round have a reproducible form. The others always give the same bits.
void check_reproducible(const char* call, const runtime::ReducerRequest& request, bool is_scan) {
  const bool rounds = is_float(request.type) || request.weighted;
  require(!is_scan || request.op != Op::sum || !rounds, call,
          ": a running sum of floats cannot be reproducible");
  require(request.op != Op::product || !rounds, call,
          ": a product of floats cannot be reproducible");
  require(!request.period, call, ": a statistic with a period cannot be reproducible");
}

void check_output_type(int number, const runtime::ReducerRequest& request, const Argument& out) {
  const Op op = request.op;
  if (is_statistic(op) || takes_pairs(op) || op == Op::quantile || request.weighted)
    out.require_kind(false, number);
  else if (selects_a_value(op) || op == Op::sum || op == Op::product)
    out.require_type_of(request.type);
  else
    out.require_kind(true, number);
}

} // namespace

Op read_op(const char* call, int number) {
  const auto* const found = std::ranges::find(operator_constants, number, &Constant::number);
  require(found != operator_constants.end(), call, ": op is ", Spelled{number},
          ", but must be one operator, such as KEYFOLD_SUM");
  return static_cast<Op>(found - operator_constants.begin());
}

void require_flags(const char* call, int flags, int known) {
  require((flags & ~known) == 0, call, ": flags holds ", Spelled{flags & ~known},
          ", but may hold only ", Spelled{known});
}

Operation read_operation(const char* call, const GivenOperation& given, bool is_scan,
                         const Argument& values, const Argument& out) {
  const Op op = read_op(call, given.op);
  require_flags(call, given.flags,
                KEYFOLD_REPRODUCIBLE | KEYFOLD_SKIP_NAN |
                    (is_scan ? KEYFOLD_EXCLUSIVE : KEYFOLD_ACCUMULATE) |
                    (given.input == InputKind::dense_keys ? KEYFOLD_DROP_OUTSIDE : 0));
  require(!is_scan || can_scan(op), call, ": ", Spelled{given.op}, " does not scan");
  const OptionList options(call, given.options, given.option_count,
                           {KEYFOLD_WEIGHTS, KEYFOLD_REPLACE_NAN, KEYFOLD_DDOF, KEYFOLD_PERIOD,
                            KEYFOLD_BASE, KEYFOLD_PLACES, KEYFOLD_FRACTION, KEYFOLD_WITH});
  check_source(call, given, op, options);
  const auto has = [&](int flag) { return (given.flags & flag) != 0; };
  const keyfold_array* const weights = options.array(KEYFOLD_WEIGHTS);
  const runtime::ReducerOptions chosen{
      .nan = read_nan_policy(call, given.flags, options, values.type()),
      .ddof = options.one(KEYFOLD_DDOF).value_or(0),
      .weighted = weights != nullptr,
      .period = options.real(KEYFOLD_PERIOD),
      .reproducible = has(KEYFOLD_REPRODUCIBLE),
      .wraps = true,
      .places = read_places(call, options)};
  Operation operation{{chosen, op, values.type()},
                      weights,
                      options.array(KEYFOLD_WITH),
                      read_fractions(call, options, op),
                      options.is_set(KEYFOLD_BASE) ? 1 : 0,
                      has(KEYFOLD_ACCUMULATE),
                      has(KEYFOLD_EXCLUSIVE)};
  check_options(call, given, operation);
  if (chosen.reproducible)
    check_reproducible(call, operation.request, is_scan);
  check_output_type(given.op, operation.request, out);
  return operation;
}

} // namespace keyfold::c
