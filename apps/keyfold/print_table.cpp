#include "print_table.hpp"

#include "hdf5/names.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <span>

namespace keyfold::command {
namespace {

using hdf5::Scalar;
using job::Result;

template <class T>
T item(const Result& result, std::int64_t index) {
  T value;
  std::memcpy(&value, &result.numbers[index * sizeof value], sizeof value);
  return value;
}

// The shortest text that reads back as the same number in the dataset's type.
std::string format_real(double value, Scalar stored) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 64> text{};
  const double size = std::abs(value);
  const auto format = size == 0 || (1e-4 <= size && size < 1e16) ? std::chars_format::fixed
                                                                 : std::chars_format::scientific;
  const bool is_double = stored == Scalar::float64 || stored == Scalar::complex128;
  char* const first = text.data();
  char* const last = first + text.size();
  return {first, is_double ? std::to_chars(first, last, value, format).ptr
                           : std::to_chars(first, last, static_cast<float>(value), format).ptr};
}

std::string format_integer(const Result& result, std::int64_t index) {
  const hdf5::Element& element = result.dataset.element;
  std::int64_t value = result.type == Scalar::boolean ? item<std::uint8_t>(result, index)
                                                      : item<std::int64_t>(result, index);
  if (element.scalar == Scalar::boolean)
    return value > 0 ? "true" : "false";

  // The min or max of no values is a limit of 64 bits, and stands for that of the dataset's type.
  const std::int64_t unused_bits = 64 - 8 * size_of(element.scalar);
  const auto highest = ~std::uint64_t{0} >> unused_bits;
  if (is_unsigned(element.scalar))
    value = static_cast<std::int64_t>(std::min<std::uint64_t>(value, highest));
  else
    value = std::clamp<std::int64_t>(value, ~(highest / 2), highest / 2);

  for (const hdf5::EnumName& name : element.names)
    if (name.value == value)
      return hdf5::printable(name.name);
  return is_unsigned(element.scalar) ? std::to_string(static_cast<std::uint64_t>(value))
                                     : std::to_string(value);
}

std::string format_item(const Result& result, std::int64_t index) {
  const Scalar stored = result.dataset.element.scalar;
  if (stored == Scalar::string)
    return result.strings[index].empty() ? "\"\"" : hdf5::printable(result.strings[index]);
  if (is_float(stored))
    return format_real(item<double>(result, index), stored);
  if (!is_complex(stored))
    return format_integer(result, index);
  const std::string imaginary = format_real(item<double>(result, 2 * index + 1), stored);
  return format_real(item<double>(result, 2 * index), stored) +
         (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

std::int64_t lines_of(const Result& result) {
  return result.dataset.shape.empty() ? 1 : result.dataset.shape[result.group_axis];
}

// Such as "sum/velocity[2]". Keys go by their own name.
std::string heading(const Result& result, std::int64_t column) {
  const hdf5::Shape& shape = result.dataset.shape;
  std::string indices;
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (axis == result.group_axis)
      continue;
    indices.insert(0, std::to_string(column % shape[axis]) + (indices.empty() ? "" : ","));
    column /= shape[axis];
  }
  const std::string& path = result.dataset.path;
  return hdf5::printable(path.substr(path.starts_with("/keys/") ? 6 : 1)) +
         (indices.empty() ? "" : "[" + indices + "]");
}

// Calls `visit` with the cells of one line. Line -1 holds the headings.
void for_each_cell(std::span<const Result* const> results, std::int64_t line,
                   const std::function<void(const std::string&)>& visit) {
  const hdf5::OutputDataset& first = results.front()->dataset;
  if (!first.path.starts_with("/keys/") && !first.shape.empty())
    visit(line < 0 ? "index" : std::to_string(line));

  for (const Result* result : results) {
    const hdf5::Shape& shape = result->dataset.shape;
    std::int64_t outer = 1;
    std::int64_t inner = 1;
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      if (axis != result->group_axis)
        (axis < result->group_axis ? outer : inner) *= shape[axis];
    for (std::int64_t column = 0; column < outer * inner; ++column)
      visit(line < 0 ? heading(*result, column)
                     : format_item(*result, (column / inner * lines_of(*result) + line) * inner +
                                                column % inner));
  }
}

std::size_t characters_in(const std::string& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

// Cells are formatted twice, since their text would take several times the results' memory.
void print_side_by_side(std::span<const Result* const> results, std::ostream& out) {
  const std::int64_t lines = lines_of(*results.front());
  std::vector<std::size_t> widths;
  for (std::int64_t line = -1; line < lines; ++line) {
    std::size_t column = 0;
    for_each_cell(results, line, [&](const std::string& cell) {
      widths.resize(std::max(widths.size(), column + 1));
      widths[column] = std::max(widths[column], characters_in(cell));
      ++column;
    });
  }
  for (std::int64_t line = -1; line < lines && out; ++line) {
    std::size_t column = 0;
    for_each_cell(results, line, [&](const std::string& cell) {
      out << std::string(widths[column] - characters_in(cell) + (column == 0 ? 0 : 2), ' ') << cell;
      ++column;
    });
    out << '\n';
  }
}

} // namespace

void print_table(const std::vector<Result>& results, std::ostream& out) {
  std::vector<const Result*> waiting;
  waiting.reserve(results.size());
  for (const Result& result : results)
    waiting.push_back(&result);

  for (auto first = waiting.begin(); first != waiting.end();) {
    const auto fits = [lines = lines_of(**first)](const Result* r) {
      return lines_of(*r) == lines;
    };
    const auto last = std::stable_partition(first, waiting.end(), fits);
    out << (first == waiting.begin() ? "" : "\n");
    print_side_by_side({first, last}, out);
    first = last;
  }
}

} // namespace keyfold::command
