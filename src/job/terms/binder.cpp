#include "job/terms/binder.hpp"

#include "job/base/numbers.hpp"
#include "job/terms/dataset_term.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

void announce(const TermPointer& term, const std::string& user, const Selection& selection) {
  if (auto* const dataset = dynamic_cast<DatasetTerm*>(term.get()))
    dataset->expect(user, selection);
}

/// As Python cuts a slice to the extent.
Slice slice_of(const Subscript& range, std::int64_t extent) {
  const auto place = [extent](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + extent : index, 0, extent);
  };
  const std::int64_t start = place(range.start.value_or(0));
  const std::int64_t span = place(range.stop.value_or(extent)) - start;
  const std::int64_t count = span > 0 ? (span - 1) / range.step + 1 : 0;
  return {start, count, count > 1 ? range.step : 1};
}

/// With whole ranges for the axes that "..." stands for, or that are left at the end.
std::vector<Subscript> for_all_axes(const Formula& formula, const Expression& expression,
                                    const Outline& operand) {
  using enum Subscript::Kind;
  std::vector<Subscript> all = expression.subscripts;
  const auto count = [&](Subscript::Kind kind) {
    return std::ranges::count(all, kind, &Subscript::kind);
  };
  const std::int64_t given = count(item) + count(range);
  if (count(ellipsis) > 1)
    formula.refuse(expression.place, "there can be only one '...'");
  if (given > operand.rank())
    formula.refuse(expression.place,
                   detail::concatenate(given, " indices are too many for the shape ",
                                       hdf5::to_string(operand.shape(), operand.dimensions())));
  if (operand.rank() + count(new_axis) > hdf5::max_dimensions)
    formula.refuse(expression.place, "the result would have too many axes");
  auto rest = std::ranges::find(all, ellipsis, &Subscript::kind);
  all.insert(rest == all.end() ? rest : all.erase(rest), operand.rank() - given, Subscript{});
  return all;
}

} // namespace

TermPointer Binder::bind(const Formula& formula) {
  TermPointer& term = bound_[&formula];
  return term ? term : term = bind(formula, formula.root);
}

TermPointer Binder::bind(const Formula& formula, const Expression& expression) {
  using enum Expression::Kind;
  const Expression::Kind kind = expression.kind;
  if (kind == path || kind == attribute)
    return (kind == path ? dataset_ : attribute_)(expression);
  if (kind == source)
    return bind(*expression.formula);
  if (kind == subscript)
    return subscripted(formula, expression);
  if (kind == call && expression.word == "index")
    return indices(formula, expression);

  // The least int64 has no positive counterpart to be negated.
  const bool is_negative_number = kind == call && expression.word == "-" &&
                                  expression.operands.size() == 1 &&
                                  expression.operands[0].kind == number &&
                                  parse_number<std::int64_t>("-" + expression.operands[0].word);
  if (is_negative_number)
    return algebra_.number("-" + expression.operands[0].word);

  std::vector<TermPointer> operands;
  operands.reserve(expression.operands.size());
  for (const Expression& one : expression.operands)
    operands.push_back(operand(formula, one));
  try {
    return combine(expression, operands);
  } catch (const Error& error) {
    formula.refuse(expression.place, error.what());
  }
}

TermPointer Binder::operand(const Formula& formula, const Expression& expression) {
  TermPointer term = bind(formula, expression);
  announce(term, "expressions", select_all(term->shape()));
  return term;
}

TermPointer Binder::combine(const Expression& expression,
                            const std::vector<TermPointer>& operands) {
  switch (expression.kind) {
  case Expression::Kind::number:
    return algebra_.number(expression.word);
  case Expression::Kind::text:
    return algebra_.text(expression.word);
  case Expression::Kind::list:
    return algebra_.list(operands);
  case Expression::Kind::call:
    return algebra_.call(expression.word, operands);
  default:
    break;
  }
  TermPointer all;
  for (std::size_t i = 0; i < expression.relations.size(); ++i) {
    const TermPointer one = algebra_.compare(expression.relations[i], operands[i], operands[i + 1]);
    all = all ? algebra_.call("and", {all, one}) : one;
  }
  return all;
}

TermPointer Binder::subscripted(const Formula& formula, const Expression& expression) {
  const TermPointer whole = bind(formula, expression.operands.front());
  Selection selection;
  AxisMap map;
  int rank = 0;
  for (const Subscript& subscript : for_all_axes(formula, expression, whole->outline())) {
    if (subscript.kind == Subscript::Kind::new_axis) {
      ++rank;
      continue;
    }
    const std::int64_t extent = whole->shape()[map.size()];
    if (subscript.kind == Subscript::Kind::range) {
      Slice& slice = selection.emplace_back(slice_of(subscript, extent));
      // What lies in later parts must not make the axis look like one that is repeated.
      slice.count =
          is_draft_ ? std::max(slice.count, std::min<std::int64_t>(extent, 2)) : slice.count;
      map.push_back(rank++);
      continue;
    }
    const std::int64_t index = *subscript.start;
    if (!is_draft_ && (index < -extent || index >= extent))
      formula.refuse(subscript.place,
                     detail::concatenate("there is no index ", index, " on axis ", map.size(),
                                         " of the shape ", hdf5::to_string(whole->shape())));
    selection.push_back({is_draft_ ? 0 : index < 0 ? index + extent : index, 1});
    map.push_back(no_axis);
  }
  TermPointer result = algebra_.slice(whole, selection, map, rank);
  // A single row, as in x - x[0], is read once and kept by whatever repeats it.
  if (map.empty() || map.front() != no_axis)
    announce(whole, detail::concatenate(result.get()), selection);
  return result;
}

TermPointer Binder::indices(const Formula& formula, const Expression& expression) {
  const TermPointer model = bind(formula, expression.operands.front());
  const Expression& given = expression.operands.back();
  const bool is_negative = given.word == "-" && given.operands.size() == 1;
  const Expression& plain = is_negative ? given.operands.front() : given;
  const hdf5::Dimensions& names = model->outline().dimensions();
  const int rank = model->outline().rank();

  std::optional<int> axis;
  if (plain.kind == Expression::Kind::number)
    axis = parse_number<int>((is_negative ? "-" : "") + plain.word);
  else if (given.kind == Expression::Kind::text && std::ranges::count(names, given.word) == 1)
    axis = static_cast<int>(std::ranges::find(names, given.word) - names.begin());
  if (!axis || *axis < -rank || *axis >= rank)
    formula.refuse(given.place,
                   "this is not an axis of the shape " + hdf5::to_string(model->shape(), names));
  return algebra_.indices(model, (*axis + rank) % rank);
}

} // namespace keyfold::job
