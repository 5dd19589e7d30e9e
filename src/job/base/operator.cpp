#include "job/base/operator.hpp"

#include "hdf5/names.hpp"
#include "job/base/numbers.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <cctype>

namespace keyfold::job {
namespace {

[[noreturn]] void refuse_operator(std::string_view text, const std::string& lower) {
  std::vector<std::string> names;
  for (const runtime::OperatorRow& row : runtime::operator_table)
    if (row.name == name_of(runtime::Op::quantile))
      names.insert(names.end(), {"median", "q0.9"});
    else
      names.push_back(std::string(row.name) + ((row.properties & row.ranks) != 0 ? "3" : ""));
  std::string all;
  for (const std::string& known : names)
    all += (all.empty() ? "" : ", ") + known;
  if (lower.starts_with("nan") && std::ranges::count(names, lower.substr(3)) > 0)
    throw InvalidArgument(detail::concatenate("there is no operator '", text, "'; take ",
                                              lower.substr(3), " with the NaN policy 'skip'"));
  const std::string near = hdf5::nearest(lower, names);
  throw InvalidArgument(
      detail::concatenate("there is no operator '", text, "'; ",
                          near.empty() ? "there are " + all : "did you mean " + near + "?"));
}

} // namespace

Operator Operator::parse(std::string_view text) {
  using runtime::Op;
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::size_t digits = std::min(lower.find_first_of("0123456789."), lower.size());
  const std::string word = lower.substr(0, digits);
  const std::string number = lower.substr(digits);

  const auto* const row =
      std::ranges::find(runtime::operator_table, word, &runtime::OperatorRow::name);
  Operator parsed(row != runtime::operator_table.end()
                      ? static_cast<Op>(row - runtime::operator_table.begin())
                      : Op::quantile);
  parsed.name = lower;
  if (lower == "median") {
    parsed.fraction = 0.5;
  } else if (word == "q" && !number.empty()) {
    parsed.fraction = parse_number<double>(number).value_or(-1);
    detail::require(parsed.fraction >= 0 && parsed.fraction <= 1, "'", text,
                    "' is no quantile: q takes a fraction from 0 to 1, as in q0.9");
  } else if (has_places(parsed.op)) {
    parsed.places = parse_number<int>(number).value_or(0);
    detail::require(parsed.places >= 1 && parsed.places <= runtime::most_places, "'", text,
                    "': ", word, " takes a count from 1 to ", runtime::most_places, ", as in ",
                    word, "3");
  } else if (parsed.op == Op::quantile || !number.empty()) {
    refuse_operator(text, lower);
  }
  return parsed;
}

} // namespace keyfold::job
