#pragma once

#include "data.hpp"

#include <keyfold/runs.hpp>

namespace keyfold::bench {

/// `reduce` with `Sum`, from the one source that compiles its kernels.
template <class T>
void plain_sum(const Runs<std::int32_t>& plan, const Vector<T>& values, const Vector<T>& sums);

} // namespace keyfold::bench
