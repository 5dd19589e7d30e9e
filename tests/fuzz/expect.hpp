#pragma once

#include <cstdio>
#include <cstdlib>

/// Ends the run, so that libFuzzer keeps the input, unless the property holds.
inline void expect(bool holds, const char* property) {
  if (!holds) {
    std::fprintf(stderr, "not true: %s\n", property);
    std::abort();
  }
}
