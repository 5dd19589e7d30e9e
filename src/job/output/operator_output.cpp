#include "job/output/operator_output.hpp"

#include "job/output/fill_value.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

using runtime::Op;

hdf5::Attributes units_of(Op op, const Operand& values) {
  hdf5::Attributes units = values.source.description().units;
  if (selects_a_value(op) || op == Op::mean || op == Op::quantile)
    return units;
  if (op != Op::std && (op != Op::sum || values.weights))
    return {};

  // A sum or a spread of dates is not a date.
  std::erase_if(units, [](const hdf5::Attribute& unit) { return unit.name == "calendar"; });
  for (hdf5::Attribute& unit : units)
    if (auto* text = std::get_if<std::string>(&unit.value))
      text->resize(std::min(text->size(), text->find(" since ")));
  return units;
}

// Format 1 gives the min of no integers as the type's limit, which other readers would take for a
// value. In their formats it is a fill value, of a type so wide that no true result is likely to be
// it.
hdf5::Description description_for(const Options& options, const Operand& values,
                                  bool may_have_no_values) {
  hdf5::Description description = values.source.description();
  hdf5::Element& element = description.element;
  if (options.output.is(Format::hdf5) || options.verb == Verb::scan || !may_have_no_values ||
      !is_integer(element.scalar))
    return description;
  description.can_be_missing = true;
  if (description.fill_values.empty() && element.names.empty())
    element.scalar = is_signed(element.scalar) ? Scalar::int64 : Scalar::uint64;
  return description;
}

} // namespace

OperatorOutput::OperatorOutput(const Options& options, const Operand& values, Operator op,
                               bool may_have_no_values, Output& output)
    : values_(values), op_(std::move(op)), is_scan_(options.verb == Verb::scan), output_(output) {
  const Op kind = op_.op;
  may_have_no_values |= has_places(kind);
  if (!needs_all_values(kind))
    reducer_ = make_reducer(kind, values.source.element().scalar,
                            {.nan = options.nan,
                             .ddof = options.ddof.value_or(0),
                             .weighted = values.weights && takes_weights(kind),
                             .period = is_statistic(kind) ? values.period : std::nullopt,
                             .reproducible = options.reproducible,
                             .empty_is_nan = !is_scan_ && may_have_no_values,
                             .places = op_.places});
  const hdf5::Description description = description_for(options, values, may_have_no_values);
  element_ = selects_a_value(kind) ? description.element : hdf5::Element{result_type()};
  if (!is_scan_)
    fill_value_ = choose_fill_value(kind, description);
}

std::vector<OperatorOutput> OperatorOutput::make_all(const Options& options, const Operand& values,
                                                     Gaps gaps, Output& output) {
  const bool may_have_no_values = gaps.skips_values || gaps.has_empty_groups;
  const std::vector<Operator> ops = values.counts_rows ? std::vector<Operator>{Op::count}
                                                       : options.ops_of(values.source.name().name);
  const auto needs_counts = [&](Op op) {
    return needs_all_values(op)
               ? gaps.skips_values
               : choose_fill_value(
                     op, description_for(options, values, may_have_no_values || has_places(op)))
                     .has_value();
  };
  std::vector<OperatorOutput> all;
  std::shared_ptr<std::vector<std::int64_t>> counts;
  if (options.verb == Verb::reduce && std::ranges::any_of(ops, needs_counts, &Operator::op)) {
    counts = std::make_shared<std::vector<std::int64_t>>();
    all.push_back({options, values, Op::count, may_have_no_values, output});
    all.back().is_hidden_count_ = true;
  }
  for (const Operator& op : ops)
    all.push_back({options, values, op, may_have_no_values, output});
  for (OperatorOutput& one : all)
    one.value_counts_ = counts;
  return all;
}

Scalar OperatorOutput::result_type() const {
  return reducer_                 ? reducer_->result_type()
         : op_.op == Op::quantile ? Scalar::float64
                                  : Scalar::int64;
}

void OperatorOutput::declare(std::optional<Range> groups) {
  if (is_hidden_count_)
    return;
  if (values_.counts_rows) {
    dataset_ = output_.declare(row_counts_of(groups->size()));
    return;
  }
  hdf5::Attributes attributes = units_of(op_.op, values_);
  if (fill_value_)
    attributes.push_back({"_FillValue", *fill_value_});
  const Source& source = values_.source;
  const Layout& layout = values_.layout;
  hdf5::OutputDataset dataset{
      .path = detail::concatenate("/", op_.name, "/", source.name().name),
      .element = element_,
      .shape = is_scan_ ? layout.shape() : layout.results(whole(layout.shape()), groups).count,
      .attributes = attributes};
  if (has_places(op_.op))
    dataset.shape.push_back(op_.places);
  dataset_ = output_.declare({.dataset = dataset,
                              .role = Result::Role::values,
                              .name = detail::concatenate(source.name().name, "_", op_.name),
                              .group_axis = groups || is_scan_ ? layout.row_axes().front() : 0,
                              .has_groups = groups && !is_scan_,
                              .has_places = has_places(op_.op),
                              .values = &values_});
}

// Counts, and results that take a fill value, are 64-bit integers.
const void* OperatorOutput::with_fill_values(const void* results) const {
  const std::vector<std::int64_t>& counts = *value_counts_;
  const std::int64_t places = op_.places;
  if (std::ranges::all_of(counts, [&](std::int64_t count) { return count >= places; }))
    return results;
  const auto* const integers = static_cast<const std::int64_t*>(results);
  filled_.assign(integers, integers + counts.size() * places);
  for (std::int64_t i = 0; i < std::ssize(counts); ++i)
    for (std::int64_t place = counts[i]; place < places; ++place)
      filled_[i * places + place] = *fill_value_;
  return filled_.data();
}

void OperatorOutput::write(Box box, const void* results) const {
  try {
    if (reducer_)
      reducer_->check();
  } catch (const runtime::Overflow& error) {
    throw Error(values_.source.label() + ": " + error.what());
  }
  if (is_hidden_count_) {
    const auto* const counts = static_cast<const std::int64_t*>(results);
    return value_counts_->assign(counts, counts + hdf5::element_count(box.count));
  }
  if (has_places(op_.op)) {
    box.start.push_back(0);
    box.count.push_back(op_.places);
  }
  output_.write({dataset_, box, result_type(), fill_value_ ? with_fill_values(results) : results});
}

} // namespace keyfold::job
