#include "hdf5/detail/cf.hpp"

#include "hdf5/detail/attributes.hpp"
#include "hdf5/detail/convert.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace keyfold::hdf5 {
namespace {

// Some writers give numbers as text. `count` is how many there must be, or 0 for any number.
std::vector<long double> numbers_in(hid_t dataset, const std::string& name, std::size_t count,
                                    Decoding& decoding) {
  AttributeValues values = read_attribute(dataset, name);
  for (const std::string& text : values.texts) {
    char* end = nullptr;
    values.numbers.push_back(std::strtod(text.c_str(), &end));
    if (end == text.c_str() || *end != '\0')
      fail("its attribute ", name, " is '", text, "', not a number; --raw ignores it");
  }
  if (values.numbers.empty())
    return {};
  if (count != 0 && values.numbers.size() != count)
    fail("its attribute ", name, " has ", values.numbers.size(), " values, not ", count,
         "; --raw ignores it");
  decoding.attributes.push_back(name);
  return values.numbers;
}

void read_missing(hid_t dataset, bool was_signed, Decoding& decoding) {
  const auto stored_numbers = [&](const std::string& name, std::size_t count) {
    std::vector<long double> numbers = numbers_in(dataset, name, count, decoding);
    decoding.marks_missing |= !numbers.empty();
    if (numbers.empty())
      return numbers;

    // An integer attribute has the variable's old sign, and is read anew along with it.
    const bool is_float_attribute = read_attribute(dataset, name).is_float;
    const long double turn = std::ldexp(1.0L, static_cast<int>(8 * size_of(decoding.stored)));
    for (long double& number : numbers) {
      if (was_signed && is_unsigned(decoding.stored) && number < 0 && number >= -turn / 2)
        number += turn;
      else if (!was_signed && is_signed(decoding.stored) && number >= turn / 2 && number < turn)
        number -= turn;
    }
    if (decoding.packed && is_float_attribute && is_integer(decoding.stored) && count != 0)
      decoding.warning = name + " is a float, but is applied to the packed integers as CF says";
    return numbers;
  };

  for (const char* name : {"_FillValue", "missing_value"})
    for (const long double fill : stored_numbers(name, 0))
      decoding.fills.push_back(fill);
  if (const auto range = stored_numbers("valid_range", 2); !range.empty()) {
    decoding.least = range[0];
    decoding.most = range[1];
  }
  for (const long double least : stored_numbers("valid_min", 1))
    decoding.least = std::max(decoding.least, least);
  for (const long double most : stored_numbers("valid_max", 1))
    decoding.most = std::min(decoding.most, most);
}

// A float attribute is rounded to the variable's type, so that 1e20 finds 1e20f.
template <class T>
auto rounded(long double number) {
  if constexpr (std::is_same_v<T, Float16>)
    return to_float(to_float16(static_cast<double>(number)));
  else
    return static_cast<T>(number);
}

template <class T>
auto comparable(T value) {
  if constexpr (std::is_same_v<T, Float16>)
    return to_float(value);
  else
    return value;
}

template <class T>
std::int64_t mark(const Decoding& decoding, T* __restrict values, std::int64_t count,
                  std::uint8_t* __restrict missing) {
  const auto mark_where = [&](auto is_missing) {
    for (std::int64_t i = 0; i < count; ++i)
      missing[i] |= is_missing(comparable(values[i])) ? 1 : 0;
  };
  long double least = decoding.least;
  long double most = decoding.most;
  if constexpr (std::is_integral_v<T>) {
    least = std::max<long double>(std::numeric_limits<T>::min(), std::ceil(least));
    most = std::min<long double>(std::numeric_limits<T>::max(), std::floor(most));
  }

  std::fill_n(missing, count, least > most ? 1 : 0);
  if (least <= most && (std::isfinite(decoding.least) || std::isfinite(decoding.most)))
    mark_where([low = rounded<T>(least), high = rounded<T>(most)](auto x) {
      return (x < low) | (x > high);
    });
  for (const long double fill : decoding.fills) {
    if constexpr (std::is_integral_v<T>) {
      if (fill < least || fill > most || fill != std::floor(fill))
        continue;
    } else if (std::isnan(fill)) {
      mark_where([](auto x) { return std::isnan(x); });
      continue;
    } else if (std::isinf(rounded<T>(fill)) != std::isinf(fill)) {
      continue;
    }
    mark_where([value = rounded<T>(fill)](auto x) { return x == value; });
  }

  std::int64_t total = 0;
  for (std::int64_t i = 0; i < count; ++i)
    total += missing[i];
  if (total > 0)
    for (std::int64_t i = 0; i < count; ++i)
      values[i] = missing[i] != 0 ? T{} : values[i];
  return total;
}

} // namespace

Decoding read_decoding(hid_t dataset, Scalar stored) {
  Decoding decoding{stored};
  if (stored == Scalar::string) {
    for (const char* name : {"_FillValue", "missing_value"}) {
      for (std::string& fill : read_attribute(dataset, name).texts) {
        decoding.text_fills.push_back(std::move(fill));
        decoding.attributes.emplace_back(name);
        decoding.marks_missing = true;
      }
    }
    return decoding;
  }

  if (const std::string flag = read_attribute(dataset, "_Unsigned").text();
      is_integer(stored) && !flag.empty()) {
    decoding.stored = integer_scalar(flag[0] != 't' && flag[0] != 'T', size_of(stored));
    decoding.attributes.emplace_back("_Unsigned");
  }
  for (const auto& [name, factor] :
       {std::pair("scale_factor", &decoding.scale), std::pair("add_offset", &decoding.offset)}) {
    for (const long double number : numbers_in(dataset, name, 1, decoding)) {
      if (is_complex(stored))
        fail("its attribute ", name, " cannot unpack complex numbers; --raw ignores it");
      *factor = static_cast<double>(number);
      decoding.packed = true;
    }
  }
  if (is_integer(stored) || is_float(stored))
    read_missing(dataset, is_signed(stored), decoding);
  return decoding;
}

std::int64_t Decoding::mark_missing(std::byte* values, std::int64_t count,
                                    std::uint8_t* missing) const {
  std::int64_t total = 0;
  visit_scalar(stored, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, Float16> ||
                  (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>))
      total = mark(*this, reinterpret_cast<T*>(values), count, missing);
  });
  return total;
}

void Decoding::unpack(double* values, std::int64_t count) const {
  std::transform(values, values + count, values,
                 [scale = scale, offset = offset](double value) { return value * scale + offset; });
}

} // namespace keyfold::hdf5
