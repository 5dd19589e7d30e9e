#pragma once

#include "runtime/plans/ranks/ranks.hpp"

#include <keyfold/error.hpp>

namespace keyfold::c {

using detail::require;

/// Where a context and its plans work.
struct Place {
  runtime::Ranks ranks{};
  bool device_pointers = false;
  bool speaks_fortran = false; ///< in errors
};

} // namespace keyfold::c
