#pragma once

// The constants of keyfold.h by name, for errors.

#include "runtime/operators.hpp"

#include <keyfold/keyfold.h>

#include <array>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>

namespace keyfold::c {

struct Constant {
  std::int64_t number;
  const char* name;
};

inline constexpr std::array flag_constants{Constant{KEYFOLD_ACCUMULATE, "KEYFOLD_ACCUMULATE"},
                                           Constant{KEYFOLD_REPRODUCIBLE, "KEYFOLD_REPRODUCIBLE"},
                                           Constant{KEYFOLD_EXCLUSIVE, "KEYFOLD_EXCLUSIVE"},
                                           Constant{KEYFOLD_SKIP_NAN, "KEYFOLD_SKIP_NAN"},
                                           Constant{KEYFOLD_DROP_OUTSIDE, "KEYFOLD_DROP_OUTSIDE"}};

/// In the order of runtime::operator_table.
inline constexpr std::array operator_constants{Constant{KEYFOLD_SUM, "KEYFOLD_SUM"},
                                               Constant{KEYFOLD_PRODUCT, "KEYFOLD_PRODUCT"},
                                               Constant{KEYFOLD_MIN, "KEYFOLD_MIN"},
                                               Constant{KEYFOLD_MAX, "KEYFOLD_MAX"},
                                               Constant{KEYFOLD_ARGMIN, "KEYFOLD_ARGMIN"},
                                               Constant{KEYFOLD_ARGMAX, "KEYFOLD_ARGMAX"},
                                               Constant{KEYFOLD_ALL, "KEYFOLD_ALL"},
                                               Constant{KEYFOLD_ANY, "KEYFOLD_ANY"},
                                               Constant{KEYFOLD_NONZERO, "KEYFOLD_NONZERO"},
                                               Constant{KEYFOLD_COUNT, "KEYFOLD_COUNT"},
                                               Constant{KEYFOLD_MEAN, "KEYFOLD_MEAN"},
                                               Constant{KEYFOLD_VAR, "KEYFOLD_VAR"},
                                               Constant{KEYFOLD_STD, "KEYFOLD_STD"},
                                               Constant{KEYFOLD_FIRST, "KEYFOLD_FIRST"},
                                               Constant{KEYFOLD_LAST, "KEYFOLD_LAST"},
                                               Constant{KEYFOLD_TOP, "KEYFOLD_TOP"},
                                               Constant{KEYFOLD_BOTTOM, "KEYFOLD_BOTTOM"},
                                               Constant{KEYFOLD_ARGTOP, "KEYFOLD_ARGTOP"},
                                               Constant{KEYFOLD_ARGBOTTOM, "KEYFOLD_ARGBOTTOM"},
                                               Constant{KEYFOLD_COV, "KEYFOLD_COV"},
                                               Constant{KEYFOLD_CORR, "KEYFOLD_CORR"},
                                               Constant{KEYFOLD_QUANTILE, "KEYFOLD_QUANTILE"},
                                               Constant{KEYFOLD_NUNIQUE, "KEYFOLD_NUNIQUE"}};
static_assert(operator_constants.size() == runtime::operator_table.size());

inline constexpr std::array other_constants{
    Constant{KEYFOLD_INT32, "KEYFOLD_INT32"},
    Constant{KEYFOLD_INT64, "KEYFOLD_INT64"},
    Constant{KEYFOLD_FLOAT32, "KEYFOLD_FLOAT32"},
    Constant{KEYFOLD_FLOAT64, "KEYFOLD_FLOAT64"},
    Constant{KEYFOLD_MPI_COMM, "KEYFOLD_MPI_COMM"},
    Constant{KEYFOLD_DEVICE_POINTERS, "KEYFOLD_DEVICE_POINTERS"},
    Constant{KEYFOLD_DENSE, "KEYFOLD_DENSE"},
    Constant{KEYFOLD_DROP_KEY, "KEYFOLD_DROP_KEY"},
    Constant{KEYFOLD_REPEATABLE, "KEYFOLD_REPEATABLE"},
    Constant{KEYFOLD_BASE, "KEYFOLD_BASE"},
    Constant{KEYFOLD_WEIGHTS, "KEYFOLD_WEIGHTS"},
    Constant{KEYFOLD_REPLACE_NAN, "KEYFOLD_REPLACE_NAN"},
    Constant{KEYFOLD_DDOF, "KEYFOLD_DDOF"},
    Constant{KEYFOLD_PERIOD, "KEYFOLD_PERIOD"},
    Constant{KEYFOLD_PLACES, "KEYFOLD_PLACES"},
    Constant{KEYFOLD_FRACTION, "KEYFOLD_FRACTION"},
    Constant{KEYFOLD_WITH, "KEYFOLD_WITH"}};

/// Prints a number as the caller is likely to have written it: "KEYFOLD_SUM | KEYFOLD_EXCLUSIVE".
struct Spelled {
  std::int64_t number;

  friend std::ostream& operator<<(std::ostream& out, Spelled spelled) {
    std::int64_t rest = spelled.number;
    std::string flags;
    for (const Constant& flag : flag_constants) {
      if ((rest & flag.number) != 0)
        flags.append(" | ").append(flag.name);
      rest &= ~flag.number;
    }
    for (const std::span<const Constant> kind :
         {std::span<const Constant>(operator_constants), {other_constants}})
      for (const Constant& constant : kind)
        if (rest == constant.number)
          return out << constant.name << flags;
    return rest == 0 && !flags.empty() ? out << flags.substr(3) : out << spelled.number;
  }
};

} // namespace keyfold::c
