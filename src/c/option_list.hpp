#pragma once

#include "c/constants.hpp"
#include "c/place.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace keyfold::c {

/// The options that a call was given.
class OptionList {
public:
  /// Refuses those that are not `known`.
  OptionList(const char* call, const keyfold_option* options, int count,
             std::initializer_list<int> known)
      : call_(call) {
    require(count >= 0, call, ": option_count is ", count, ", but must be at least 0");
    require(count == 0 || options != nullptr, call, ": options is NULL, but option_count is ",
            count);
    options_ = {options, static_cast<std::size_t>(count)};
    for (const keyfold_option& option : options_)
      require(std::ranges::find(known, option.name) != known.end(), call, ": it takes no option ",
              Spelled{option.name});
  }

  std::vector<std::int64_t> all(int name) const {
    std::vector<std::int64_t> values;
    for (const keyfold_option& option : options_)
      if (option.name == name)
        values.push_back(option.value);
    return values;
  }

  std::optional<std::int64_t> one(int name) const {
    const auto times = std::ranges::count(options_, name, &keyfold_option::name);
    require(times < 2, call_, ": option ", Spelled{name}, " is given ", times, " times");
    if (times == 0)
      return std::nullopt;
    return std::ranges::find(options_, name, &keyfold_option::name)->value;
  }

  bool is_set(int name) const {
    const std::int64_t value = one(name).value_or(0);
    require(value == 0 || value == 1, call_, ": option ", Spelled{name}, " is ", value,
            ", but must be 0 or 1");
    return value == 1;
  }

  std::optional<double> real(int name) const {
    const auto bits = one(name);
    return bits ? std::optional(as_real(name, *bits)) : std::nullopt;
  }

  std::vector<double> all_reals(int name) const {
    std::vector<double> values;
    for (const std::int64_t bits : all(name))
      values.push_back(as_real(name, bits));
    return values;
  }

  /// Null if the option is not given. No array lies in the first page of memory.
  const keyfold_array* array(int name) const {
    const auto address = one(name);
    require(!address || (static_cast<std::uint64_t>(*address) >= 4096 &&
                         *address % std::int64_t{alignof(keyfold_array)} == 0),
            call_, ": option ", Spelled{name}, " must be an array, made by keyfold_array_option");
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an option has only an integer
    return reinterpret_cast<const keyfold_array*>(static_cast<std::intptr_t>(address.value_or(0)));
  }

private:
  /// As the bits of a double, an integer that was given by mistake is subnormal or NaN.
  double as_real(int name, std::int64_t bits) const {
    const auto value = std::bit_cast<double>(bits);
    require(std::fpclassify(value) != FP_SUBNORMAL && !std::isnan(value), call_, ": option ",
            Spelled{name}, " must be a real number that is not NaN, made by keyfold_real_option");
    return value;
  }

  const char* call_;
  std::span<const keyfold_option> options_;
};

} // namespace keyfold::c
