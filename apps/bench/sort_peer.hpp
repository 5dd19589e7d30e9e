#pragma once

#include "data.hpp"

namespace keyfold::bench {

/// A radix sort by the keys' low `bits`, then a reduction by key: CUB's on an NVIDIA GPU, or else
/// Thrust's on one core. Allocates its work space and returns the call to be timed, which leaves
/// the number of groups in `count(0)`.
template <class Key>
std::function<void()> sort_and_reduce(const Vector<Key>& keys, int bits,
                                      const Vector<double>& values, const Vector<Key>& group_keys,
                                      const Vector<double>& sums, const Vector<int>& count);

/// The same for a sort by value and then a stable one by key, which puts each group in order.
std::function<void()> sort_twice(const Keys& keys, int bits, const Vector<double>& values,
                                 const Keys& sorted_keys, const Vector<double>& sorted);

} // namespace keyfold::bench
